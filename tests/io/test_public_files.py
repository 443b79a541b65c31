"""Files from many sensors and programs, against GDAL."""

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skhsi import Scene
from skhsi.io import read_labels, read_scene, write_map


def images(folder):
    paths = [*folder.glob("formats/envi_*/*"), *folder.glob("formats/geotiff/*")]
    return sorted(path for path in paths if path.suffix not in (".hdr", ".csv"))


def test_every_image_agrees_with_gdal(data_home, gdal, tmp_path):
    assert len(images(data_home)) == 27
    refused = []
    for path in images(data_home):
        with gdal(path) as dataset:
            raw = dataset.read(masked=True).transpose(1, 2, 0)
            crs, transform = dataset.crs, dataset.transform
        try:
            scene = read_scene(path, nodata=np.nan)
        except ValueError as error:
            refused.append((str(error), raw))
            continue
        raw = raw[..., scene.band_indices]
        assert_array_equal(scene.pixels(), raw.data[scene.mask], path.name)
        assert not (~scene.mask & ~np.ma.getmaskarray(raw).any(axis=2)).any()
        if transform.is_identity:
            assert scene.transform is None
            continue
        assert (scene.crs, scene.transform) == (crs, transform), path.name
        for name in ("map.tif", "map.img"):
            out = write_map(tmp_path / name, scene.cube, like=scene, overwrite=True)
            with gdal(out) as dataset:
                assert dataset.transform.almost_equals(transform, 1e-7), path.name
                assert dataset.crs.to_dict() == crs.to_dict(), path.name
    for message, raw in refused:
        assert "no valid pixel" in message
        assert np.ma.getmaskarray(raw).any(axis=2).all()


@pytest.mark.parametrize(
    ("name", "wavelengths"),
    [
        ("envi_qps/envi_wl_fwhm.bsq", [500]),
        ("envi_qps/envi_wl_implicit_nm.bsq", [400, 500]),
        ("envi_qps/envi_wl_implicit_um.bsq", [400, 500]),
        ("geotiff/enmapbox_envidomain_bandlevel.tif", [500]),
        ("geotiff/enmapbox_envidomain_dslevel.tif", [500]),
        ("geotiff/gdal_wl_fwhm.tif", [400, 500]),
    ],
)
def test_wavelengths(data_home, name, wavelengths):
    assert_allclose(read_scene(data_home / "formats" / name).wavelengths, wavelengths)


@pytest.mark.filterwarnings("ignore:.*Check the header")
def test_headers_without_data(data_home, tmp_path):
    spectral = pytest.importorskip("spectral")
    for header in (data_home / "formats/envi_headers_only").iterdir():
        with pytest.raises(FileNotFoundError, match="Tried"):
            read_scene(header)
        if "arcgis" in header.name:
            continue
        fields = spectral.envi.read_envi_header(header)
        shape = [int(fields[key]) for key in ("lines", "samples", "bands")]
        (tmp_path / "x.hdr").write_bytes(header.read_bytes() + b"\nlines = 1\n")
        size = int(fields["header offset"]) + 4 * shape[1] * shape[2]
        (tmp_path / "x.img").write_bytes(bytes(range(1, 62)) * (size // 61 + 1))
        scene = read_scene(tmp_path / "x.img")
        centres = np.array(fields["wavelength"], float)[scene.band_indices]
        assert_allclose(scene.wavelengths, centres * (1000 if centres[0] < 9 else 1))


def test_emit_layout(data_home, gdal, tmp_path):
    (path,) = (data_home / "formats/netcdf_emit").iterdir()
    with h5py.File(path) as file:
        first_band = file["reflectance"][..., 0]
    scene = read_scene(path)
    assert_array_equal(scene.cube, first_band[..., None])
    with gdal(write_map(tmp_path / "map.tif", scene.cube, like=scene)) as dataset:
        assert_array_equal(dataset.read(1)[1:, 1:], first_band[::-1])


def test_class_names_and_colours(data_home):
    (path,) = (data_home / "formats/envi_classification").glob("*mining_cut.hdr")
    labels = read_labels(path)
    assert labels.class_names[1] == "Schwertmannite BZ93-1 s06av95a=b"
    assert labels.colors == {1: (255, 0, 0), 2: (0, 255, 0), 3: (0, 0, 255)}


def test_the_flat_benchmarks(data_home):
    assert read_scene(data_home / "samson/samson_1.mat").shape == (95, 95, 156)
    path = data_home / "jasper_ridge/jasperRidge2_R198.mat"
    assert read_scene(path).shape == (100, 100, 198)


@pytest.mark.filterwarnings("ignore:1 pixels are 0 in every band")
def test_the_potsdam_tiles_make_a_scene_with_holes(data_home, gdal):
    paths = sorted((data_home / "enmap_potsdam/images").iterdir())
    label_paths = [path.parent.with_name("labels") / path.name for path in paths]
    scene = Scene.mosaic(read_scene(path) for path in paths)
    labels = read_labels(label_paths, scene)
    assert scene.shape == (160, 96, 218)
    assert scene.mask.sum() == 10 * 32 * 32 - 2  # Two pixels are 0 in every band.
    with gdal(paths[3]) as image, gdal(label_paths[3]) as truth:
        tile = scene.crop(bounds=image.bounds)
        assert tile.transform == image.transform
        expected = image.read()[scene.band_indices].transpose(1, 2, 0) / 10_000
        assert_allclose(np.nan_to_num(tile.cube), expected, rtol=2e-7)
        assert_array_equal(read_labels(label_paths, tile), truth.read(1))
    assert set(scene.labelled(labels)[1]) == {1, 2, 3, 4, 5, 6}
