"""Public scenes with class labels."""

import numpy as np
from sklearn.utils import Bunch

from skhsi.datasets._download import Folder, locate, only_array
from skhsi.scene import Scene
from skhsi.utils.arrays import Array

INDIAN_PINES_CLASSES = (
    "Alfalfa",
    "Corn-notill",
    "Corn-mintill",
    "Corn",
    "Grass-pasture",
    "Grass-trees",
    "Grass-pasture-mowed",
    "Hay-windrowed",
    "Oats",
    "Soybean-notill",
    "Soybean-mintill",
    "Soybean-clean",
    "Wheat",
    "Woods",
    "Buildings-grass-trees-drives",
    "Stone-steel-towers",
)
SALINAS_CLASSES = (
    "Broccoli green weeds 1",
    "Broccoli green weeds 2",
    "Fallow",
    "Fallow rough plow",
    "Fallow smooth",
    "Stubble",
    "Celery",
    "Grapes untrained",
    "Soil vineyard develop",
    "Corn senesced green weeds",
    "Lettuce romaine 4 wk",
    "Lettuce romaine 5 wk",
    "Lettuce romaine 6 wk",
    "Lettuce romaine 7 wk",
    "Vineyard untrained",
    "Vineyard vertical trellis",
)
PAVIA_UNIVERSITY_CLASSES = (
    "Asphalt",
    "Meadows",
    "Gravel",
    "Trees",
    "Painted metal sheets",
    "Bare soil",
    "Bitumen",
    "Self-blocking bricks",
    "Shadows",
)


def fetch_indian_pines(*, data_home: Folder = None, download: bool = True) -> Bunch:
    """Load Indian Pines: 145 × 145 pixels, 200 AVIRIS bands, 16 classes.

    By Baumgardner, Biehl and Landgrebe, Purdue University, doi:10.4231/R7RX991C,
    CC BY 3.0.

    Parameters
    ----------
    data_home : path, optional
        The data folder. By default ``$SKHSI_DATA``, or else ``~/skhsi_data``.
    download : bool, default=True
        Whether to download a missing file, or raise ``FileNotFoundError``.

    Returns
    -------
    Bunch
        ``scene``; ``labels`` of shape (rows, cols), with 0 for unlabelled; ``classes``,
        the sorted labels; ``class_names`` in that order; and the customary spatially
        disjoint split of the labelled pixels, ``train_mask`` and ``test_mask``.
    """
    cube, labels, split = (
        locate(f"indian_pines/{name}", data_home, download)
        for name in (
            "Indian_pines_corrected.npy",
            "Indian_pines_gt.npy",
            "indianpines_disjoint_dset.mat",
        )
    )
    data = _labelled(np.load(cube), np.load(labels), INDIAN_PINES_CLASSES)
    # The split's file numbers the classes in another way, so it is only a mask.
    data.train_mask = (data.labels > 0) & (only_array(split) > 0)
    data.test_mask = (data.labels > 0) & ~data.train_mask
    return data


def fetch_salinas(*, data_home: Folder = None, download: bool = True) -> Bunch:
    """Load Salinas: 512 × 217 pixels, 204 AVIRIS bands, 16 classes.

    Distributed by the GIC group of the University of the Basque Country. The
    parameters and result are those of :func:`fetch_indian_pines`, without the split.
    """
    files = "salinas/Salinas_corrected.mat", "salinas/Salinas_gt.mat"
    return _from_matlab(files, SALINAS_CLASSES, data_home, download)


def fetch_salinas_a(*, data_home: Folder = None, download: bool = True) -> Bunch:
    """Load Salinas-A: 83 × 86 pixels of Salinas, with its classes 1 and 10 to 14.

    A third of its spectra are exact copies of others, so random splits leak. The
    parameters and result are those of :func:`fetch_indian_pines`, without the split.
    """
    files = "salinas_a/SalinasA_corrected.mat", "salinas_a/SalinasA_gt.mat"
    return _from_matlab(files, SALINAS_CLASSES, data_home, download)


def fetch_pavia_university(*, data_home: Folder = None, download: bool = True) -> Bunch:
    """Load Pavia University: 610 × 340 pixels, 103 ROSIS bands, 9 classes.

    By Paolo Gamba, University of Pavia. The parameters and result are those of
    :func:`fetch_indian_pines`, without the split.
    """
    files = "pavia_university/PaviaU.mat", "pavia_university/PaviaU_gt.mat"
    return _from_matlab(files, PAVIA_UNIVERSITY_CLASSES, data_home, download)


def _from_matlab(
    files: tuple[str, str], names: tuple[str, ...], data_home: Folder, download: bool
) -> Bunch:
    cube, labels = (only_array(locate(name, data_home, download)) for name in files)
    return _labelled(cube, labels, names)


def _labelled(cube: Array, labels: Array, names: tuple[str, ...]) -> Bunch:
    labels = labels.astype(np.int64, order="C")
    classes = np.unique(labels[labels > 0])
    return Bunch(
        scene=Scene(cube),
        labels=labels,
        classes=classes,
        class_names=[names[label - 1] for label in classes],
    )
