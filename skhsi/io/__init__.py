"""Reading scenes, labels and libraries, and writing maps."""

from skhsi.io._applying.apply import apply_to_file
from skhsi.io._applying.dask import dask_backend
from skhsi.io._images.matlab import load_matlab
from skhsi.io._labels.label_map import LabelMap
from skhsi.io._labels.reading import read_labels
from skhsi.io._labels.samples import read_samples
from skhsi.io._libraries.reading import read_library
from skhsi.io._libraries.writing import write_library
from skhsi.io._readers import is_library
from skhsi.io._scenes import read_scene
from skhsi.io._writing.atomic import atomic_outputs
from skhsi.io._writing.maps import map_files, write_map
from skhsi.io._writing.points import write_points
from skhsi.io._writing.scenes import write_scene

__all__ = [
    "LabelMap",
    "apply_to_file",
    "atomic_outputs",
    "dask_backend",
    "is_library",
    "load_matlab",
    "map_files",
    "read_labels",
    "read_library",
    "read_samples",
    "read_scene",
    "write_library",
    "write_map",
    "write_points",
    "write_scene",
]
