name: napari-pulseseg
display_name: PulseSeg
visibility: public
categories: [Segmentation, Image Processing, Measurement, Annotation, IO]

contributions:
  commands:
    - id: napari-pulseseg.objects
      title: Segment objects (PCNN)
      python_name: napari_pulseseg.widgets.objects:ObjectsWidget
    - id: napari-pulseseg.regions
      title: Segment regions (LEGION)
      python_name: napari_pulseseg.widgets.regions:RegionsWidget
    - id: napari-pulseseg.motion
      title: Extract motion (phasic PCNN)
      python_name: napari_pulseseg.widgets.motion:MotionWidget
    - id: napari-pulseseg.match
      title: Match template
      python_name: napari_pulseseg.widgets.matching:MatchWidget
    - id: napari-pulseseg.skeleton
      title: Extract skeleton (DSOM)
      python_name: napari_pulseseg.widgets.skeletons:SkeletonWidget
    - id: napari-pulseseg.batch
      title: Run a recipe on files
      python_name: napari_pulseseg.widgets.panel:BatchPanel
    - id: napari-pulseseg.read
      title: Open with axes and calibration
      python_name: napari_pulseseg.widgets.reader:get_reader
    - id: napari-pulseseg.write_labels_tiff
      title: Labels as OME-TIFF
      python_name: napari_pulseseg.widgets.writers:write_labels
    - id: napari-pulseseg.write_labels_zarr
      title: Labels as OME-Zarr
      python_name: napari_pulseseg.widgets.writers:write_labels
    - id: napari-pulseseg.write_outlines
      title: Outlines for QuPath
      python_name: napari_pulseseg.widgets.writers:write_outlines
    - id: napari-pulseseg.write_measurements
      title: Measurements
      python_name: napari_pulseseg.widgets.writers:write_measurements
    - id: napari-pulseseg.write_places
      title: Points or tracks, with measurements
      python_name: napari_pulseseg.widgets.writers:write_places
    - id: napari-pulseseg.write_shapes
      title: Shapes, with measurements
      python_name: napari_pulseseg.widgets.writers:write_shapes
    - id: napari-pulseseg.write_graphml
      title: Skeleton as GraphML
      python_name: napari_pulseseg.widgets.writers:write_graph
    - id: napari-pulseseg.write_swc
      title: Skeleton as SWC
      python_name: napari_pulseseg.widgets.writers:write_graph
    - id: napari-pulseseg.sample_galaxies
      title: "Objects: galaxies"
      python_name: napari_pulseseg.samples:galaxies
    - id: napari-pulseseg.sample_nuclei
      title: "Objects: simulated nuclei, DAPI and GFP"
      python_name: napari_pulseseg.samples:nuclei
    - id: napari-pulseseg.sample_glands
      title: "Regions: stained glands"
      python_name: napari_pulseseg.samples:glands
    - id: napari-pulseseg.sample_letters
      title: "Regions: simulated letters, for the oscillators"
      python_name: napari_pulseseg.samples:letters
    - id: napari-pulseseg.sample_bricks
      title: "Regions: bricks, with bright boundaries"
      python_name: napari_pulseseg.samples:bricks
    - id: napari-pulseseg.sample_moving_cells
      title: "Motion: simulated cells"
      python_name: napari_pulseseg.samples:moving_cells
    - id: napari-pulseseg.sample_tissue
      title: "Matching: stained tissue and a patch"
      python_name: napari_pulseseg.samples:tissue
    - id: napari-pulseseg.sample_vessels
      title: "Skeleton: retinal vessels"
      python_name: napari_pulseseg.samples:vessels

  widgets:
    - command: napari-pulseseg.objects
      display_name: Segment objects (PCNN)
    - command: napari-pulseseg.regions
      display_name: Segment regions (LEGION)
    - command: napari-pulseseg.motion
      display_name: Extract motion (phasic PCNN)
    - command: napari-pulseseg.match
      display_name: Match template
    - command: napari-pulseseg.skeleton
      display_name: Extract skeleton (DSOM)
    - command: napari-pulseseg.batch
      display_name: Run a recipe on files

  readers:
    - command: napari-pulseseg.read
      accepts_directories: true
      filename_patterns: [
        "*.tif", "*.tiff", "*.btf", "*.tf8", "*.lsm", "*.stk", "*.svs", "*.ndpi", "*.qptiff",
        "*.png", "*.jpg", "*.jpeg", "*.bmp", "*.mp4", "*.m4v", "*.mov", "*.avi", "*.mkv", "*.webm",
        "*.nd2", "*.lif", "*.czi", "*.zarr",
      ]

  # For a plain .csv, napari prefers a writer of one kind of layer, so its own stay the default.
  writers:
    - command: napari-pulseseg.write_labels_tiff
      display_name: Labels as OME-TIFF
      layer_types: [labels]
      filename_extensions: [.ome.tif, .ome.tiff]
    - command: napari-pulseseg.write_labels_zarr
      display_name: Labels as OME-Zarr
      layer_types: [labels]
      filename_extensions: [.ome.zarr, .zarr]
    - command: napari-pulseseg.write_outlines
      display_name: Outlines for QuPath
      layer_types: [labels]
      filename_extensions: [.geojson]
    - command: napari-pulseseg.write_measurements
      display_name: Measurements
      layer_types: [labels]
      filename_extensions: [.csv]
    - command: napari-pulseseg.write_places
      display_name: Points or tracks, with measurements
      layer_types: ["points?", "tracks?"]
      filename_extensions: [.csv]
    - command: napari-pulseseg.write_shapes
      display_name: Shapes, with measurements
      layer_types: ["shapes?", "vectors?"]
      filename_extensions: [.csv]
    - command: napari-pulseseg.write_graphml
      display_name: Skeleton as GraphML
      layer_types: ["shapes?", "vectors?"]
      filename_extensions: [.graphml]
    - command: napari-pulseseg.write_swc
      display_name: Skeleton as SWC
      layer_types: ["shapes?", "vectors?"]
      filename_extensions: [.swc]

  menus:
    napari/layers/segment:
      - command: napari-pulseseg.objects
      - command: napari-pulseseg.regions
    napari/layers/track:
      - command: napari-pulseseg.motion
    napari/layers/annotate:
      - command: napari-pulseseg.match
    napari/layers/measure:
      - command: napari-pulseseg.skeleton

  sample_data:
    - key: galaxies
      display_name: "Objects: galaxies"
      command: napari-pulseseg.sample_galaxies
    - key: nuclei
      display_name: "Objects: simulated nuclei, DAPI and GFP"
      command: napari-pulseseg.sample_nuclei
    - key: glands
      display_name: "Regions: stained glands"
      command: napari-pulseseg.sample_glands
    - key: letters
      display_name: "Regions: simulated letters, for the oscillators"
      command: napari-pulseseg.sample_letters
    - key: bricks
      display_name: "Regions: bricks, with bright boundaries"
      command: napari-pulseseg.sample_bricks
    - key: moving_cells
      display_name: "Motion: simulated cells"
      command: napari-pulseseg.sample_moving_cells
    - key: tissue
      display_name: "Matching: stained tissue and a patch"
      command: napari-pulseseg.sample_tissue
    - key: vessels
      display_name: "Skeleton: retinal vessels"
      command: napari-pulseseg.sample_vessels
