"""The button that lays a template's layer on its match, and takes it back."""

import functools
import weakref
from collections.abc import Callable

from magicgui.widgets import PushButton
from napari.layers import Layer

from ..imaging.compiled import Floats
from .placing import Placing

_Held = Callable[[], Layer | None]  # weakly, so that a deleted layer is freed
_MOVE, _BACK = "Move the template onto its match", "Move the template back"


class Mover:
    """Shows its button while there is a match to move to."""

    def __init__(self, say: Callable[[str, bool], None]) -> None:
        self._say = say
        self._action: Callable[[], None] | None = None
        self.button = PushButton(
            text=_MOVE,
            visible=False,
            tooltip="<p>Lays the template's image on the selected match, or else on the surest. "
            "Only its affine changes.</p>",
        )
        self.button.clicked.connect(lambda: self._action and self._action(), max_args=0)

    def plan(self, placing: Placing, layers: list[Layer]) -> Callable[[_Held], None]:
        """Return what offers the move, given a layer of matches."""
        held: list[_Held] = [weakref.ref(layer) for layer in layers]
        if not (layers and placing.can_move(layers)):
            return lambda _: None
        return lambda matches: self._offer(functools.partial(self._lay, placing, matches, held))

    def withdraw(self) -> None:
        """Hide the button."""
        self._offer(None)

    def _offer(self, action: Callable[[], None] | None, text: str = _MOVE) -> None:
        self._action, self.button.text, self.button.visible = action, text, action is not None

    def _lay(self, placing: Placing, result: _Held, held: list[_Held]) -> None:
        matches, layers = result(), [layer() for layer in held]
        if matches is None or not len(matches.data) or None in layers:
            self.withdraw()
            self._say("The match or its template has gone: run again.", True)
            return
        surest = int(matches.features["confidence"].fillna(1).argmax())
        affines = placing.affines(matches, min(matches.selected_data, default=surest), layers)
        before, again = _exchange(held, affines), self._action

        def back() -> None:
            _exchange(held, before)
            self._offer(again)

        self._offer(back, _BACK)


def _exchange(held: list[_Held], affines: list[Floats]) -> list[Floats]:
    """Give layers new affines, and return their old ones."""
    old = list(affines)
    for n, layer in enumerate(it() for it in held):
        if layer is not None:
            old[n], layer.affine = layer.affine.affine_matrix.copy(), affines[n]
    return old
