"""The demo's window: a tab for each tool, which shows that tool's sample."""

import functools

import napari
from napari.layers import Layer
from qtpy.QtWidgets import QApplication

from .. import samples

DEMOS = {
    "Segment objects (PCNN)": ("Objects", samples.galaxies),
    "Segment regions (LEGION)": ("Regions", samples.glands),
    "Extract motion (phasic PCNN)": ("Motion", samples.moving_cells),
    "Match template": ("Match", samples.tissue),
    "Extract skeleton (DSOM)": ("Skeleton", samples.vessels),
}


def populate(viewer: napari.Viewer) -> None:
    """Add the samples and the widgets, each ready to run on its own."""
    docks, families = [], []
    for name, (title, sample) in DEMOS.items():
        layers = [viewer.add_layer(Layer.create(*parts)) for parts in sample()]
        dock, widget = viewer.window.add_plugin_dock_widget("napari-pulseseg", name, tabify=True)
        widget.layer.value = layers[-1] if title == "Skeleton" else layers[0]
        if title == "Match":
            widget.template.value = layers[1]
        dock.setWindowTitle(title)
        docks.append(dock)
        families.append(layers[0].name)

    def focus(family: str, in_front: bool) -> None:
        if not in_front:
            return
        # A result's name starts with its input's. Layers that the user opened are left alone.
        ours = [layer for layer in viewer.layers if layer.name.startswith(tuple(families))]
        for layer in ours:
            layer.visible = layer.name.startswith(family)
        if shown := [layer for layer in ours if layer.visible]:
            viewer.layers.selection.active = shown[-1]
            # napari can only fit to layers that have all of the viewer's dimensions between them.
            deepest = max([*shown, *viewer.layers], key=lambda layer: layer.ndim)
            viewer.fit_to_view(layers=list({*shown, deepest}))

    for dock, family in zip(docks, families, strict=True):
        dock.visibilityChanged.connect(functools.partial(focus, family))
    viewer.dims.set_current_step(0, viewer.dims.nsteps[0] // 2)
    QApplication.processEvents()  # tabs can be raised only once they are laid out
    docks[0].raise_()
    focus(families[0], True)


if __name__ == "__main__":
    viewer = napari.Viewer(title="napari-pulseseg demo")
    screen = QApplication.primaryScreen().availableGeometry()
    viewer.window.resize(min(screen.width(), 1400), min(screen.height() - 60, 900))
    populate(viewer)
    napari.run()
