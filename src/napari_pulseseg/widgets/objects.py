"""The widget that segments objects, and shows what it estimated and how its network fired."""

import functools
from collections.abc import Callable
from typing import Any, ClassVar

from magicgui.widgets import CheckBox, Widget
from napari.viewer import ViewerModel

from ..imaging.progress import share
from ..tools import objects, published_objects
from ..tools.inspecting import Inspection
from .base import Outcome, Work
from .labelling import LabellingWidget
from .plot import IterationPlot, load_backend
from .pulses import Recording, network_layers
from .source import Source

_LENGTHS = ("diameter", "background")


class ObjectsWidget(LabellingWidget):
    """Segment objects (PCNN)."""

    models: ClassVar = {
        "automatic": objects.segment_objects,
        "published": published_objects.segment_objects,
    }
    noun = "object"
    one_channel = True

    def __init__(self, napari_viewer: ViewerModel) -> None:
        self._recording: Recording | None = None
        super().__init__(napari_viewer)
        self.plot = IterationPlot(self._choose_iteration)
        self.append(self.plot.box)
        automatic = self._settings["automatic"].controls
        automatic["split"].changed.connect(self._follow_split)
        for control in (self.layer, self.axes, self.channel, self.level, self.model):
            control.changed.connect(self._forget, max_args=0)
        for event in (self._viewer.dims.events.point, self._viewer.events.theme):
            event.connect(self._follow_sliders)

    def reset_choices(self, *_: Any) -> None:
        """Follow the viewer's layers; the list sends no signal when its last one goes."""
        super().reset_choices()
        if self.layer.value is None and self._recording:
            self._forget()

    def own_controls(self) -> tuple[list[Widget], list[Widget]]:
        """Offer to show the network."""
        plain, folded = super().own_controls()
        self.network = CheckBox(
            text="Show the network",
            tooltip="<p>The next run also adds each neuron's firing time, the pulses as a stack "
            "to scrub through, and a plot of the iterations.</p>",
        )
        return plain, [*folded, self.network]

    def plan(self, source: Source, tool: Callable[..., Any], keywords: dict[str, Any]) -> Work:
        """Segment and measure, and keep what the tool made of each frame."""
        seen: list[Inspection] = []
        segment = super().plan(source, functools.partial(tool, inspect=seen.append), keywords)
        traced, choices = self.network.value, self._choices()
        unit = f"{self.layer.value.units[source.axes.index('X')]:~P}".replace("pixel", "px")

        def work() -> Outcome:
            with share(0.3 if traced else 1):
                outcome = segment()
            recording = None
            if traced:
                load_backend()
                with share(0.7):
                    recording = Recording(source, seen)
            estimates = _in_words([each.estimates for each in seen], keywords, unit)

            def show() -> None:
                if choices == self._choices():  # or it would describe another image
                    self._show(estimates, recording)

            said = ", ".join(f"{name} {words}" for name, words in estimates.items())
            summary = outcome.summary + f" Estimated: {said}." * bool(said)
            return Outcome([*outcome.results, *network_layers(recording)], summary, show)

        return work

    def _choices(self) -> list[Any]:
        return [c.value for c in (self.layer, self.axes, self.channel, self.level, self.model)]

    def _follow_split(self, split: bool) -> None:
        self._settings["automatic"].controls["splitting"].enabled = split

    def _forget(self) -> None:
        self._show({}, None)

    def _show(self, estimates: dict[str, str], recording: Recording | None) -> None:
        self._settings["automatic"].suggest(estimates)
        self._recording = recording if recording and recording.iterations else None
        self.plot.box.visible = self._recording is not None
        if self._recording:
            self._scrub(self._recording.curves_at(self._position()).chosen)
            self._follow_sliders()

    def _position(self) -> Any:
        return self.layer.value.world_to_data(self._viewer.dims.point)

    def _iteration_axis(self) -> int:
        """Return the slider of the pulses, which is negative if their layer has gone."""
        return int(self._viewer.dims.ndim - self.layer.value.ndim - 1)

    def _scrub(self, iteration: int) -> None:
        if (axis := self._iteration_axis()) >= 0:
            self._viewer.dims.set_point(axis, iteration)

    def _follow_sliders(self) -> None:
        if self._recording and self.layer.value in self._viewer.layers:
            axis = self._iteration_axis()
            shown = self._viewer.dims.point[axis] if axis >= 0 else None
            self.plot.draw(self._recording.curves_at(self._position()), shown, self._viewer.theme)

    def _choose_iteration(self, iteration: int) -> None:
        self._scrub(iteration)
        if "iteration" in self.settings and self.run.enabled:
            self.settings["iteration"].value = iteration
            self._start()


def _in_words(frames: list[dict[str, Any]], given: dict[str, Any], unit: str) -> dict[str, str]:
    """Describe what was left to the tool; where images differ, by its range."""
    words = {}
    for name in dict.fromkeys(name for estimates in frames for name in estimates):
        values = sorted(e[name] for e in frames if e.get(name) is not None)
        if values and given.get(name) in (None, "auto"):
            ends = dict.fromkeys(_short(value) for value in (values[0], values[-1]))
            link = " and " if isinstance(values[0], str) else " to "
            words[name] = link.join(ends) + f" {unit}" * (name in _LENGTHS)
    return words


def _short(value: float | str) -> str:
    return value if isinstance(value, str) else f"{float(f'{value:.3g}'):g}"
