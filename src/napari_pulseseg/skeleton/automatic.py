"""The automatic model: one fine map of each shape, which `detail` only cuts."""

from dataclasses import dataclass

import numpy as np

from ..imaging.compiled import Array, Floats, Integers, Mask, kernel
from ..imaging.neighbours import Lattice
from ..imaging.progress import checkpoint
from ..imaging.threads import spread
from . import cells, curves, dots, junctions, linking, sheets, twigs
from .graph import trace, width_of
from .neurons import Neurons
from .solids import Solids
from .tables import Drawing

PIXEL_BYTES = {2: 120, 3: 200}  # for each pixel of a shape, in a plane and in a volume


@dataclass(frozen=True)
class Map:
    """Some shapes' neurons and links, and each shape's label and spacing of dots."""

    neurons: Neurons
    links: Integers
    twigs: twigs.Twigs
    labels: Array
    dot_spacings: Floats
    step: Floats
    lattice: Lattice

    def cut(self, detail: float) -> Drawing:
        """Draw the branches that stand out well enough, with widths in the finest steps."""
        least = 0.25 + 0.75 * (1 / max(detail, 1e-9) - 1) ** 1.5  # 1 at the default
        kept = self.twigs.levels >= least
        neurons, links = self._pruned(kept, min(least, 1))
        rough, gaps = self.twigs.roughness[kept], self.dot_spacings[neurons.shapes]
        inscribed = neurons.radii
        # Notches shrink a rough stroke's balls, and a flat tube is wider than its own.
        radii = np.maximum(inscribed + 0.8 * rough, 0.7 * self.twigs.webs[kept])
        neurons = neurons._replace(radii=radii)
        doubt = np.maximum(rough, 0.6 * gaps)  # how far the outline may be from the true one

        degrees = np.bincount(links.ravel(), minlength=len(inscribed))
        branches = trace(links, len(degrees))
        checkpoint()
        settled = junctions.settle(branches, neurons, degrees, doubt)
        checkpoint()
        volume, pixel = self.lattice.ndim == 3, float(self.step[-self.lattice.ndim :].prod())
        drawn = curves.draw(branches, neurons, degrees, settled, doubt, pixel, volume)
        points, starts, sections = drawn

        ends = branches.ends[~settled.swallowed]
        widths = width_of(sections, volume)
        widths = np.where(np.isnan(widths), 2 * inscribed[ends].min(axis=1) - 1, widths)
        widths = np.maximum(widths - dots.WIDENING * gaps[ends[:, 0]], widths / 4)
        ends, nodes = settled.leaders[ends], degrees == 0
        settled.places[nodes] = neurons.centres[nodes]
        nodes[ends] = True
        last = np.subtract(self.lattice.shape, 1)
        points, places = ((p / self.step).clip(0, last) for p in (points, settled.places[nodes]))
        labels = self.labels[neurons.shapes[nodes]]
        return Drawing(points, starts, (nodes.cumsum() - 1)[ends], widths, places, labels)

    def _pruned(self, kept: Mask, bump: float) -> tuple[Neurons, Integers]:
        sizes, centres = _absorb(self.neurons, self.twigs, bump)
        rows, merged = np.flatnonzero(kept), self.neurons._replace(sizes=sizes, centres=centres)
        links = self.links.compress(kept[self.links[:, 0]] & kept[self.links[:, 1]], axis=0)
        return Neurons._make(c.take(rows, axis=0) for c in merged), (kept.cumsum() - 1)[links]


def build(solids: Solids, step: Floats) -> list[Map]:
    """Map shapes whose pixels have these sides, the shortest being 1, in groups of whole ones."""
    return spread(lambda band: _map(solids.only(band), step), solids.pieces.bands(), counted=True)


def _map(solids: Solids, step: Floats) -> Map:
    pieces, spacings = solids.filled(step), solids.dot_spacings
    lattice, places, neighbours = pieces.lattice, pieces.places(), pieces.neighbours()
    depth = cells.depths(neighbours, lattice, step)
    checkpoint(0.3)
    seeds, sizes, sums, extents, owners = cells.grow(places, neighbours, depth, lattice, step)
    shapes = np.searchsorted(pieces.first_pixels, seeds, "right") - 1
    points, radii = places.take(seeds, 0) * step, depth[seeds].astype(float)
    neurons = Neurons(points, radii, sizes, sums / sizes[:, None], extents, shapes)
    checkpoint(0.7)
    contacts = linking.find_contacts(owners, neighbours, depth, points, lattice)
    checkpoint(0.8)
    links, loops = linking.link(contacts, radii)
    ranked = twigs.rank(links, neurons, spacings)
    # A hole in a rough or dotted outline makes a loop, and what stays of it is one more bump.
    kept = linking.wide_loops(links, loops, neurons, 10 * ranked.roughness + 3 * spacings[shapes])
    if not kept.all():
        ranked = twigs.rank(links := links[kept], neurons, spacings)
    if lattice.ndim == 3:
        checkpoint(0.9)
        links = sheets.rehang(links, ranked.parents, contacts)
        ranked = twigs.rank(links, neurons, spacings, contacts.pairs)
    return Map(neurons, links, ranked, pieces.labels, spacings, step, lattice)


@kernel
def _absorb(neurons: Neurons, ranked: twigs.Twigs, bump: float) -> tuple[Floats, Floats]:
    """Return the cells' sizes and centres once they have taken in the bumps that hang on them."""
    sizes, centres = neurons.sizes.copy(), neurons.centres.copy()
    for neuron in ranked.order:
        if ranked.levels[neuron] < bump:
            parent = ranked.parents[neuron]
            sizes[parent] += sizes[neuron]
            for d in range(3):
                shift = centres[neuron, d] - centres[parent, d]
                centres[parent, d] += shift * sizes[neuron] / sizes[parent]
    return sizes, centres
