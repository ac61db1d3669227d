import sys

import imageio.v3 as iio
import networkx as nx
import pandas as pd
import pytest
import tifffile

from napari_pulseseg.cli import main


def test_with_no_screen_it_writes_five_results_and_a_picture(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    (notes := tmp_path / "pulseseg-demo" / "demo.png").parent.mkdir()
    notes.write_text("mine")
    assert main.main(["demo"]) == 0
    out = tmp_path / "pulseseg-demo-2"
    assert out.name in capsys.readouterr().out
    assert notes.read_text() == "mine"

    for name in ("galaxies_objects", "glands_regions", "simulated_cells_motion"):
        labels, table = tifffile.imread(out / f"{name}.ome.tif"), pd.read_csv(out / f"{name}.csv")
        assert table["area"].sum() == (labels > 0).sum() > 0
    assert labels.max() == 4
    (match,) = pd.read_csv(out / "tissue_match.csv").itertuples()
    assert (match.y, match.x, match.confidence) == pytest.approx((295.5, 265.5, 1), abs=0.2)
    graph = nx.read_graphml(out / "retina_skeleton.graphml")
    assert graph.number_of_edges() == len(pd.read_csv(out / "retina_skeleton.csv")) > 50
    assert iio.imread(out / "demo.png").std() > 30


def test_with_a_screen_it_opens_the_viewer(monkeypatch):
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.delenv("QT_QPA_PLATFORM", raising=False)
    calls = []
    monkeypatch.setattr(main.subprocess, "call", lambda command: calls.append(command) or 3)
    assert main.main(["demo"]) == 3
    assert calls == [[sys.executable, "-m", "napari_pulseseg.widgets.demo"]]


def test_a_folder_that_cannot_be_made_is_one_line(tmp_path, capsys):
    (tmp_path / "file").touch()
    with pytest.raises(SystemExit, match="1"):
        main.main(["demo", "--out", str(tmp_path / "file" / "results")])
    assert capsys.readouterr().err.startswith("pulseseg: cannot write")
