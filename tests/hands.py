"""A user's mouse and keyboard: Qt events, sent to a viewer's canvas."""

import time

import numpy as np
from qtpy.QtCore import QEvent, QPoint, QPointF, Qt
from qtpy.QtGui import QKeySequence, QMouseEvent
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication

LEFT, NONE = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
PLAIN, SHIFT = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier


class Hand:
    """Places are in a layer's pixels, on the slice that is shown."""

    def __init__(self, viewer):
        self.viewer, self.canvas = viewer, viewer.window._qt_viewer.canvas.native

    def screen(self, layer, place):
        camera, shown = self.viewer.scene.camera, list(self.viewer.dims.displayed)
        world = np.array(self.viewer.dims.point)
        world[-layer.ndim :] = layer.data_to_world([*[0] * (layer.ndim - len(place)), *place])
        middle = np.divide(self.viewer.canvas.size, 2)
        return (world[shown] - camera.center[-2:]) * camera.zoom + middle

    def send(self, kind, spot, held=PLAIN):
        at = QPointF(spot[1], spot[0])
        button = NONE if kind == "Move" else LEFT
        down = NONE if kind == "ButtonRelease" else LEFT
        event = QMouseEvent(getattr(QEvent.Type, f"Mouse{kind}"), at, at, button, down, held)
        QApplication.sendEvent(self.canvas, event)

    def drag(self, layer, *places, beyond=0, held=PLAIN):
        """Press at the first place, and let go at the last or some screen pixels to its right."""
        spots = [self.screen(layer, place) for place in places]
        spots += [np.add(spots[-1], (0, beyond * n / 4)) for n in range(1, 5) if beyond]
        self.send("ButtonPress", spots[0], held)
        for spot in spots[1:]:
            self.pause()
            self.send("Move", spot, held)
        self.pause()
        self.send("ButtonRelease", spots[-1], held)
        QApplication.processEvents()

    click = drag

    @staticmethod
    def press(control):
        """Click a widget's button, or the box of a check box."""
        QTest.mouseClick(control.native, LEFT, PLAIN, QPoint(8, control.native.height() // 2))

    def pause(self):
        time.sleep(0.02)  # or vispy drops a move
        QApplication.processEvents()

    def key(self, keys):
        combination = QKeySequence(keys)[0]
        QTest.keyClick(self.canvas, combination.key(), combination.keyboardModifiers())
        QApplication.processEvents()
