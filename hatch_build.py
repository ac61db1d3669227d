"""Copy the top-level manifest into the package, the only place where napari looks for it."""

import shutil
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

COPY = "src/napari_pulseseg/napari.yaml"


class ManifestHook(BuildHookInterface):
    """A symlink would break on Windows, and `force-include` in editable installs."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Make the copy, and ship it although git ignores it."""
        shutil.copyfile(Path(self.root, "napari.yaml"), Path(self.root, COPY))
        build_data["artifacts"].append(f"/{COPY}")
