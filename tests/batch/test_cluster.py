"""Two worker processes on the loopback interface, one of which is killed in mid-run."""

import logging
from pathlib import Path

import numpy as np
import psutil
import pytest
import tifffile
from distributed import Client, LocalCluster

import napari_pulseseg as ps
from napari_pulseseg.batch import jobs, running
from napari_pulseseg.batch.recipes import Recipe
from napari_pulseseg.imaging import cluster
from napari_pulseseg.imaging.progress import reporting
from napari_pulseseg.stacks.mosaic import Mosaic
from napari_pulseseg.tools import finding, references, tiled_objects
from scenes import crowd, movie

RECIPE = Recipe.of({"tool": "objects"})
# A killed worker's sockets are left to the collector.
pytestmark = pytest.mark.filterwarnings(
    "ignore::pytest.PytestUnraisableExceptionWarning", "ignore::ResourceWarning"
)


@pytest.fixture(scope="module")
def client():
    local = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "silence_logs": logging.CRITICAL,
    }
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, memory_limit=0, **local) as workers,
        Client(workers, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def kill(client):
    """Kill a worker at the third call, and keep its process id."""
    client.wait_for_workers(2)
    victim, calls = next(iter(client.cluster.workers.values())).pid, []

    def kill(*_):
        calls.append(None)
        if len(calls) == 3:
            psutil.Process(victim).kill()

    yield kill
    assert len(calls) > 4
    assert not psutil.pid_exists(victim) or psutil.Process(victim).status() == "zombie"


def results(folder):
    tables = {path.name: path.read_bytes() for path in folder.glob("*.csv")}
    return tables | {path.name: tifffile.imread(path).tobytes() for path in folder.glob("*.tif")}


def test_files_give_the_same_results(client, kill, tmp_path):
    (tmp_path / "in").mkdir()
    for seed in range(24):
        tifffile.imwrite(tmp_path / "in" / f"{seed}.tif", crowd((200, 200), 5, seed))
    (tmp_path / "in" / "bad.tif").write_text("no image")
    running.run(RECIPE, [tmp_path / "in"], tmp_path / "here")
    address = client.scheduler.address
    outcome = running.run(
        RECIPE, [tmp_path / "in"], tmp_path / "there", scheduler=address, tell=kill
    )
    assert outcome.summary == "Did 24 of 25 inputs; 1 failed."
    assert results(tmp_path / "there") == results(tmp_path / "here")
    assert len(list((tmp_path / "there").iterdir())) == 2 * 24 + 4


def test_tiles_give_the_same_results(client, kill, tmp_path, monkeypatch):
    for module, name in (jobs, "TILED"), (finding, "WHOLE"), (tiled_objects, "ROOM"):
        monkeypatch.setattr(module, f"{name}_PIXELS", 1000)
    image = crowd((1400, 1400), 4)
    tifffile.imwrite(tmp_path / "a.tif", image, tile=(256, 256), compression="zlib")
    labels, add = ps.segment_objects(image), Mosaic.add
    monkeypatch.setattr(Mosaic, "add", lambda *arguments: kill() or add(*arguments))
    monkeypatch.setattr(cluster, "_on_threads", None)
    outcome = running.run(
        RECIPE, [tmp_path / "a.tif"], tmp_path, scheduler=client.scheduler.address
    )
    assert outcome.items[0].state == "done", outcome.items
    assert np.array_equal(tifffile.imread(tmp_path / "a_objects.ome.tif"), labels)


def test_windows_of_a_reference_and_tiles_of_a_movie_can_be_sent(client, monkeypatch):
    monkeypatch.setattr(references, "WHOLE_PIXELS", 1000)
    monkeypatch.setattr("napari_pulseseg.motion.tiled.WHOLE_PIXELS", 1000)
    image, frames = crowd((200, 200), 5), movie()
    here = ps.match_template(image, image[50:90, 60:100]), ps.extract_motion(frames)
    monkeypatch.setattr(cluster, "_on_threads", None)
    with cluster.scheduling(client.scheduler.address):
        assert ps.match_template(image, image[50:90, 60:100]).equals(here[0])
        assert np.array_equal(ps.extract_motion(frames), here[1])


def test_a_run_on_a_cluster_can_be_cancelled(client, tmp_path):
    for seed in range(30):
        tifffile.imwrite(tmp_path / f"{seed}.tif", crowd((100, 100), 5, seed))

    def cancel(done):
        if done > 0:
            raise ps.Cancelled

    with pytest.raises(ps.Cancelled), reporting(cancel):
        running.run(RECIPE, [tmp_path], tmp_path / "out", scheduler=client.scheduler.address)
    assert 0 < len(list((tmp_path / "out").glob("*.tif"))) < 30


def test_a_scheduler_that_has_gone_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.3)
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as gone:
        address = gone.scheduler_address
    with pytest.raises(ValueError, match="No Dask scheduler answers"):
        running.run(RECIPE, [Path("a.tif")], tmp_path, scheduler=address)
