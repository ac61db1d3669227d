"""The `pulseseg` command's arguments."""

import argparse
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    parser = argparse.ArgumentParser(prog="pulseseg")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    about = "Open napari with a sample for each tool; with no screen, write their results."
    demo = commands.add_parser("demo", help=about, description=about)
    demo.add_argument("--out", type=Path, metavar="DIR", help="write the results here instead")
    out = parser.parse_args(arguments).out
    if out is None and _has_screen():
        # In a process of its own, so that the command itself never needs Qt.
        return subprocess.call([sys.executable, "-m", "napari_pulseseg.widgets.demo"])

    from .demo import write_demo  # slow to import, and --help should answer at once

    try:
        write_demo(out or Path("pulseseg-demo"))
    except OSError as error:
        parser.exit(1, f"pulseseg: cannot write {error.filename}: {error.strerror}.\n")
    return 0


def _has_screen() -> bool:
    if os.environ.get("QT_QPA_PLATFORM") == "offscreen":  # which has no OpenGL
        return False
    displays = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return sys.platform in ("darwin", "win32") or bool(displays)
