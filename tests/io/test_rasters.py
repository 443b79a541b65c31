"""Pages, sidecars and band files, and the formats that only GDAL reads."""

import socket

import numpy as np
import pytest
import rasterio.shutil
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from rasterio.enums import ColorInterp

from skhsi import Scene
from skhsi.io import read_scene, write_map

WAVELENGTHS = [400, 500, 600, 700, 800]
HEADER = """ENVI
samples = 9
lines = 6
bands = 5
wavelength = {400, 500, 600, 700, 800}
data gain values = {2, 2, 2, 2, 2}
bbl = {1, 0, 1, 1, 1}
data ignore value = 7
"""


def save_pages(path, pages):
    first, *others = (Image.fromarray(page.astype("u2")) for page in pages)
    first.save(path, save_all=True, append_images=others)
    return path


def test_a_page_for_each_band(tmp_path, cube):
    path = save_pages(tmp_path / "a.tif", cube.transpose(2, 0, 1))
    assert_array_equal(read_scene(path).cube, cube)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(ValueError, match="truncated"):
        read_scene(path)
    save_pages(path, [cube[:2, :2, 0], *cube.transpose(2, 0, 1)])
    with pytest.warns(UserWarning, match="1 of the 6 pages"):
        assert_array_equal(read_scene(path).cube, cube)


@pytest.mark.parametrize("axis", [1, 2])
def test_a_page_for_each_row(tmp_path, cube, axis):
    path = save_pages(tmp_path / "a.tif", np.moveaxis(cube, 2, axis))
    assert_array_equal(read_scene(path, band_axis=axis).cube, cube)


def test_overviews_are_not_pages(geotiff, cube):
    path = geotiff(cube, edit=lambda dataset: dataset.build_overviews([2]))
    assert_array_equal(read_scene(path).cube, cube)


@pytest.mark.parametrize(
    ("data", "header"), [("a.tif", "a.tif.hdr"), ("a.tif", "a.hdr"), ("a.dat", "a.hdr")]
)
def test_a_tiff_with_an_envi_header(geotiff, cube, utm, tmp_path, data, header):
    geotiff(cube, data, compress="lzw", nodata=8, **utm)
    (tmp_path / header).write_text(HEADER)
    kept = cube[..., [0, 2, 3, 4]]
    for name in data, header:
        scene = read_scene(tmp_path / name)
        assert_array_equal(scene.mask, ~np.isin(kept, (7, 8)).any(axis=2))
        assert_array_equal(scene.pixels(), 2 * kept[scene.mask])
        assert scene.wavelengths.tolist() == [400, 600, 700, 800]
        assert scene.transform == utm["transform"]


def test_another_images_header_is_not_applied(geotiff, envi, cube):
    envi(cube, "reflectance scale factor = 100")
    assert_array_equal(read_scene(geotiff(cube)).cube, cube)
    path = geotiff(cube[..., :2], "b.tif")
    path.with_suffix(".hdr").write_text(HEADER)
    with pytest.warns(UserWarning, match="b.hdr is left out"):
        assert_array_equal(read_scene(path).cube, cube[..., :2])


def test_replacing_a_tiff_removes_its_header(geotiff, cube, tmp_path):
    (tmp_path / "scene.tif.hdr").write_text(HEADER)
    assert_array_equal(
        read_scene(write_map(geotiff(cube), cube, overwrite=True)).cube, cube
    )


def test_a_preview_beside_a_header_is_a_picture(envi, cube, tmp_path):
    envi(cube, name="scene.raw")
    Image.fromarray(cube[..., :3].astype("u1")).save(tmp_path / "scene.png")
    assert_array_equal(
        read_scene(tmp_path / "scene.png").cube, cube[..., :3].astype("u1")
    )
    assert_array_equal(read_scene(tmp_path / "scene.hdr").cube, cube)


@pytest.fixture
def band_files(geotiff, cube, utm):
    numbers = [1, 2, 9, 10, 11]
    return [geotiff(cube[..., i], f"B{n}.tif", **utm) for i, n in enumerate(numbers)]


def test_one_file_for_each_band(band_files, cube, utm, tmp_path):
    for given in sorted(band_files), str(tmp_path / "B*.tif"), tmp_path:
        scene = read_scene(given)
        assert_array_equal(scene.cube, cube)
        assert scene.band_names.tolist() == ["B1", "B2", "B9", "B10", "B11"]
        assert scene.transform == utm["transform"]
    with pytest.raises(ValueError, match="read_scene"):
        Scene.mosaic(map(read_scene, band_files))
    with pytest.raises(ValueError, match="natural order"):
        read_scene(band_files[::-1], wavelengths=WAVELENGTHS)


def test_band_files_with_no_numbers_keep_the_list_s_order(geotiff, cube):
    names = ["s2_green.tif", "s2_red.tif", "s2_nir.tif"]
    paths = [geotiff(cube[..., band], name) for band, name in enumerate(names)]
    scene = read_scene(paths, wavelengths=[560, 660, 860])
    assert_array_equal(scene.cube, cube[..., :3])


def test_band_files_keep_their_own_fill_scale_and_wavelength(geotiff, cube):
    def edit(dataset):
        dataset.scales = [0.5]

    paths = [
        geotiff(cube[..., 0], "450.5nm.tif", nodata=cube[0, 0, 0], edit=edit),
        geotiff(cube[..., 1].astype("f4"), "450.25nm.tif", nodata=cube[1, 0, 0]),
    ]
    scene = read_scene(paths)
    assert scene.wavelengths.tolist() == [450.25, 450.5]
    assert np.argwhere(~scene.mask).tolist() == [[0, 0]]
    assert_array_equal(scene.cube[1:], cube[1:, :, 1::-1] * [1, 0.5])


def test_a_list_of_tiles_is_a_mosaic(geotiff, cube, utm):
    right = utm | {"transform": rasterio.Affine(30, 0, 364095 + 120, 0, -30, 5809965)}
    paths = [
        geotiff(cube[:, :4], "a.tif", **utm),
        geotiff(cube[:, 4:], "b.tif", **right),
    ]
    assert_array_equal(read_scene(paths).cube, cube)


@pytest.mark.parametrize("n_bands", [5, 100])
def test_an_alpha_band_after_many(geotiff, n_bands):
    values = np.random.default_rng(0).integers(1, 999, (6, 9, n_bands + 1), "uint16")
    values[..., -1] = 255 * (1 - np.eye(6, 9))

    kinds = [ColorInterp.undefined] * n_bands + [ColorInterp.alpha]

    def edit(dataset):
        for band in range(n_bands):
            dataset.update_tags(band + 1, wavelength=400 + band)

    scene = read_scene(geotiff(values, edit=edit, kinds=kinds))
    assert_array_equal(scene.pixels(), values[values[..., -1] > 0, :-1])
    assert_array_equal(scene.wavelengths, 400 + np.arange(n_bands))


def write_sidecar(path, *bands):
    parts = [
        f'<PAMRasterBand band="{i + 1}">{x}</PAMRasterBand>'
        for i, x in enumerate(bands)
    ]
    path.with_name(f"{path.name}.aux.xml").write_text(
        f"<PAMDataset>{''.join(parts)}</PAMDataset>"
    )


@pytest.mark.parametrize("writer", ["envi", "geotiff"])
def test_gdals_sidecar_with_a_fill_for_each_band(request, cube, writer):
    path = request.getfixturevalue(writer)(cube[..., :2])
    cube[3, 3, 1] = cube[0, 0, 0]
    write_sidecar(
        path,
        *(
            f"<NoDataValue>{cube[band, 0, band]}</NoDataValue><Scale>0.5</Scale>"
            f'<Metadata><MDI key="wavelength">{400 + band}</MDI></Metadata>'
            for band in range(2)
        ),
    )
    scene = read_scene(path)
    assert np.argwhere(~scene.mask).tolist() == [[0, 0], [1, 0]]
    assert_array_equal(scene.cube[4:], cube[4:, :, :2] / 2)
    assert scene.wavelengths.tolist() == [400, 401]


def test_an_alpha_band_in_envi(envi, cube):
    cube[..., 2] = 255 * (1 - np.eye(6, 9))
    path = envi(cube[..., :3])
    write_sidecar(path, "", "", "<ColorInterp>Alpha</ColorInterp>")
    assert_array_equal(read_scene(path).pixels(), cube[cube[..., 2] > 0, :2])


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["450,5 nm", "600,25 nm"], [450.5, 600.25]),
        (["4.505e+02 Nanometers", "1.2e+03 Nanometers"], [450.5, 1200]),
        (["B1 950 nm", "B2 1,050.5 nm"], [950, 1050.5]),
        (["B1 (0,450 µm)", "B2 (1,050 µm)"], [450, 1050]),
        (["450 nm", "NDVI"], None),
    ],
)
def test_wavelengths_in_band_names(geotiff, cube, names, expected):
    def edit(dataset):
        dataset.descriptions = names

    found = read_scene(geotiff(cube[..., :2], edit=edit)).wavelengths
    assert found == (expected and pytest.approx(expected))


def test_widths_in_gdals_own_tag(geotiff, cube):
    def edit(dataset):
        for band in dataset.indexes:
            dataset.update_tags(band, wavelength=400.25 + band, wavelength_units="nm")
            dataset.update_tags(band, "IMAGERY", FWHM_UM=0.006)

    scene = read_scene(geotiff(cube[..., :2], edit=edit))
    assert_allclose([scene.wavelengths, scene.fwhm], [[401.25, 402.25], [6, 6]])


def test_esris_header(tmp_path, cube):
    path = tmp_path / "scan.bil"
    cube.astype(">u2").transpose(0, 2, 1).tofile(path)
    keys = (
        "BYTEORDER M\nLAYOUT BIL\nNROWS 6\nNCOLS 9\nNBANDS 5\nNBITS 16\nWAVELENGTHS\n"
    )
    path.with_suffix(".hdr").write_text(
        keys + "400\n500\n600\n700\n800\nWAVELENGTHS_END"
    )
    for given in path, path.with_suffix(".hdr"):
        assert_array_equal(read_scene(given).cube, cube)
        assert read_scene(given).wavelengths.tolist() == WAVELENGTHS
    path.write_bytes(path.read_bytes()[:-10])
    with pytest.raises(ValueError, match="truncated"):
        read_scene(path)


@pytest.mark.parametrize(
    ("driver", "name", "options"),
    [
        ("VRT", "a.vrt", {}),
        ("JP2OpenJPEG", "a.jp2", {"reversible": True, "quality": 100}),
        ("PNG", "a.png", {}),
        ("HFA", "a.img", {}),
        ("PCIDSK", "a.pix", {}),
        ("ISIS3", "a.cub", {}),
    ],
)
def test_whatever_gdal_opens(geotiff, tmp_path, driver, name, options):
    values = np.random.default_rng(0).integers(1, 999, (90, 70, 3), "uint16")
    path = tmp_path / name
    rasterio.shutil.copy(geotiff(values), path, driver=driver, **options)
    assert_array_equal(read_scene(path).cube, values)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 4])
    with pytest.raises(ValueError, match="truncated"):
        read_scene(path)


def vrt(source, size=6):
    return (
        f'<VRTDataset rasterXSize="{size}" rasterYSize="{size}"><VRTRasterBand '
        'dataType="Int16" band="1"><SimpleSource><SourceFilename relativeToVRT="1">'
        f"{source}</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>"
    )


def test_a_vrt_answers_for_its_sources(envi, cube, tmp_path):
    source, path = envi(cube), tmp_path / "a.vrt"
    path.write_text(vrt(source.name))
    assert source in read_scene(path).files
    path.write_text(vrt(source.name, 10**6))
    with pytest.raises(ValueError, match="A scene has 1 to"):
        read_scene(path)
    source.write_bytes(source.read_bytes()[:50])
    with pytest.raises(ValueError, match="truncated"):
        read_scene(path)


@pytest.fixture
def listener():
    """The address of a socket of the test's own, which nothing may connect to."""
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        rasterio.Env(GDAL_HTTP_TIMEOUT=1),
    ):
        yield f"http://127.0.0.1:{server.getsockname()[1]}/a.tif"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_no_file_makes_gdal_fetch(listener, geotiff, cube, tmp_path):
    service = (
        f"<GDAL_WMTS><GetCapabilitiesUrl>{listener}</GetCapabilitiesUrl></GDAL_WMTS>"
    )
    files = {
        "curl.vrt": vrt(f"/vsicurl/{listener}"),
        "http.vrt": vrt(listener),
        "nested.vrt": vrt("curl.vrt"),
        "service.xml": service,
        "service.vrt": vrt("service.xml"),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
        with pytest.raises(
            ValueError, match=r"not a local file|unknown format|service"
        ):
            read_scene(tmp_path / name)
    path = geotiff(cube)
    (tmp_path / "scene.tif.msk").write_text(service)
    with pytest.raises(ValueError, match=r"scene\.tif\.msk"):
        read_scene(path)
    path = geotiff(
        cube, "b.tif", lambda d: d.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=listener)
    )
    with pytest.raises(ValueError, match="OVERVIEW_FILE"):
        read_scene(path)
    with pytest.raises(ValueError, match="not the address"):
        Scene(cube, crs=listener, transform=(1, 0, 5, 0, -1, 5))


def test_an_unknown_format_is_named_as_such(tmp_path, envi, cube):
    envi(cube).with_suffix(".log").write_bytes(bytes(range(256)) * 9)
    with pytest.raises(ValueError, match="unknown format"):
        read_scene(tmp_path / "scene.log")
    (tmp_path / "a.xyz").write_bytes(bytes(range(256)))
    with pytest.raises(ValueError, match=r"unknown format.* PRISMA.* TIFF.* ENVI"):
        read_scene(tmp_path / "a.xyz")
