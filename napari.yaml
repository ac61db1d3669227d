name: napari-pulseseg
display_name: PulseSeg
