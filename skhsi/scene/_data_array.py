"""The array that ``Scene.to_xarray`` gives. Importing this needs xarray."""

from typing import Any

import xarray

from skhsi.utils.band_lists import as_attributes


class DataArray(xarray.DataArray):
    """A ``DataArray`` whose wavelengths rioxarray can save.

    rioxarray saves attributes, but only coordinates follow a selection or a reordering
    of the bands. So the attributes are written anew whenever rioxarray is called.
    """

    __slots__ = ()

    @property
    def rio(self) -> Any:
        """The accessor that importing rioxarray adds."""
        if "wavelength" in self.coords:
            widths = self["fwhm"].to_numpy().ravel() if "fwhm" in self.coords else None
            self.attrs |= as_attributes(self["wavelength"].to_numpy().ravel(), widths)
        return super().rio  # type: ignore[misc]
