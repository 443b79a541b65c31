"""Sensors' products, written from the descriptions of their layouts.

Each writer takes reflectance in counts of 1/10,000, in which 0 in every band is fill,
and the pixels to flag as bad. All gridded products lie on ``TRANSFORM``.
"""

import zipfile

import h5py
import numpy as np
import rasterio

CRS = "EPSG:32633"
TRANSFORM = rasterio.Affine(30, 0, 364095, 0, -30, 5809965)
ENMAP = "ENMAP01-____L2A-DT0000001049_20220612T105735Z_028_V010303_20230922T131826Z"
DESIS = "DESIS-HSI-L2A-DT0485529167_001-20200811T155118-V0215"


def centres(n_bands):
    return np.linspace(420, 1320, n_bands)


def lonlat(shape):
    """A turned and slightly bent swath."""
    rows, cols = np.indices(shape[:2])
    east = 13 + 4e-4 * cols + 1e-4 * rows + 1e-8 * cols**2
    return east, 52 - 3e-4 * rows + 1e-4 * cols


def filled(counts, fill, dtype, scale=1):
    values = counts.astype(dtype)
    values *= scale
    values[~counts.any(axis=2)] = fill
    return values


def write_tiff(path, values, **options):
    bands = np.atleast_3d(values).transpose(2, 0, 1)
    size = dict(zip(("count", "height", "width"), bands.shape, strict=True))
    options = {"crs": CRS, "transform": TRANSFORM, "interleave": "band"} | options
    with rasterio.open(path, "w", "GTiff", dtype=bands.dtype, **size, **options) as out:
        out.write(bands)


def enmap(folder, counts, flagged, **options):
    folder = folder / "enmap"
    folder.mkdir()
    values = filled(counts, -32768, "i2")
    write_tiff(folder / f"{ENMAP}-SPECTRAL_IMAGE.TIF", values, **options)
    write_tiff(folder / f"{ENMAP}-QL_QUALITY_CLOUD.TIF", flagged.astype("u1"))
    classes = np.where(counts.any(axis=2), 1, 3).astype("u1")
    classes[-1, -1] = 2
    write_tiff(folder / f"{ENMAP}-QL_QUALITY_CLASSES.TIF", classes)
    bands = "".join(
        f'<bandID number="{number}"><wavelengthCenterOfBand>{centre}'
        "</wavelengthCenterOfBand><FWHMOfBand>8</FWHMOfBand>"
        "<GainOfBand>0.0001</GainOfBand><OffsetOfBand>0</OffsetOfBand></bandID>"
        for number, centre in enumerate(centres(counts.shape[2]), start=1)
    )
    (folder / f"{ENMAP}-METADATA.XML").write_text(
        "<level_X><specific><backgroundValue>-32768</backgroundValue>"
        f"<bandCharacterisation>{bands}</bandCharacterisation></specific></level_X>"
    )
    return folder


def enmap_zip(folder, counts, flagged):
    path = folder / "enmap.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for file in enmap(folder, counts, flagged).iterdir():
            archive.write(file, f"{ENMAP}/{file.name}")
    return path


def desis(folder, counts, flagged):
    path, n_bands = folder / f"{DESIS}-SPECTRAL_IMAGE.tif", counts.shape[2]
    write_tiff(path, filled(counts, -32768, "i2"), interleave="pixel")
    layers = np.zeros((*flagged.shape, 10), "u1")
    layers[..., 1], layers[..., 5], layers[..., 8] = 1, flagged, 1
    write_tiff(folder / f"{DESIS}-QL_QUALITY-2.tif", layers)
    lists = {
        "wavelength": centres(n_bands),
        "fwhm": [8] * n_bands,
        "data gain values": [1e-4] * n_bands,
    }
    lines = [f"{key} = {{{', '.join(map(str, v))}}}" for key, v in lists.items()]
    text = "\n".join(["ENVI", "data ignore value = -32768", *lines])
    path.with_suffix(".hdr").write_text(text)
    return path


def prisma(folder, counts, flagged, level="L2D"):
    """Each detector descends, after a band never acquired, and the two overlap."""
    path, n_bands = folder / "prisma.he5", counts.shape[2]
    split = n_bands // 2
    vnir = [split, *range(split - 2, -1, -1)]
    swir = [*range(n_bands - 1, split, -1), split - 1]
    with h5py.File(path, "w") as file:
        group = file.create_group(f"HDFEOS/SWATHS/PRS_{level}_HCO")
        for name, bands, step in ("Vnir", vnir, 2), ("Swir", swir, 1):
            cube = counts[..., [0, *bands]].transpose(0, 2, 1).astype("u2") * step
            cube[:, 0] = 0
            errors = np.zeros(cube.shape, "u1")
            errors[:, 0], errors[:, 1], errors[-1, 2] = 1, flagged, 2
            group[f"Data Fields/{name.upper()}_Cube"] = cube
            group[f"Data Fields/{name.upper()}_PIXEL_L2_ERR_MATRIX"] = errors
            file.attrs[f"List_Cw_{name}"] = [0, *centres(n_bands)[bands]]
            file.attrs[f"List_Fwhm_{name}"] = [0] + [8] * len(bands)
            file.attrs[f"L2Scale{name}Min"] = 0.0
            file.attrs[f"L2Scale{name}Max"] = 6.5535 / step
        for name, degrees in zip(
            ("Longitude", "Latitude"), lonlat(counts.shape), strict=True
        ):
            group[f"Geolocation Fields/{name}"] = degrees
        if level == "L2D":
            file.attrs["Epsg_Code"] = 32633
            file.attrs["Product_ULcorner_easting"] = TRANSFORM.c + 15
            file.attrs["Product_ULcorner_northing"] = TRANSFORM.f - 15
    return path


def prisma_swath(folder, counts, flagged):
    return prisma(folder, counts, flagged, "L2C")


def neon(folder, counts, flagged, **options):
    path = folder / "neon.h5"
    with h5py.File(path, "w") as file:
        group = file.create_group("SJER/Reflectance")
        values = filled(counts, -9999, "i2")
        cube = group.create_dataset("Reflectance_Data", data=values, **options)
        cube.attrs.update(Scale_Factor=[10000.0], Data_Ignore_Value=-9999.0)
        group["Metadata/Spectral_Data/Wavelength"] = centres(counts.shape[2])
        group["Metadata/Spectral_Data/FWHM"] = np.full(counts.shape[2], 8.0)
        group["Metadata/Coordinate_System/EPSG Code"] = "32633"
        group["Metadata/Coordinate_System/Map_Info"] = [
            "UTM, 1.000, 1.000, 364095.00, 5809965.0, 30.0, 30.0, 33, North, WGS-84, "
            "units=Meters, 0"
        ]
        layers = group.create_group("Metadata/Ancillary_Imagery")
        layers["Haze_Cloud_Water_Map"] = np.where(flagged, 15, 5).astype("u1")
        layers["Weather_Quality_Indicator"] = np.ones((*flagged.shape, 3), "u1")
    return path


def tanager(folder, counts, flagged, kind="GRIDS", **options):
    path, (n_rows, n_cols, n_bands) = folder / "tanager.h5", counts.shape
    with h5py.File(path, "w") as file:
        group = file.create_group(f"HDFEOS/{kind}/HYP")
        fields = group.create_group("Data Fields")
        values = filled(counts, -9999, "f4", 1e-4).transpose(2, 0, 1)
        cube = fields.create_dataset("surface_reflectance", data=values, **options)
        cube.attrs.update(wavelengths=centres(n_bands), fwhm=np.full(n_bands, 8.0))
        cube.attrs["good_wavelengths"] = np.ones(n_bands, "u1")
        fields.create_dataset("surface_reflectance_uncertainty", cube.shape, "f4")
        is_outside = ~counts.any(axis=2)
        fields["beta_cloud_mask"] = np.where(is_outside, 255, flagged).astype("u1")
        fields["nodata_pixels"] = is_outside.astype("u1")
        if kind == "SWATHS":
            east, north = lonlat(counts.shape)
            group["Geolocation Fields/Longitude"] = east
            group["Geolocation Fields/Latitude"] = north
            return path
        right, bottom = TRANSFORM.c + 30 * n_cols, TRANSFORM.f - 30 * n_rows
        file["HDFEOS INFORMATION/StructMetadata.0"] = np.bytes_(
            f"XDim={n_cols}\nYDim={n_rows}\nZoneCode=33\n"
            f"\tUpperLeftPointMtrs=({TRANSFORM.c},{TRANSFORM.f})\n"
            f"\tLowerRightMtrs=({right},{bottom})\n"
        )
    return path


def tanager_swath(folder, counts, flagged):
    return tanager(folder, counts, flagged, "SWATHS")


def pace(folder, counts, flagged, **options):
    path, n_bands = folder / "pace.nc", counts.shape[2]
    with h5py.File(path, "w") as file:
        values = counts.astype("i2") - 500
        values[~counts.any(axis=2)] = -32767
        cube = file.create_dataset("geophysical_data/Rrs", data=values, **options)
        cube.attrs.update(scale_factor=[1e-4], add_offset=[0.05], _FillValue=[-32767])
        file.create_dataset("geophysical_data/Rrs_unc", cube.shape, "i2")
        file["geophysical_data/l2_flags"] = np.where(flagged, 512 + 64, 64).astype("i4")
        file["geophysical_data/l2_flags"].attrs.update(
            flag_meanings=np.bytes_("ATMFAIL LAND COASTZ SPARE CLDICE SPARE"),
            flag_masks=np.int32([1, 2, 64, 128, 512, -(2**31)]),
        )
        file["sensor_band_parameters/wavelength"] = centres(n_bands + 3)
        file["sensor_band_parameters/wavelength_3d"] = centres(n_bands)
        east, north = lonlat(counts.shape)
        file["navigation_data/longitude"], file["navigation_data/latitude"] = (
            east,
            north,
        )
    return path


def aviris(folder, counts, flagged, **options):
    path, n_bands = folder / "aviris.nc", counts.shape[2]
    with h5py.File(path, "w") as file:
        values = filled(counts, -9999, "f4", 1e-4).transpose(2, 0, 1)
        cube = file.create_dataset("reflectance/reflectance", data=values, **options)
        cube.attrs["_FillValue"] = np.float32([-9999])
        file["reflectance/wavelength"] = centres(n_bands)
        file["reflectance/fwhm"] = np.full(n_bands, 8.0)
        file["transverse_mercator"] = np.bytes_("")
        file["transverse_mercator"].attrs.update(
            spatial_ref=rasterio.CRS.from_user_input(CRS).to_wkt(),
            GeoTransform=" ".join(map(str, TRANSFORM.to_gdal())),
        )
    return path


GRIDDED = (enmap, enmap_zip, desis, prisma, neon, tanager, aviris)
SWATHS = (prisma_swath, tanager_swath, pace)
