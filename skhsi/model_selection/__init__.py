"""Cross-validation splitters for labelled pixels."""

from skhsi.model_selection._per_class import PerClassShuffleSplit
from skhsi.model_selection._regions import RegionKFold
from skhsi.model_selection._spatial_blocks import SpatialBlockKFold

__all__ = ["PerClassShuffleSplit", "RegionKFold", "SpatialBlockKFold"]
