"""Array functions and kernels that several packages share. None knows a scene."""

from skhsi.utils.arrays import Array
from skhsi.utils.extras import import_extra
from skhsi.utils.labels import distinct_names

__all__ = ["Array", "distinct_names", "import_extra"]
