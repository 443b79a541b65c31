"""Group labelled pixels into regions on the ground, and deal the regions to folds."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from skhsi.utils.arrays import Array
from skhsi.utils.compiled import kernel

# Labelled pixels are connected across gaps of up to a third of the spacing that they
# would have if spread evenly. A subsampled polygon then stays in one piece, and
# scattered points stay apart.
GAPS_PER_SPACING = 3
# Up to this many labels may be single points. The gaps between them are measured on a
# grid with this many probes a side.
MAX_POINTS, N_PROBES = 10_000, 24
# Labels count as a wall-to-wall map if more than this share of their outlines meets
# another class. It is under 0.15 for drawn polygons, and over 0.8 for land-cover maps.
MAX_CONTACT = 1 / 3
# Such a map is cut into about this many square blocks.
N_BLOCKS = 20
# A patch goes whole to one block, unless it is this many blocks long or wide.
MAX_SPAN = 2
# Fewer touching values than this are plots side by side, not a raster.
MIN_RASTER_VALUES = 10
# Fewer clumps of plots cannot show the errors on new ground, so blocks are held out.
MIN_CLUMPS = 3


def find_regions(coords: Array, codes: Array, area: int) -> Array:
    """Return the number of each labelled pixel's region.

    A region is a connected patch of one class. In a wall-to-wall map, a patch that is
    held out has only other classes for neighbours, which biases its score downward.
    There, a region is a square block with the patches whose centres lie in it.

    ``coords`` is ``(n, 2)``, ``codes`` are the classes counted from 0, and ``area`` is
    the number of pixels over which the labels might have been spread.
    """
    patches = _patches(_cells(coords, _spread(coords, area), len(coords)), codes)
    if _contact(coords, codes) > MAX_CONTACT:
        return gather_in_blocks(coords, patches)
    return patches


def find_plots(coords: Array, values: Array, area: int) -> Array:
    """Return the number of each measured pixel's plot: a patch that shares one value.

    In a raster of values most pixels differ from their neighbours. There each pixel
    is a measurement of its own, even within a patch of, say, no cover.
    """
    cells = _cells(coords, area, len(coords))
    plots, clumps = _patches(cells, renumber(values)), _patches(cells)
    sizes, clump_of = np.bincount(plots), np.empty(plots.max() + 1, np.intp)
    clump_of[plots] = clumps
    n_plots, n_lone = np.bincount(clump_of), np.bincount(clump_of, sizes == 1)
    is_raster = (n_plots >= MIN_RASTER_VALUES) & (2 * n_lone > n_plots)
    return renumber(np.where(is_raster[clumps], -1 - np.arange(len(plots)), plots))


def gather_plots(
    coords: Array, plots: Array, area: int, n_wanted: int = MIN_CLUMPS
) -> Array:
    """Return the number of each measured pixel's region. No plot is cut.

    A region is a clump of plots that touch or lie unusually close. If one clump has
    most of them, or there are fewer than ``n_wanted``, regions are square blocks.
    """
    sizes = np.bincount(plots)
    middles = np.column_stack([np.bincount(plots, axis) // sizes for axis in coords.T])
    clumps = np.empty(len(sizes), np.intp)
    clumps[plots] = _patches(_cells(coords, area, len(sizes)))
    counts = np.bincount(clumps := renumber(clumps))
    if 2 * counts.max() <= len(sizes) and len(counts) >= n_wanted:
        return np.asarray(clumps[plots])
    places = (middles - middles.min(axis=0)).astype(np.int64)
    side = int(places.max())
    while side := side * 3 // 4:
        blocks = renumber(_keys(places // side)[0])
        if blocks.max() + 1 >= max(N_BLOCKS, n_wanted):
            return np.asarray(blocks[plots])
    return plots


def gather_in_blocks(coords: Array, patches: Array) -> Array:
    """Return each pixel's square block. Only large patches are cut between blocks."""
    low = np.full((patches.max() + 1, 2), coords.max())
    high = np.zeros_like(low)
    for axis in range(2):
        np.minimum.at(low[:, axis], patches, coords[:, axis])
        np.maximum.at(high[:, axis], patches, coords[:, axis])
    side = max(1, int(np.sqrt(len(coords) / N_BLOCKS)))
    is_small = (high - low).max(axis=1) < MAX_SPAN * side
    anchors = np.where(is_small[patches, None], (low + high)[patches] // 2, coords)
    return renumber(_keys((anchors - coords.min(axis=0)) // side)[0])


def renumber(values: Array) -> Array:
    """Replace values by their ranks among the distinct ones."""
    return np.asarray(np.unique(values, return_inverse=True)[1])


def deal_folds(
    groups: Array, codes: Array, n_folds: int, random: np.random.RandomState
) -> Array:
    """Give each row its group's fold, spreading every class as evenly as can be."""
    n_classes = codes.max() + 1
    n_cells = (groups.max() + 1) * n_classes
    counts = np.bincount(groups * n_classes + codes, minlength=n_cells)
    shares = counts.reshape(-1, n_classes) / np.maximum(np.bincount(codes), 1)
    # Groups that hold much of some class are the hardest to place, so they go first.
    priority = shares.max(axis=1) * random.uniform(0.5, 1, len(shares))
    return _deal(shares, np.argsort(-priority), n_folds)[groups]


@kernel
def _deal(shares: Array, order: Array, n_folds: int) -> Array:
    """Give each group, in order, to the fold that has the least of its classes."""
    held = np.zeros((n_folds, shares.shape[1]))
    totals = np.zeros(n_folds)
    folds = np.empty(len(shares), np.int64)
    for group in order:
        best, best_gain = 0, -1.0
        for fold in range(n_folds):
            # The square root rewards most a fold that has none of the class yet.
            gain = 0.0
            for code in range(shares.shape[1]):
                share, before = shares[group, code], held[fold, code]
                if share > 0:
                    gain += np.sqrt(before + share) - np.sqrt(before)
            if gain > best_gain or (gain == best_gain and totals[fold] < totals[best]):
                best, best_gain = fold, gain
        folds[group] = best
        for code in range(shares.shape[1]):
            held[best, code] += shares[group, code]
            totals[best] += shares[group, code]
    return folds


def _spread(coords: Array, area: int) -> float:
    """Return the area that the labels stand for, which is larger if they are clumped.

    A few points in each of a few fields leave wide gaps. Random points would leave such
    gaps only in a larger area, and so these are joined over a longer distance.
    """
    if len(coords) > MAX_POINTS or 2 * (_patches(coords).max() + 1) <= len(coords):
        return area  # They mostly touch, as the pixels of polygons do.
    sides = np.ptp(coords, axis=0)
    steps = np.indices((N_PROBES, N_PROBES)).reshape(2, -1).T / (N_PROBES - 1)
    gaps = KDTree(coords).query(coords.min(axis=0) + steps * sides)[0]
    # The widest gaps in the labels' box are likely to be where the scene has no data.
    median = np.quantile(gaps, min(1, area / np.prod(sides + 1.0)) / 2)
    # A disc whose radius is the median gap holds log 2 random points on average.
    return max(area, float(len(coords) * np.pi * median**2 / np.log(2)))


def _cells(coords: Array, area: float, n_labels: int) -> Array:
    """Coarsen positions, so that labels which lie unusually close become adjacent."""
    return coords // max(1, int(np.sqrt(area / n_labels) / GAPS_PER_SPACING))


def _keys(cells: Array) -> tuple[Array, int, int]:
    """Return each cell's flat index on a padded grid, and the grid's width and size."""
    height, width = (cells.max(axis=0) + 2).tolist()
    return cells[:, 0].astype(np.int64) * width + cells[:, 1], width, height * width


def _neighbours(keys: Array, step: int) -> tuple[Array, Array]:
    """Return the positions of the pairs of sorted keys that are ``step`` apart."""
    found = np.searchsorted(keys, keys + step).clip(max=len(keys) - 1)
    first = np.flatnonzero(keys[found] == keys + step)
    return first, found[first]


def _patches(cells: Array, codes: Array | int = 0) -> Array:
    """Number the 8-connected sets of cells of one class."""
    keys, width, layer = _keys(cells)
    keys, nodes = np.unique(
        keys + layer * np.asarray(codes, np.int64), return_inverse=True
    )
    ends = np.hstack([_neighbours(keys, s) for s in (1, width - 1, width, width + 1)])
    graph = coo_array((np.ones(ends.shape[1], bool), tuple(ends)), (len(keys),) * 2)
    return np.asarray(connected_components(graph, directed=False)[1][nodes], np.intp)


def _contact(coords: Array, codes: Array) -> float:
    """Return the share of the classes' outlines along which two classes meet."""
    keys, width, _ = _keys(coords)
    keys, rows = np.unique(keys, return_index=True)
    first, second = codes[rows][np.hstack([_neighbours(keys, s) for s in (1, width)])]
    n_inner = np.count_nonzero(first == second)
    return float((len(first) - n_inner) / (2 * len(keys) - n_inner))
