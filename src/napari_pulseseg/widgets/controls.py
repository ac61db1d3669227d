"""Controls made from a tool's signature."""

import html
import math
from collections.abc import Callable
from typing import Any

from magicgui.widgets import ComboBox, Container, FloatSpinBox, Label, PushButton, Widget
from qtpy.QtCore import Qt, QTimer
from qtpy.QtWidgets import QSizePolicy

from ..tools.declaring import Parameter, parameters


def sentence_label(**options: Any) -> Label:
    """Return a label that wraps, and shows a layer's name as text whatever is in it."""
    label = Label(**options)
    label.native.setTextFormat(Qt.TextFormat.PlainText)
    label.native.setWordWrap(True)
    label.native.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return label


def group(*widgets: Widget, **options: Any) -> Container[Any]:
    """Return a container that adds no margin."""
    container = Container(widgets=widgets, **options)
    container.margins = (0, 0, 0, 0)
    return container


def align_labels(*groups: Container[Any]) -> None:
    """Give the labels of several groups one width, so that their controls form a column."""
    rows = [control.native.parent() for container in groups for control in container]
    labels = [row.layout().itemAt(0).widget() for row in rows]

    def align() -> None:
        width = max((label.sizeHint().width() for label in labels), default=0)
        for label in labels:
            label.setMinimumWidth(width)

    timer = QTimer(groups[0].native, singleShot=True)  # later, when they have napari's font
    timer.timeout.connect(align)
    timer.start()


def fold(title: str, content: Widget) -> Container[Any]:
    """Return a button that shows and hides some content, which starts hidden."""
    button = PushButton()
    button.native.setCheckable(True)
    button.native.setStyleSheet("text-align: left; background: transparent")

    def show(unfolded: bool) -> None:
        button.text, content.visible = f"{'▾' if unfolded else '▸'} {title}", unfolded

    container = group(button, content, labels=False)
    button.native.toggled.connect(show)
    show(False)
    return container


class Settings:
    """A control for each of a tool's labelled parameters, in a plain group and a folded one."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._declared = [p for p in parameters(function) if p.about.label]
        self.controls = {p.name: _control(p) for p in self._declared}
        self.plain = group(*(self.controls[p.name] for p in self._declared if p.about.plain))
        self.folded = group(*(self.controls[p.name] for p in self._declared if not p.about.plain))

    def values(self) -> dict[str, Any]:
        """Return the tool's keywords."""
        values = {name: control.value for name, control in self.controls.items()}
        for p in self._declared:
            if p.about.limits:
                values[p.name] = (
                    p.kind(values[p.name]) if values[p.name] >= p.about.limits[0] else None
                )
        return values


def _control(parameter: Parameter) -> Any:
    about, default = parameter.about, parameter.default
    tooltip = f"<p>{html.escape(about.help.replace('`', ''))}</p>"  # markup makes Qt wrap it
    shared: dict[str, Any] = {"name": parameter.name, "label": about.label, "tooltip": tooltip}
    if about.limits is None:
        return ComboBox(choices=parameter.choices, value=default, **shared)
    low, high = about.limits
    # A tenth of the usual value's order, so that the arrows make a useful change.
    order = math.floor(math.log10(default or min(high / 2, 10))) - 1
    step = 1 if parameter.kind is int else 10.0**order
    low -= step * parameter.optional  # one step below the range stands for None
    # For whole numbers too: magicgui's own box for them cannot show a word for None.
    box = FloatSpinBox(min=low, max=high, step=step, **shared)
    box.native.setDecimals(0 if parameter.kind is int else max(0, -order) + 1)
    box.native.setRange(low, high)  # again, now that it isn't rounded to two decimals
    box.value = low if default is None else default
    box.native.setSpecialValueText(about.none if parameter.optional else "")
    box.native.setMinimumWidth(120)
    return box
