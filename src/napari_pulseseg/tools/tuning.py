"""The settings of `segment_objects`, fitted to a few objects that a user drew."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

import numpy as np

from ..imaging.compiled import Floats
from ..imaging.frames import evenly
from ..imaging.grid import sides
from ..imaging.progress import share
from ..imaging.runs import find_runs
from ..imaging.threads import spread
from ..pcnn import automatic
from ..pcnn.estimates import Estimates
from ..pcnn.examples import Example, find_examples, surroundings
from ..stacks.labelling import labelled_runs
from ..stacks.stack import Index
from .declaring import About, Area, Axes, Channel, Progress, Spacing, completed, tool
from .finding import Finder
from .objects import segment_objects

FITTED = ("diameter", "sensitivity", "split", "splitting", "polarity", "stain", "background")

_MOST_FRAMES, _MOST_EXAMPLES, _FEW_PIXELS = 4, 12, 2**20  # a smaller frame has room for more
_OCTAVES, _BACKGROUNDS = (-1, -2 / 3, -1 / 3, 1 / 3, 2 / 3), (2, 30)
_SENSITIVITIES, _SPLITTINGS = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8), (0.1, 0.3, 0.5, 0.65, 0.8)
# A few examples fit some wrong setting by chance, so each step from the defaults must earn its
# cost, in examples' worth of agreement. The size's, in octaves, and the sliders' are squared.
_CHANGE, _OCTAVE, _SENSITIVITY, _SPLITTING, _BACKGROUND = 0.1, 1.0, 4.8, 2.25, 0.05
_KIND, _KIND_AN_EXAMPLE = 1.2, 0.3  # for objects of another kind or of any size: the lesser counts
_HIT, _SHARPNESS = 0.6, 12.5  # the weight of being found at all, and how sharply that sets in


class Fit(NamedTuple):
    """Keywords, and the examples' overlaps with the defaults' objects and with theirs."""

    keywords: dict[str, Any]
    before: Floats
    after: Floats


@tool
def tune_objects(
    image: Annotated[Any, About("As for `segment_objects`.")],
    examples: Annotated[
        Any,
        About("Labels in which a few objects are drawn; 0 is unknown. Five are usually enough."),
    ],
    *,
    axes: Axes = None,
    channel: Channel = None,
    spacing: Spacing = None,
    mask: Area = None,
    progress: Progress = None,
) -> dict[str, Any]:
    """Fit the settings of `segment_objects` to a few drawn objects.

    A setting leaves its default only if the examples clearly gain by it. In a volume, an example
    may be drawn in one plane.

    Returns
    -------
    dict
        `diameter`, `sensitivity`, `split`, `splitting`, `polarity`, `stain` and `background`.
        Pass them to `segment_objects`, with the same `axes`, `channel` and `spacing`.

    Examples
    --------
    >>> import numpy as np
    >>> y, x = np.indices((90, 120))
    >>> pit = np.hypot(y - 20, x - 100) < 5
    >>> image = 100 + 80 * (np.hypot(y - 50, x - 40) < 20) - 40 * pit
    >>> settings = tune_objects(image, pit)
    >>> settings["polarity"], bool(segment_objects(image, **settings)[20, 100])
    ('dark', True)
    """
    given = {"axes": axes, "channel": channel, "spacing": spacing, "mask": mask}
    return fit(examples, image=image, **given).keywords


def fit(examples: Any, **given: Any) -> Fit:
    """Search one setting at a time, from the best of a few starts. Any other setting is kept."""
    defaults = {name: value for name, value in completed(segment_objects).items() if name in FITTED}
    trials = _Trials(completed(segment_objects, **given | {"seeds": None}), examples, defaults)
    with share(0.4):
        best = trials.best([defaults, *trials.starts()])
    for _ in range(2):
        middle = best["diameter"] or trials.estimated
        sweeps: dict[str, Any] = {
            "background": [_rounded(middle * diameters) for diameters in _BACKGROUNDS],
            "sensitivity": _SENSITIVITIES,
            "diameter": [_rounded(middle * 2**octave) for octave in _OCTAVES],
            "splitting": _SPLITTINGS,
        }
        for name, values in sweeps.items():
            with share(0.075):
                best = trials.best([best, *(best | {name: value} for value in values)])
    return Fit(best, trials.overlaps(defaults), trials.overlaps(best))


class _Trials:
    """Runs the network around the examples, with the estimates of the whole image."""

    def __init__(self, options: Mapping[str, Any], examples: Any, defaults: dict[str, Any]) -> None:
        self._options, self._defaults = options, defaults
        self._known: dict[Any, Estimates] = {}
        self._tried: dict[Any, Floats] = {}
        finder = Finder({**options, **defaults})
        self._stack = stack = finder.stack
        stack.require_memory(automatic.WORKING_BYTES)
        drawn, found = stack.beside(examples, "examples"), dict[Index, list[Example]]()
        most = _MOST_EXAMPLES * max(1, 8 * (stack.grid.size <= _FEW_PIXELS))
        for index in stack.frames if drawn.frame_columns else stack.frames[:1]:
            runs = labelled_runs(drawn.read(index), "examples")
            if some := find_examples(runs, stack.volume_shape, most):
                found[index] = some
        if not found:
            raise ValueError("examples has no object: draw a few, such as five.")
        self._examples = dict(evenly(list(found.items()), _MOST_FRAMES))
        radii = [each.radius(stack.grid) for some in self._examples.values() for each in some]
        self._kind = min(_KIND, _KIND_AN_EXAMPLE * len(radii))
        self._drawn = _rounded(2 * float(np.median(radii)) * stack.unit)
        self.estimated = 2 * self._estimates(finder, next(iter(found))).radius * stack.unit

    def starts(self) -> list[dict[str, Any]]:
        """Return settings for other kinds of object than the tool would take by itself."""
        sized = [{"diameter": self._drawn, "polarity": p} for p in ("auto", "bright", "dark")]
        within = [start | {"background": 2 * self._drawn} for start in sized[1:]]
        dyes = ("haematoxylin", "dab") * self._stack.rgb
        others: list[dict[str, Any]] = [
            {"split": False},
            *(sized[0] | {"stain": dye} for dye in dyes),
        ]
        return [self._defaults | start for start in (*sized, *within, *others)]

    def best(self, choices: list[dict[str, Any]]) -> dict[str, Any]:
        """Return the first of the settings with the most agreement for their cost."""
        found = spread(self.overlaps, choices, counted=True, most=1)
        hits = [1 / (1 + np.exp(_SHARPNESS * (0.5 - overlaps))) for overlaps in found]
        agreement = np.sum((1 - _HIT) * np.array(found) + _HIT * np.array(hits), axis=1)
        return choices[np.argmax(agreement - list(map(self._cost, choices)))]

    def overlaps(self, settings: dict[str, Any]) -> Floats:
        """Return each example's overlap with the object that these settings give for it."""
        if (key := tuple(settings.values())) not in self._tried:
            finder = Finder({**self._options, **settings})
            self._tried[key] = np.concatenate([self._frame(finder, i) for i in self._examples])
        return self._tried[key]

    def _frame(self, finder: Finder, index: Index) -> Floats:
        e, grid = self._estimates(finder, index), self._stack.grid

        def judge(part: Any) -> list[float]:
            box, examples = part
            finder.apply(index, e, labels := np.zeros(sides(box), np.int32), box)
            sizes = find_runs(labels).sizes()
            return [each.overlap(labels, sizes, box) for each in examples]

        return np.concatenate(spread(judge, surroundings(self._examples[index], grid, e.halo)))

    def _estimates(self, finder: Finder, index: Index) -> Estimates:
        series = self._stack.series_of(index)
        if (key := (finder.given, series[0])) not in self._known:
            self._known[key] = finder.estimate(self._stack.sample(series))[0]
        return self._known[key]

    def _cost(self, settings: dict[str, Any]) -> float:
        octaves = math.log2((settings["diameter"] or self.estimated) / self.estimated)
        kinds = ("split", "polarity", "stain")
        changed = sum(settings[name] != self._defaults[name] for name in kinds)
        return float(
            _CHANGE * (settings != self._defaults)
            + (self._kind + _CHANGE * changed if changed else min(_OCTAVE * octaves**2, self._kind))
            + _BACKGROUND * (settings["background"] is not None)
            + _SENSITIVITY * (settings["sensitivity"] - 0.5) ** 2
            + _SPLITTING * (settings["splitting"] - 0.5) ** 2
        )


def _rounded(length: float) -> float:
    return float(f"{length:.3g}")
