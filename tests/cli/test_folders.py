"""What a run does to its folder of results, however it goes."""

import base64
import io
import os
import re
import shutil
from pathlib import Path

import filelock
import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image

import napari_pulseseg as ps
from napari_pulseseg.batch import folders, running
from napari_pulseseg.batch.recipes import Recipe
from napari_pulseseg.imaging.progress import reporting
from scenes import CENTRES, spots


def save(*names):
    """The first has one object, the second two, and so on."""
    for count, path in enumerate(map(Path, names)):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(spots(CENTRES[: 1 + count % 4], count)).save(path)


def contents(folder="out"):
    return {path.name: path.read_bytes() for path in Path(folder).glob("*_objects*")}


def counts():
    return pd.read_csv("out/objects-all.csv").groupby("file", sort=False).size().to_dict()


def test_one_bad_file_costs_only_itself(pulseseg):
    save("in/10.tif", "in/2.png", "in/zz.tif")
    Path("in/3.tif").write_bytes(Path("in/10.tif").read_bytes()[:900])
    tifffile.imwrite("in/4.tif", np.zeros((2, 9, 9), "u1"), imagej=True, metadata={"axes": "CYX"})
    Path("empty").mkdir()
    lines = pulseseg("objects in empty gone.tif --out out", 1).splitlines()
    assert sorted(Path(line.split(": ")[0]).name for line in lines) == [
        "3.tif",
        "4.tif",
        "empty",
        "gone.tif",
    ]
    assert list(counts().items()) == [("in/2.png", 2), ("in/10.tif", 1), ("in/zz.tif", 3)]
    assert {name[0] for name in contents()} == set("12z")
    assert "choose a channel" in Path("out/objects-report.html").read_text(encoding="utf-8")


def test_a_files_name_stays_text(pulseseg):
    names = ["=1+1.tif", "a'b, c.tif", *["<img src=x onerror=y>.tif"] * (os.name != "nt")]
    save(*(f"in/{name}" for name in names))
    pulseseg("objects in --out out")
    assert set(counts()) == {"'=1+1.tif", *names[1:]}
    page = Path("out/objects-report.html").read_text(encoding="utf-8")
    assert "=1+1.tif" in page
    assert "<img src=x" not in page
    pictures = [
        Image.open(io.BytesIO(base64.b64decode(it))) for it in re.findall('base64,([^"]+)', page)
    ]
    assert len(pictures) == len(names)
    assert all(np.ptp(picture, axis=-1).max() > 100 for picture in pictures)  # outlines in colour


def test_inputs_of_one_name_keep_apart_in_this_run_and_the_next(pulseseg):
    save("day1/a.tif", "day2/A.tif", "day2/a.png", "day3/a.tif")
    pulseseg("objects day1 day2 day1/a.tif --out out")
    before = contents()
    assert "Did 1 of 2 inputs" in pulseseg("objects day3 day1 --out out")
    assert before.items() < contents().items()
    assert len({name.casefold() for name in contents()}) == 8
    assert counts() == {"day1/a.tif": 1, "day2/A.tif": 2, "day2/a.png": 3, "day3/a.tif": 4}


def test_a_cancelled_run_goes_on_where_it_was(pulseseg):
    save(*(f"in/{n}.tif" for n in range(12)))
    told = []

    def cancel(_):
        if len(told) >= 3:
            raise ps.Cancelled

    with pytest.raises(ps.Cancelled), reporting(cancel):
        running.run(Recipe.of({"tool": "objects"}), [Path("in")], Path("out"), tell=told.append)
    before = contents()
    assert 3 <= len(counts()) == len(before) / 2 < 12
    assert f"{len(before) // 2} had been done before" in pulseseg("objects in --out out")
    assert before.items() < contents().items()
    assert list(counts().values()) == [1, 2, 3, 4] * 3
    assert not list(Path("out").rglob("drafts"))


@pytest.mark.parametrize("step", range(1, 9))
def test_a_run_that_dies_between_two_renames_is_mended_by_the_next(pulseseg, monkeypatch, step):
    save("a.tif")
    pulseseg("objects a.tif --out out")
    save("b.tif", "a.tif")
    calls, replace = [], Path.replace

    def dying(self, target):
        calls.extend([target] * ("drafts" not in Path(target).parts))
        if len(calls) >= step:
            raise SystemExit
        return replace(self, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", dying)
        with pytest.raises(SystemExit):
            pulseseg("objects a.tif --out out")
    pulseseg("objects a.tif --out out")
    assert counts() == {"a.tif": 2}
    assert tifffile.imread("out/a_objects.ome.tif").max() == 2
    assert len(list(Path("out").glob("objects-*"))) == 3


def test_results_of_other_settings_are_never_overwritten(pulseseg):
    save("a.tif")
    pulseseg("objects a.tif --out out")
    before = contents()
    assert "(sensitivity was 0.5)" in pulseseg("objects a.tif --sensitivity .7 --out out", 2)
    assert "model was automatic" in pulseseg("objects a.tif --model published --out out", 2)
    assert "1 had been done before" in pulseseg("run out/objects-recipe.toml a.tif --out out")
    pulseseg("regions a.tif --out out")
    assert contents() == before


def test_hand_work_is_never_overwritten(pulseseg):
    save("a.tif", "b.tif")
    Path("out").mkdir()
    for name in ("b_objects.csv", "objects-all.csv"):
        Path("out", name).write_text("mine")
    assert "b_objects.csv is there already" in pulseseg("objects a.tif b.tif --out out", 1)
    assert Path("out/objects-all.csv").read_text() == "mine"
    tifffile.imwrite("out/a_objects.ome.tif", np.ones((64, 80), np.int32))
    before = contents()
    os.utime("a.tif", (0, 0))
    assert "1 had been done before" in pulseseg("objects a.tif --out out")
    save("b.tif", "a.tif")
    assert "a_objects.ome.tif has been edited" in pulseseg("objects a.tif --out out", 1)
    assert contents() == before


def test_results_beside_their_inputs_are_not_taken_for_inputs(pulseseg):
    save("a.tif", "b.tif")
    pulseseg("objects . --out .")
    assert "of 2 inputs; 2 had been done" in pulseseg("objects . --out .")
    assert "Did 2 of 2" in pulseseg("objects . --out . --zarr")
    assert "Did 2 of 2" in pulseseg("regions '*.tif' --out .")
    assert "Did 1 of 1" in pulseseg("skeleton a_objects.ome.tif --out .")


def test_an_input_with_a_results_name_is_not_overwritten(pulseseg):
    save("a.tif", "a_objects.ome.tif")
    before = Path("a_objects.ome.tif").read_bytes()
    assert "is there already" in pulseseg("objects . --out .", 1)
    assert Path("a_objects.ome.tif").read_bytes() == before


def test_an_experiment_may_be_moved_with_its_results(pulseseg):
    save("old/in/a.tif")
    pulseseg("objects old/in --out old/out")
    shutil.move("old", "new")
    save("new/in/b.tif")
    assert "1 had been done before" in pulseseg("objects new/in --out new/out")
    assert set(pd.read_csv("new/out/objects-all.csv")["file"]) == {"a.tif", "b.tif"}


def test_tables_with_other_columns_are_combined(pulseseg):
    Image.fromarray(spots()).convert("RGB").save("a.png")
    save("b.tif")
    pulseseg("objects . --out out")
    table = pd.read_csv("out/objects-all.csv")
    assert table["intensity_mean_2"].notna().tolist() == [True] * 4 + [False]
    assert table["intensity_mean"].iloc[-1] == pd.read_csv("out/b_objects.csv")["intensity_mean"][0]


def test_a_set_of_ome_files_is_done_once(pulseseg):
    frames = "".join(
        f'<TiffData FirstT="{t}" IFD="0" PlaneCount="1">'
        f'<UUID FileName="{t}.ome.tif">urn:uuid:{t}</UUID></TiffData>'
        for t in range(2)
    )
    for t in range(2):
        xml = (
            '<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" '
            f'UUID="urn:uuid:{t}"><Image ID="Image:0"><Pixels DimensionOrder="XYCZT" Type="uint8" '
            f'SizeX="80" SizeY="64" SizeC="1" SizeZ="1" SizeT="2">{frames}</Pixels></Image></OME>'
        )
        tifffile.imwrite(f"{t}.ome.tif", spots(), description=xml, metadata=None, ome=False)
    assert "a part of another input" in pulseseg("objects . --out out")
    assert counts() == {"0.ome.tif": 8}


def test_two_runs_do_not_share_a_folder(pulseseg):
    save("a.tif")
    with filelock.FileLock(Path("out", folders.HIDDEN, "objects", "lock")):
        assert "Another run" in pulseseg("objects a.tif --out out", 2)


def test_records_of_a_later_version_are_named(pulseseg, monkeypatch):
    save("a.tif")
    with monkeypatch.context() as later:
        later.setattr(folders, "VERSION", 2)
        pulseseg("objects a.tif --out out")
    assert "version 2" in pulseseg("objects a.tif --out out", 2)
