"""The widget that matches a template."""

from collections.abc import Callable
from typing import Any, ClassVar

from magicgui.widgets import Widget
from napari.layers import Image, Layer

from ..tools import published_matching as matching
from .base import Outcome, ToolWidget, Work, counted
from .inputs import layer_box
from .results import MatchesResult
from .source import Source, levels


class MatchWidget(ToolWidget):
    """Match template."""

    models: ClassVar = {"published": matching.match_template}

    def own_controls(self) -> tuple[list[Widget], list[Widget]]:
        """Offer the other images as the template, and as the second image of a training pair."""
        self.template = layer_box(self._viewer, self._is_other, "Template", "The image to find.")
        self.sensed = layer_box(
            self._viewer,
            self._is_other,
            "Train on",
            "An image from the template's sensor that is registered with the layer. Without one, "
            "the network trains on degraded patches of the layer.",
            nullable=True,
        )
        self.level.enabled = False  # a template is matched pixel for pixel
        sizes = {layer: layer.data.size for layer in self.layer.choices if layer is not None}
        if sizes:  # the newest layer, which is the active one, is usually the template
            self.layer.value = max(sizes, key=sizes.__getitem__)
            self.template.reset_choices()
        for box in (self.template, self.sensed):
            self.layer.changed.connect(box.reset_choices)
        return [self.template], [self.sensed]

    def _is_other(self, layer: Layer) -> bool:
        return isinstance(layer, Image) and layer is not self.layer.value

    def plan(self, source: Source, tool: Callable[..., Any], keywords: dict[str, Any]) -> Work:
        """Search the layer for the template."""
        if (template := self.template.value) is None:
            raise ValueError("There is no template: add the image to find as another layer.")
        patch, size = levels(template)[0], max(template.data.shape[: template.ndim])
        suffix, pair = f"matches of {template.name}", None
        source.notes["template"] = template.name
        if (sensed := self.sensed.value) is not None:
            pair, source.notes["trained_on"] = (source.data, levels(sensed)[0]), sensed.name

        def work() -> Outcome:
            table = tool(source.data, patch, training_pair=pair, **keywords)
            stack = source.stack()
            points = source.placed_points(stack.coordinates(table, len(table)))
            for axis, step in zip("zyx", stack.spacing, strict=True):
                if axis in table:
                    table[axis] *= step
            summary = f"Found {counted(len(table), 'match', 'matches')}"
            if len(table):
                summary += f", with a confidence of {'up to ' * (len(table) > 1)}"
                summary += f"{table['confidence'].max():.2f}"
            return Outcome([MatchesResult(suffix, table, points, size)], f"{summary}.")

        return work
