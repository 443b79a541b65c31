"""The two types that carry an image through scikit-learn, and their parts."""

from skhsi.scene._bands import Bands
from skhsi.scene._georeference import Georeference, describe_grid
from skhsi.scene._pixels import Pixels
from skhsi.scene._rows import Rows, block_length, map_rows, reduce_rows, row_moments
from skhsi.scene._scene import Scene
from skhsi.scene._sources import Source, Window, check_size

__all__ = [
    "Bands",
    "Georeference",
    "Pixels",
    "Rows",
    "Scene",
    "Source",
    "Window",
    "block_length",
    "check_size",
    "describe_grid",
    "map_rows",
    "reduce_rows",
    "row_moments",
]
