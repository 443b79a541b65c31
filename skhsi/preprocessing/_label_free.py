"""What the label-free steps share: they learn from the scene behind the rows."""

from collections.abc import Callable
from typing import Any, TypeVar

from sklearn.base import ClassNamePrefixFeaturesOutMixin

from skhsi.base import PixelwisePreprocessor, Rows, check_option, row_moments
from skhsi.scene import Pixels, Scene
from skhsi.scene._fill import measured_pixels
from skhsi.utils.moments import Moments

Result = TypeVar("Result")


class LabelFreePreprocessor(ClassNamePrefixFeaturesOutMixin, PixelwisePreprocessor):
    """A pixelwise step that makes new features, and has a ``fit_on`` parameter."""

    fit_on: str

    def _scene_to_fit(self, rows: Rows) -> Scene | None:
        fit_on = check_option(self.fit_on, "fit_on", ("scene", "rows"))
        return rows.scene if fit_on == "scene" and isinstance(rows, Pixels) else None

    def _learn(
        self, rows: Rows, function: Callable[..., Result], *arguments: Any
    ) -> Result:
        """Return ``function(rows, *arguments)``, on the scene if asked."""
        scene = self._scene_to_fit(rows)
        if scene is None:
            return function(rows, *arguments)
        return scene.cached(_on_all_pixels, function, *arguments)

    def _moments(self, rows: Rows) -> Moments:
        scene = self._scene_to_fit(rows)
        return row_moments(rows) if scene is None else scene.cached(scene_moments)


def _on_all_pixels(
    scene: Scene, function: Callable[..., Result], *arguments: Any
) -> Result:
    return function(measured_pixels(scene), *arguments)


def scene_moments(scene: Scene) -> Moments:
    """Return the moments of a whole scene. Call it through ``scene.cached``."""
    return row_moments(measured_pixels(scene))
