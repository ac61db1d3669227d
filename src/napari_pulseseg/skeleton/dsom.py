"""The paper's dynamic map: neurons learn, are inserted and deleted, and link by Voronoi cell."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..imaging.compiled import Floats, Integers, Mask, kernel
from ..imaging.progress import checkpoint
from ..imaging.threads import BAND_SIZE, bands, spread
from .graph import Graph, unique_links
from .learning import shuffled, sweep
from .shapes import Shapes

Start = Literal["endpoints", "random"]

SEEDS = 4  # beside the endpoints, of which a ring has none
RANDOM_NEURONS = 8
SHRINKING_SWEEPS = 25  # in which the random start's neighbourhood falls to the winner alone
SETTLED = 0.02  # stroke widths: learning ends when a sweep moves the neurons less than this
MOST_SWEEPS = 50  # in one spell of learning
PIXEL_BYTES = 200


@dataclass(frozen=True)
class Estimates:
    """Each shape's stroke width, w. The map is local to a shape, so the halo is the shape."""

    widths: Floats


@dataclass(frozen=True)
class Parameters:
    """The paper's parameters."""

    start: Start
    endpoint_span: float  # ε / w
    longest_link: float  # σ₁ / w
    shortest_link: float  # σ₂ / σ₁
    learning_rate: float  # α at the first sweep
    rounds: int
    seed: int


def estimate(shapes: Shapes) -> Estimates:
    """Measure the strokes."""
    return Estimates(shapes.stroke_widths())


def apply(shapes: Shapes, estimates: Estimates, parameters: Parameters) -> Graph:
    """Return the linked neurons, with every triangle merged."""
    network = _Map(shapes, estimates.widths, parameters)
    longest = parameters.longest_link * estimates.widths
    shortest = parameters.shortest_link * longest
    network.begin(shortest)
    for done in range(parameters.rounds):
        checkpoint(done / parameters.rounds)
        links, lengths, owners = network.links()
        long, short = lengths > longest[owners], lengths < shortest[owners]  # eqs 4 and 6
        if not (long | short).any():  # eq 7
            break
        if long.any():
            network.insert(network.neurons[links[long]].mean(axis=1), owners[long])  # eq 5
            network.learn(np.unique(owners[long]))
            links, lengths, owners = network.links()
            short = lengths < shortest[owners]
        network.delete(links[short][np.argsort(lengths[short], kind="stable")])
    return network.graph().without_triangles()


class _Map:
    """The neurons of all shapes, grouped by shape, and each pixel's nearest one."""

    def __init__(self, shapes: Shapes, widths: Floats, parameters: Parameters) -> None:
        self._shapes, self._widths, self._parameters = shapes, widths, parameters
        self._order = shuffled(shapes.starts, parameters.seed)
        self._pixels, self._pixel_owners = shapes.pixels[self._order], shapes.owners
        self._winners = np.zeros(len(self._pixels), np.int32)
        self._sweeps = np.zeros(len(shapes))  # s
        self.neurons: Floats = np.empty((0, 3))
        self._owners: Integers = np.empty(0, np.int64)

    def begin(self, shortest: Floats) -> None:
        """Place the first neurons, and let them learn."""
        shapes, p = self._shapes, self._parameters
        every, starts = np.arange(len(shapes)), shapes.starts[:-1]
        if p.start == "endpoints":
            self.insert(*shapes.endpoints(p.endpoint_span * self._widths, shortest))
            seeds = starts[:, None] + np.arange(SEEDS) % np.diff(shapes.starts)[:, None]
            self.insert(self._pixels[seeds.ravel()], np.repeat(every, SEEDS))
        else:
            low = np.minimum.reduceat(self._pixels, starts)
            extent = np.maximum.reduceat(self._pixels, starts) - low
            places = np.random.default_rng(p.seed).random((RANDOM_NEURONS, 3))
            neurons = low[:, None] + extent[:, None] * places
            self.insert(neurons.reshape(-1, 3), np.repeat(every, RANDOM_NEURONS))
            for left in range(SHRINKING_SWEEPS, 0, -1):
                self._teach(every, np.linalg.norm(extent, axis=1) / 2 * left / SHRINKING_SWEEPS)
        self.learn(every)

    def insert(self, neurons: Floats, owners: Integers) -> None:
        """Add neurons to shapes."""
        owners = np.r_[self._owners, owners]
        order = np.argsort(owners, kind="stable")
        self.neurons, self._owners = np.r_[self.neurons, neurons][order], owners[order]

    def delete(self, links: Integers) -> None:
        """Remove one neuron of each link, and those whose cell is empty."""
        alive = _survivors(links, self._sizes() > 0)
        changed = np.unique(self._owners[~alive])
        self.neurons, self._owners = self.neurons[alive], self._owners[alive]
        self._divide(changed)

    def learn(self, shapes: Integers) -> None:
        """Sweep over some shapes until each has settled."""
        restless, winner_only = shapes, np.zeros(len(self._shapes))
        for _ in range(MOST_SWEEPS):
            moved = self._teach(restless, winner_only)
            restless = restless[moved[restless] > SETTLED * self._widths[restless]]
            if not len(restless):
                break
        self._divide(shapes)

    def links(self) -> tuple[Integers, Floats, Integers]:
        """Return the pairs of neurons whose cells touch, their distances and their shapes."""
        cells, earlier = np.empty(len(self._order), np.int64), self._shapes.earlier
        cells[self._order] = self._cells()
        contacts = spread(lambda b: _contacts(cells, earlier, b.start, b.stop), bands(len(cells)))
        links = unique_links(np.concatenate(contacts))
        lengths = np.linalg.norm(self.neurons[links[:, 0]] - self.neurons[links[:, 1]], axis=1)
        return links, lengths, self._owners[links[:, 0]]

    def graph(self) -> Graph:
        """Return the neurons as a graph in pixel coordinates."""
        sizes = self._sizes().astype(float)
        labels = self._shapes.labels[self._owners]
        return Graph(self.neurons / self._shapes.step, sizes, labels, self.links()[0])

    def _firsts(self) -> Integers:
        return np.searchsorted(self._owners, np.arange(len(self._shapes) + 1))

    def _cells(self) -> Integers:
        return self._firsts()[self._pixel_owners] + self._winners

    def _sizes(self) -> Integers:
        return np.bincount(self._cells(), minlength=len(self.neurons))

    def _teach(self, shapes: Integers, radii: Floats) -> Floats:
        rates = self._parameters.learning_rate / (1 + self._sweeps / 1000)  # eq 3
        self._sweeps[shapes] += 1
        return self._sweep(shapes, rates, radii)

    def _divide(self, shapes: Integers) -> None:
        """Find the Voronoi cells: the winners of a sweep in which nothing moves."""
        self._sweep(shapes, *np.zeros((2, len(self._shapes))))

    def _sweep(self, shapes: Integers, rates: Floats, radii: Floats) -> Floats:
        starts, firsts, moved = self._shapes.starts, self._firsts(), np.zeros(len(rates))
        batch = np.cumsum(starts[shapes + 1] - starts[shapes]) // (BAND_SIZE // 8)
        state = self._pixels, starts, self.neurons, firsts, rates, radii, self._winners, moved
        batches = np.split(shapes, np.flatnonzero(np.diff(batch)) + 1)
        spread(lambda some: sweep(some, *state), batches)
        return moved


@kernel
def _contacts(cells: Integers, earlier: Integers, first: int, last: int) -> Integers:
    pairs, count = np.empty(((last - first) * earlier.shape[1], 2), np.int64), 0
    for i in range(first, last):
        for other in earlier[i]:
            if other >= 0 and cells[other] != cells[i]:
                pairs[count, 0], pairs[count, 1] = cells[i], cells[other]
                count += 1
    return pairs[:count].copy()


@kernel
def _survivors(links: Integers, alive: Mask) -> Mask:
    for link in range(len(links)):
        if alive[links[link, 0]]:
            alive[links[link, 1]] = False
    return alive
