"""The base of the widgets whose result is labels."""

from collections.abc import Callable
from typing import Any, ClassVar

import pandas as pd
from magicgui.widgets import Select, Widget
from napari.layers import Image, Layer
from qtpy.QtWidgets import QAbstractItemView, QSizePolicy

from ..imaging.compiled import Array
from ..imaging.progress import share
from ..tools.measuring import measure
from .base import Outcome, ToolWidget, Work, counted
from .inputs import offered
from .results import LabelsResult
from .source import Source


class LabellingWidget(ToolWidget):
    """Runs a tool that gives labels, and measures them in the layers that the user picks."""

    noun: ClassVar[str]

    def own_controls(self) -> tuple[list[Widget], list[Widget]]:
        """Offer the images that lie on the input."""
        self.intensities = Select(
            choices=self._measurable,
            label="Also measure",
            tooltip="Click other images to measure their intensities too. Those are offered that "
            "lie on the input pixel for pixel.",
        )
        self.intensities.native.setSelectionMode(QAbstractItemView.SelectionMode.MultiSelection)
        self.intensities.native.setFixedHeight(60)
        self.intensities.native.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        for control in (self.layer, self.axes, self.level):
            control.changed.connect(self._offer_images)
        return [self.intensities], []

    def reset_choices(self, *_: Any) -> None:
        """Follow the viewer's layers; napari calls this."""
        super().reset_choices()
        self._offer_images()

    def _offer_images(self) -> None:
        self.intensities.reset_choices()
        self.intensities.visible = bool(self.intensities.choices)

    def _measurable(self, _: Widget) -> list[tuple[str, Layer]]:
        try:
            source = self._inputs.source()
        except ValueError:
            return []
        others = (i for i in offered(self._viewer) if isinstance(i, Image))
        return [(i.name, i) for i in others if i is not self.layer.value and source.lying_on_it(i)]

    def plan(self, source: Source, tool: Callable[..., Any], keywords: dict[str, Any]) -> Work:
        """Segment, then measure."""
        keywords["spacing"] = source.spacing
        images = {"": source.measurable}
        for layer in self.intensities.value:
            if (found := source.lying_on_it(layer)) is None:
                raise ValueError(f"{layer.name} no longer lies on the input: unpick it.")
            images[layer.name] = found

        def work() -> Outcome:
            with share(0.8):
                labels = tool(source.data, **keywords)
            tables: list[pd.DataFrame] = []
            for name, (data, axes) in images.items():
                with share(0.2 / len(images)):
                    table = measure(labels, {name: data}, axes=axes, spacing=source.spacing)
                tables.append(table.filter(regex="^intensity_") if tables else table)
            return self.present(source, labels, pd.concat(tables, axis=1))

        return work

    def present(self, source: Source, labels: Array, table: pd.DataFrame) -> Outcome:
        """Turn labels and their measurements into layers. For the worker thread."""
        result = LabelsResult(f"{self.noun}s", table, source.placed_labels(labels))
        return Outcome([result], f"Found {counted(len(table), self.noun)}.")
