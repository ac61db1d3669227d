"""The napari front end: the only package that imports napari, magicgui or Qt."""
