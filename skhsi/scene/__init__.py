"""The two types that carry an image through scikit-learn, and their parts."""

from skhsi.scene._bands import Bands
from skhsi.scene._blocks import block_length
from skhsi.scene._georeference import Georeference, describe_grid
from skhsi.scene._neighbours import neighbour_pairs
from skhsi.scene._pixels import Pixels
from skhsi.scene._rows import (
    Rows,
    map_rows,
    map_tiles,
    reduce_rows,
    row_moments,
)
from skhsi.scene._scene import Scene
from skhsi.scene._sources import check_size
from skhsi.scene._stored import Storage, StoredSource
from skhsi.scene._swath import Swath
from skhsi.scene._tiling import Tiling, Window, flat_indices, inside, overlap

__all__ = [
    "Bands",
    "Georeference",
    "Pixels",
    "Rows",
    "Scene",
    "Storage",
    "StoredSource",
    "Swath",
    "Tiling",
    "Window",
    "block_length",
    "check_size",
    "describe_grid",
    "flat_indices",
    "inside",
    "map_rows",
    "map_tiles",
    "neighbour_pairs",
    "overlap",
    "reduce_rows",
    "row_moments",
]
