"""Shortcuts that several open widgets can share."""

from collections.abc import Callable
from weakref import WeakMethod

from magicgui.widgets import PushButton
from napari.utils.key_bindings import coerce_keybinding
from napari.viewer import ViewerModel
from qtpy.QtCore import Qt


class _Shared:
    """A key's function in the viewer. It presses the latest of its buttons that is in sight."""

    def __init__(self) -> None:
        self.buttons: list[WeakMethod[Callable[[], PushButton]]] = []

    def __call__(self, _: ViewerModel) -> None:
        buttons = [held() for weak in reversed(self.buttons) if (held := weak())]
        if usable := [button for button in buttons if button.enabled]:
            min(usable, key=lambda button: button.native.visibleRegion().isEmpty()).native.click()


class Shortcut:
    """A button that shows its key. A key that is in use for anything else is left alone."""

    def __init__(self, viewer: ViewerModel, text: str, key: str, tooltip: str) -> None:
        shared = viewer.keymap.get(coerce_keybinding(key), _Shared())
        self._shared = shared if isinstance(shared, _Shared) else _Shared()
        free = shared is self._shared
        if free:
            viewer.bind_key(key, shared, overwrite=True)
        shown = f"\n{key.replace('-', '+')}" * free
        self.button = PushButton(text=text + shown, tooltip=f"<p>{tooltip}</p>")
        self.button.native.setStyleSheet("min-width: 40px; padding: 3px")
        self.button.native.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # or Space would press it
        self.button.native.pressed.connect(self.claim)
        self.claim()

    def claim(self) -> None:
        """Take the key from the other widgets' buttons."""
        self.release()
        self._shared.buttons.append(WeakMethod(self._button))

    def release(self) -> None:
        """Stop answering to the key."""
        self._shared.buttons = [
            it for it in self._shared.buttons if it() not in (None, self._button)
        ]

    def _button(self) -> PushButton:
        return self.button
