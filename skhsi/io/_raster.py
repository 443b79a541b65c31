"""An opened image file, in the same terms whatever its format."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from skhsi.scene import Georeference, Storage
from skhsi.utils.arrays import Array

Color = tuple[int, int, int]


@dataclass(frozen=True)
class Request:
    """What the caller says of the image to open."""

    variable: str | None = None
    #: 3 for a cube, and 2 for a label map.
    ndim: int = 3
    band_axis: int | None = None
    #: The number of wavelengths that the caller has, which may tell the band axis.
    n_bands: int | None = None

    def refuse_variable(self, path: Path) -> None:
        """Refuse ``variable=`` for a format that holds one image."""
        if self.variable is not None:
            raise ValueError(f"{path} holds one image and has no variables.")

    def refuse_array_options(self, path: Path) -> None:
        """Refuse ``variable=`` and ``band_axis=`` for one image with fixed axes."""
        self.refuse_variable(path)
        if self.band_axis is not None:
            raise ValueError(f"{path} says where its bands are: leave out band_axis=.")


@dataclass(frozen=True)
class Flag:
    """One kind of pixel that a product's quality layer marks."""

    #: Opens the layer. Flags that share this object share one pass over it.
    layer: Callable[[], Storage]
    #: Takes a strip of the layer, and returns which of its pixels are flagged.
    is_raised: Callable[[Array], Array]
    is_default: bool = True
    #: Whether the layer has a code for each value of the image. ``is_raised`` then
    #: tests each code, and never flags 0.
    is_per_band: bool = False


@dataclass
class Raster:
    """Raw values and what the file says of them. A value is ``raw * gain + offset``."""

    storage: Storage
    files: tuple[Path, ...]
    georeference: Georeference | None = None
    nodata: float | None = None
    #: Fill values that a second description of the image gives.
    other_fills: tuple[float, ...] = ()
    gains: Array | None = None
    offsets: Array | None = None
    good_bands: Array | None = None
    wavelengths: Array | None = None
    fwhm: Array | None = None
    band_names: list[str] | None = None
    class_names: dict[int, str] = field(default_factory=dict)
    colors: dict[int, Color] = field(default_factory=dict)
    flags: dict[str, Flag] = field(default_factory=dict)
    #: The number of bands in the cube that these were cut from, and their positions.
    origin: tuple[int, Array] | None = None

    @property
    def fills(self) -> tuple[float, ...]:
        """All the declared fill values."""
        return self.other_fills + (() if self.nodata is None else (self.nodata,))

    def completed_by(self, other: "Raster") -> "Raster":
        """Add what another description of the same values says and this one omits."""
        fields = vars(other) | {
            name: value
            for name, value in vars(self).items()
            if value is not None and not (isinstance(value, dict) and not value)
        }
        if self.gains is not None or self.offsets is not None:
            # Two statements of one scale must not both apply.
            fields |= {"gains": self.gains, "offsets": self.offsets}
        if self.good_bands is not None and other.good_bands is not None:
            fields["good_bands"] = self.good_bands & other.good_bands
        fields["files"] = tuple(dict.fromkeys(self.files + other.files))
        fields["other_fills"] = tuple({*self.fills, *other.fills} - {fields["nodata"]})
        return Raster(**fields)
