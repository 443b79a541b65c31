"""Transformers that keep a pixel's place in its scene."""

from skhsi.preprocessing._absorption.estimator import AbsorptionFeatures
from skhsi.preprocessing._albedo import SingleScatteringAlbedo
from skhsi.preprocessing._continuum import ContinuumRemoval
from skhsi.preprocessing._dtrf import DEFAULT_SCALES, DTRF
from skhsi.preprocessing._image_filter import ImageFilter
from skhsi.preprocessing._mnf import MNF
from skhsi.preprocessing._nmf_rmse import NMFRMSE
from skhsi.preprocessing._pca_fusion import PCAFusion
from skhsi.preprocessing._scene_transformer import SceneTransformer
from skhsi.preprocessing._scene_union import SceneUnion
from skhsi.preprocessing._spca import SPCA
from skhsi.preprocessing._spp import SPP
from skhsi.preprocessing._sspp import SSPP

__all__ = [
    "DEFAULT_SCALES",
    "DTRF",
    "MNF",
    "NMFRMSE",
    "SPCA",
    "SPP",
    "SSPP",
    "AbsorptionFeatures",
    "ContinuumRemoval",
    "ImageFilter",
    "PCAFusion",
    "SceneTransformer",
    "SceneUnion",
    "SingleScatteringAlbedo",
]
