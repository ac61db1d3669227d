import os
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_a_wheel_built_from_the_sdist_is_a_plugin_outside_the_checkout(tmp_path):
    command = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(command, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site := tmp_path / "site")
    assert (site / "napari_pulseseg/napari.yaml").read_text() == (ROOT / "napari.yaml").read_text()
    script = """if True:
        import napari_pulseseg as ps, npe2
        manifest = npe2.PluginManifest.from_distribution("napari-pulseseg")
        print(ps.__file__, ps.published.__name__, len(manifest.contributions.widgets), sep="\\n")
    """
    printed = subprocess.check_output(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(site)},
        text=True,
    )
    place, *rest = printed.splitlines()
    assert Path(place).is_relative_to(site)
    assert rest == ["napari_pulseseg.published", "6"]
