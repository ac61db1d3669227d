"""What the automatic model knows of a series of frames, and what it assumes of each kind."""

from dataclasses import dataclass

from .tone import Tone


@dataclass(frozen=True)
class Kind:
    """The constants that differ between kinds of object. The defaults are for fluorescence."""

    smoothing: float = 0.04  # the least blur, in radii
    level: float = 0.34  # F on an outline
    least_gain: float = 0.15  # no neuron adapts to anything dimmer, in contrasts
    depth_blur: float = 0.1  # in radii: how much of an outline's roughness splitting overlooks
    light_power: float = 0.3  # how much splitting goes by brightness, and not by shape
    rim: float = 0.43  # an outline is drawn in to this share of its object's mean
    smallest: float = 0.09  # of a typical object


GLOWING = Kind()
# Chromatin takes up dye unevenly, and a section cuts many nuclei near their tips.
STAINED = Kind(
    smoothing=0.08, level=0.32, depth_blur=0.14, light_power=0.12, rim=0.58, smallest=0.05
)
# Few photons reach a voxel, and haze from other planes surrounds each object.
VOLUME = Kind(smoothing=0.17, level=0.35, least_gain=0.4)
# No shape tells a faint stroke from a smudge, so the gain adapts little.
THIN = Kind(smoothing=0.17, level=0.42, least_gain=0.7)


@dataclass(frozen=True)
class Estimates:
    """Lengths are in the finer of a pixel's two sides, and values are the tone's."""

    tone: Tone
    kind: Kind
    radius: float
    widest: float  # what is wider than this is background
    noise: float
    contrast: float  # of the dimmer objects; 0 if there is nothing to find
    pitted: bool  # whether there are objects of the other polarity too

    @property
    def halo(self) -> float:
        """How far around a pixel the image still bears on it, mostly through the background."""
        return max(12 * self.radius, 0.4 * self.widest)


@dataclass(frozen=True)
class Given:
    """What the user knows: lengths as in `Estimates`, and values in the image's grey levels."""

    thin: bool
    dark: bool | None
    stain: str
    radius: float | None
    widest: float | None
    noise: float | None
    contrast: float | None
