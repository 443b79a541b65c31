"""Sensors' products, as mocks of their layouts and, where there is one, a real file."""

import pickle
import shutil
import warnings
import zipfile
from xml.etree import ElementTree

import geopandas
import h5py
import numpy as np
import pytest
import rasterio
from numpy.testing import assert_allclose, assert_array_equal
from rasterio.warp import reproject

from skhsi import Scene
from skhsi.cli import main
from skhsi.io import read_labels, read_scene, write_map, write_scene
from tests.io import mock_products as mock

SHAPE = (12, 17, 8)
EVERY = mock.GRIDDED + mock.SWATHS


@pytest.fixture
def counts():
    values = np.random.default_rng(0).integers(1, 9000, SHAPE, "int16")
    values[0, :4] = 0
    return values


@pytest.fixture
def cloud():
    flagged = np.zeros(SHAPE[:2], bool)
    flagged[3:5, 6:9] = True
    return flagged


@pytest.fixture
def clear():
    return np.zeros(SHAPE[:2], bool)


def reflectance(counts):
    return np.where(counts.any(axis=2, keepdims=True), counts / 1e4, np.nan)


@pytest.mark.parametrize("write", EVERY)
def test_values_bands_and_place(write, tmp_path, counts, clear):
    scene = pickle.loads(pickle.dumps(read_scene(write(tmp_path, counts, clear))))
    assert scene.source.nbytes == 0
    assert_allclose(scene.cube, reflectance(counts), atol=1e-6)
    assert_allclose(scene.wavelengths, mock.centres(8))
    assert write is mock.pace or scene.fwhm.tolist() == [8] * 8
    if write in mock.GRIDDED:
        assert (scene.crs, scene.transform) == (mock.CRS, mock.TRANSFORM)
    else:
        array = scene.to_xarray()
        assert scene.transform is None
        assert_array_equal([array.longitude, array.latitude], mock.lonlat(SHAPE))


@pytest.mark.parametrize("write", [w for w in EVERY if w is not mock.aviris])
def test_flags_mask_by_default_and_are_counted(write, tmp_path, counts, cloud):
    path = write(tmp_path, counts, cloud)
    with pytest.warns(UserWarning, match=r"mask 6 pixels .* quality=False"):
        scene = read_scene(path)
    assert_array_equal(scene.mask, counts.any(axis=2) & ~cloud)
    assert_array_equal(read_scene(path, quality=False).mask, counts.any(axis=2))


def test_flags_by_name(tmp_path, counts, cloud):
    path = mock.enmap(tmp_path, counts, cloud)
    with pytest.warns(UserWarning, match=r"mask 1 pixels \(0.5%; water 1\)"):
        scene = read_scene(
            path, quality=["Water"], mask=np.arange(204).reshape(12, 17) != 20
        )
    assert scene.mask.sum() == 204 - 4 - 1 - 1
    with pytest.raises(
        ValueError, match=r"no quality flag 'fog'\. It has: cloud, water"
    ):
        read_scene(path, quality="fog")


def test_flags_that_cannot_be_applied_name_the_switch(tmp_path, counts, clear):
    path = mock.enmap(tmp_path, counts, ~clear)
    with pytest.raises(ValueError, match=r"mask every pixel .* quality=False"):
        read_scene(path)
    mock.write_tiff(next(path.glob("*CLOUD.TIF")), clear[1:].astype("u1"))
    with pytest.raises(ValueError, match=r"shape \(11, 17, 1\).* quality=False"):
        read_scene(path)


def test_a_band_that_is_flagged_all_over_goes_and_the_pixels_stay(
    tmp_path, counts, clear
):
    with pytest.warns(UserWarning, match=r"drop bands \[6, 9\]"):
        scene = read_scene(mock.prisma(tmp_path, counts, ~clear))
    assert_allclose(scene.cube, reflectance(counts)[..., [0, 1, 2, 3, 5, 6]], atol=1e-6)


def test_enmap_opens_by_any_of_its_paths(tmp_path, counts, clear):
    folder = mock.enmap(tmp_path, counts, clear)
    for file in folder.glob("*.TIF"):
        file.rename(file.with_name(f"{file.stem}_COG.tif".lower()))
    for path in tmp_path, *folder.glob("*.XML"), *folder.glob("*image_cog.tif"):
        assert_allclose(read_scene(path).cube, reflectance(counts), atol=1e-6)
    assert read_labels(next(folder.glob("*classes_cog.tif"))).max() == 3
    next(folder.glob("*.XML")).unlink()
    with pytest.warns(UserWarning, match="METADATA.XML is missing"):
        assert read_scene(folder).wavelengths is None


def test_a_scale_in_both_the_image_and_the_xml_applies_once(tmp_path, counts, clear):
    folder = mock.enmap(tmp_path, counts, clear)
    with rasterio.open(next(folder.glob("*IMAGE.TIF")), "r+") as dataset:
        dataset.scales = [1e-4] * 8
    assert_allclose(read_scene(folder).cube, reflectance(counts), atol=1e-6)


def test_enmap_mismatches(tmp_path, counts, clear):
    folder = mock.enmap(tmp_path, counts, clear)
    image = next(folder.glob("*IMAGE.TIF"))
    twin = shutil.copy(image, folder / "OTHER-SPECTRAL_IMAGE.TIF")
    with pytest.raises(ValueError, match="several products"):
        read_scene(folder)
    twin.unlink()
    mock.write_tiff(image, counts[..., :5])
    with pytest.raises(ValueError, match="describes 8 bands, but the image has 5"):
        read_scene(folder)


def test_neon_drops_its_water_vapour_windows(tmp_path, counts, clear):
    path = mock.neon(tmp_path, counts, clear)
    with h5py.File(path, "r+") as file:
        file["SJER/Reflectance"].attrs["Band_Window_1_Nanometers"] = [500, 700]
        file["SJER/Reflectance"].attrs["Band_Window_2_Nanometers"] = [1300, 1400]
    assert read_scene(path).band_indices.tolist() == [0, 3, 4, 5, 6]


def test_unrectified_aviris_reaches_the_map_through_its_table(tmp_path, counts, clear):
    path = mock.aviris(tmp_path, counts, clear)
    with h5py.File(path, "r+") as file:
        file["geolocation_lookup_table/line"] = [[0, 2, -3, -9999]]
        file["geolocation_lookup_table/sample"] = [[0, 5, -1, -9999]]
    written = read_scene(write_scene(tmp_path / "ortho.tif", read_scene(path)))
    assert written.transform == mock.TRANSFORM
    assert written.mask.tolist() == [[False, True, True, False]]
    assert_allclose(written.pixels(), counts[[1, 2], [4, 0]] / 1e4, atol=1e-6)


def test_emit_takes_flags_from_the_mask_file_beside_it(emit, cube):
    path = emit.rename(emit.with_name("EMIT_L2A_RFL_001_x.nc"))
    with h5py.File(path.with_name("EMIT_L2A_MASK_001_x.nc"), "w") as file:
        file["mask"] = np.dstack([np.ones((6, 9)), np.eye(6, 9), np.ones((6, 9))])
        file["sensor_band_parameters/mask_bands"] = [
            "AOD550",
            "Cloud flag",
            "Water flag",
        ]
    with pytest.warns(UserWarning, match="cloud 6"):
        assert not read_scene(path).mask.diagonal().any()


def test_a_flattened_emit_file(emit, tmp_path):
    with h5py.File(emit) as file, h5py.File(tmp_path / "flat.nc", "w") as flat:
        flat.attrs.update(file.attrs)
        file.copy("reflectance", flat)
        for group in "location", "sensor_band_parameters":
            for name, array in file[group].items():
                flat[name] = array[()]
    scene, whole = read_scene(tmp_path / "flat.nc"), read_scene(emit)
    assert scene.wavelengths.tolist() == [400, 600, 700, 800]
    assert_array_equal(scene.georeference.lookup, whole.georeference.lookup)


@pytest.mark.parametrize("name", ["map.tif", "map.img"])
def test_a_swaths_map_keeps_its_coordinates(tmp_path, counts, clear, gdal, name):
    scene = read_scene(mock.pace(tmp_path, counts, clear)).crop(
        slice(1, 11), slice(2, 17)
    )
    east, north = (degrees[1:11, 2:] for degrees in mock.lonlat(SHAPE))
    (tmp_path / "out").mkdir()
    write_map(tmp_path / "out" / name, north, like=scene)
    path = (tmp_path / "out").rename(tmp_path / "moved") / name
    array = read_scene(path).to_xarray()
    assert_array_equal(
        [array.longitude, array.latitude, array[0]], [east, north, north]
    )
    # GDAL puts each value, which is a latitude, at that latitude.
    grid, warped = rasterio.Affine(4e-4, 0, 13.002, 0, -3e-4, 51.9995), np.zeros((5, 9))
    with gdal(path) as dataset, warnings.catch_warnings():
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        band = rasterio.band(dataset, 1)
        reproject(band, warped, dst_crs="EPSG:4326", dst_transform=grid)
    expected = 51.9995 - 3e-4 * (np.indices((5, 9))[0] + 0.5)
    assert_allclose(warped, expected, atol=2.5e-4, rtol=0)
    write_map(path, north, overwrite=True)
    assert read_scene(path).crs is None
    assert not list(path.parent.glob("*lonlat*"))


def test_labels_reach_a_swath_from_the_ground(tmp_path, counts, clear):
    scene = read_scene(mock.prisma_swath(tmp_path, counts, clear))
    place, (east, north) = scene.georeference, mock.lonlat(SHAPE)
    cols, rows = place.to_cells(np.dstack([east, north])).astype(int).transpose(2, 0, 1)
    assert_array_equal(place.lookup[rows, cols].ravel(), np.arange(east.size))
    assert (place.lookup[[0, -1], [0, -1]] == -1).all()
    points = geopandas.points_from_xy(
        east[[3, 9], [14, 0]], north[[3, 9], [14, 0]], crs=4326
    )
    found = read_labels(
        geopandas.GeoDataFrame({"class": [1, 2]}, geometry=points), scene
    )
    assert np.argwhere(found).tolist() == [[3, 14], [9, 0]]
    labels = counts[..., 0] % 3 + 1
    path = write_map(tmp_path / "labels.tif", labels, like=scene)
    assert_array_equal(read_labels(path, scene), labels * scene.mask)
    with pytest.raises(ValueError, match="no transform"):
        Scene.mosaic([scene, scene])


@pytest.mark.parametrize("write", EVERY)
@pytest.mark.parametrize("fraction", [0.05, 0.9])
def test_a_truncated_product_is_refused(write, tmp_path, counts, clear, fraction):
    path = write(tmp_path, counts, clear)
    file = next(path.glob("*IMAGE.TIF")) if path.is_dir() else path
    file.write_bytes(file.read_bytes()[: int(fraction * file.stat().st_size)])
    with pytest.raises(ValueError, match="truncated"):
        read_scene(path)


@pytest.mark.parametrize("write", [mock.neon, mock.tanager, mock.pace, mock.aviris])
def test_a_product_that_claims_a_terabyte(write, tmp_path, counts, clear):
    path = write(tmp_path, counts, clear, chunks=True, maxshape=(None,) * 3)
    with h5py.File(path, "r+") as file:
        nodes = []
        file.visititems(lambda _, node: nodes.append(node))
        for node in nodes:
            if getattr(node, "chunks", None):
                node.resize((9000,) * 3)
    with pytest.raises(ValueError, match="but describes"):
        read_scene(path)


def test_the_real_neon_tile(data_home):
    path = data_home / "instruments/neon/ex.h5"
    scene = read_scene(path)
    with h5py.File(path) as file:
        assert_allclose(scene.cube, file["SJER/Reflectance/Reflectance_Data"][()] / 1e4)
    assert (scene.crs, scene.transform[:6]) == (
        "EPSG:32611",
        (1, 0, 257e3, 0, -1, 4112e3),
    )
    assert round(scene.wavelengths[0]) == 384


def test_the_real_enmap_metadata(data_home, tmp_path):
    source = data_home / "instruments/enmap/enmap_L2A_gtif_qualification.zip"
    with pytest.raises(ValueError, match=r"qualification.zip.*IMAGE.TIF.* damaged"):
        read_scene(source)
    with zipfile.ZipFile(source) as archive:
        (xml,) = (
            archive.extract(n, tmp_path) for n in archive.namelist() if ".XML" in n
        )
    image = np.random.default_rng(0).integers(1, 9000, (4, 5, 218), "int16")
    image[0, 0] = 0
    mock.write_tiff(xml.replace("METADATA.XML", "SPECTRAL_IMAGE.TIF"), image)
    scene = read_scene(xml)
    listed = ElementTree.parse(xml).findall(
        ".//bandCharacterisation/*/wavelengthCenterOfBand"
    )
    assert_allclose(
        scene.wavelengths, np.array([x.text for x in listed], float)[scene.band_indices]
    )
    assert_allclose(scene.cube, reflectance(image)[..., scene.band_indices], atol=1e-6)
    assert scene.shape[2] == 218


def test_the_real_emit_mask(data_home, tmp_path):
    mask = shutil.copy(next((data_home / "instruments/emit").glob("*MASK*")), tmp_path)
    path = shutil.copyfile(mask, mask.replace("MASK", "RFL"))
    with h5py.File(path, "r+") as file:
        water = file["mask"][..., 2] == 1
        flagged = (file["mask"][..., 7] == 1) | water
        file["reflectance"] = np.random.default_rng(0).random((200, 200, 3), "f4")
    with pytest.warns(UserWarning, match=f"mask {flagged.sum():,} pixels"):
        scene = read_scene(path, quality=["aggregate", "water"])
    assert_array_equal(scene.mask, ~flagged)
    assert scene.georeference.lookup.shape == (318, 354)


@pytest.mark.parametrize("write", [mock.enmap, mock.prisma, mock.neon, mock.aviris])
@pytest.mark.filterwarnings("ignore:The quality flags")
def test_a_product_of_many_tiles(write, tmp_path, counts, cloud, monkeypatch):
    path = write(tmp_path, counts, cloud)
    whole = read_scene(path)
    monkeypatch.setattr("skhsi.scene._stored.TILE_BYTES", 2**10)
    monkeypatch.setattr("skhsi.scene._stored.GLANCE_BYTES", 2**7)
    monkeypatch.setattr("skhsi.scene._stored.MAX_FILE_TILE_BYTES", 0)
    monkeypatch.setattr("skhsi.io._images.hdf5.LEAST_MAPPED_BYTES", 0)
    scene, window = read_scene(path), (slice(0, 5), slice(2, 8))
    crop = pickle.loads(pickle.dumps(scene.crop(*window)))
    assert_array_equal(crop.cube, whole.cube[window])
    assert_array_equal(
        crop.select_bands([1]).crop(slice(2, 5)).pixels(),
        whole.select_bands([1]).crop(slice(2, 5), window[1]).pixels(),
    )
    assert_array_equal(scene.cube, whole.cube)
    assert_array_equal(scene.mask, whole.mask)


def classify_command(path, shape, folder):
    np.save(folder / "labels.npy", 1 + (np.indices(shape)[1] >= shape[1] // 2))
    labels = ["--labels", str(folder / "labels.npy"), "--folds", "0"]
    assert main(["classify", str(path), "-o", str(folder / "out"), *labels]) == 0
    return (folder / "out" / "report.txt").read_text(encoding="utf-8")


@pytest.mark.parametrize("write", mock.SWATHS)
def test_a_swath_is_classified_and_its_areas_are_pixels(write, tmp_path, counts, clear):
    path = write(tmp_path, counts, clear)
    assert "Pixels  Share" in classify_command(path, SHAPE[:2], tmp_path)


def test_emit_is_classified_and_its_areas_are_those_of_its_grid(emit, cube, tmp_path):
    assert "Hectares  Share" in classify_command(emit, cube.shape[:2], tmp_path)
