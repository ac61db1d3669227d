"""The controls that choose other layers to guide a tool."""

from collections.abc import Callable
from typing import Any

from magicgui.widgets import ComboBox
from napari.layers import Labels, Layer, Points, Shapes
from napari.viewer import ViewerModel

from ..tools.declaring import parameters
from .guides import area_on, points_within, seeds_on
from .history import Watch
from .inputs import in_view, layer_box
from .source import Source


class Guidance:
    """Gives a tool its `mask` and `seeds`, as the same objects for as long as nothing changes.

    `changed` is called when the choice or the contents of these layers or of the input change.
    """

    def __init__(self, viewer: ViewerModel, layer: ComboBox, changed: Callable[[], None]) -> None:
        self._viewer, self._layer, self._changed = viewer, layer, changed
        self._made: dict[str, Any] = {}
        self._watches: dict[Layer, Watch] = {}
        self.area = self.box(
            (Shapes, Labels),
            "Work in",
            "<p>Closed shapes, or labels. If all lie in one frame or plane, they serve all.</p>",
            "all of it",
        )
        self.seeds = self.box(
            (Points, Labels),
            "Seeds",
            "<p>One object grows from each point, or from each label such as a nucleus, and there "
            "are no others.</p>",
            "none",
        )
        self._boxes = {"mask": self.area, "seeds": self.seeds}
        for box in (layer, self.area, self.seeds):
            box.changed.connect(self.follow_choices, max_args=0)

    def box(self, kinds: tuple[type, ...], label: str, tooltip: str, none: str) -> ComboBox:
        """Return a list of the layers of some kinds, other than the input."""

        def wanted(layer: Layer) -> bool:
            return isinstance(layer, kinds) and layer is not self._layer.value

        box = layer_box(self._viewer, wanted, label, tooltip, none)
        self._layer.changed.connect(box.reset_choices)
        return box

    def show_for(self, tool: Callable[..., Any]) -> None:
        """Show the controls that a tool has."""
        for name, box in self._boxes.items():
            box.visible = name in {p.name for p in parameters(tool)}

    def follow_choices(self) -> None:
        """Watch the layers that are chosen now."""
        chosen = {box.value for box in (self._layer, self.area, self.seeds)} - {None}
        if chosen != set(self._watches):
            self._watches = {layer: Watch(layer, self._follow_contents) for layer in chosen}
            self._follow_contents()

    def forget(self) -> None:
        """Read the layers afresh next time."""
        self._made = {}

    def apply(self, source: Source, tool: Callable[..., Any]) -> dict[str, Any]:
        """Return a tool's keywords, and note their layers in the source. Points are thinned out."""
        keywords, view = {}, source.from_full_size(in_view(self._viewer, self._layer.value))
        for name in (p.name for p in parameters(tool) if p.name in self._boxes):
            if (layer := self._boxes[name].value) is None:
                continue
            source.notes[name] = layer.name
            make = seeds_on if name == "seeds" else area_on if source.has_pixels else _thinned
            if self._made.get(name, [None])[0] is not layer:
                self._made[name] = layer, make(source, layer, view)
            keywords[name] = self._made[name][1]
        if not source.has_pixels and keywords:
            source.data = keywords.pop("mask")
        return keywords

    def _follow_contents(self) -> None:
        self.forget()
        self._changed()


def _thinned(source: Source, layer: Layer, view: Any) -> Any:
    return source.data[points_within(source, layer, view)]
