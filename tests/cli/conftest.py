import shlex

import pytest

from napari_pulseseg.cli.main import main


@pytest.fixture
def pulseseg(tmp_path, monkeypatch, capsys):
    """Run a command line in an empty folder, and return what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        found, printed = main(shlex.split(line)), capsys.readouterr()
        assert found == status, printed
        return printed.err if status else printed.out

    return run
