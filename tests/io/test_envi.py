import gzip
import pickle

import numpy as np
import pytest
import rasterio
from numpy.testing import assert_allclose, assert_array_equal

from skhsi.io import read_scene

WAVELENGTHS = [400, 500, 600, 700, 800]
UTM = "map info = {UTM, 1, 1, 1000, 2000, 30, 30, 33, North, WGS-84%s}"


def edit_header(path, change):
    header = path.with_suffix(".hdr")
    header.write_bytes(change(header.read_bytes()))


@pytest.mark.parametrize("interleave", ["bsq", "Bil", "BIP"])
@pytest.mark.parametrize(
    ("stored", "read"),
    [("<i2", "f4"), (">u2", "f4"), (">f4", "f4"), ("<i4", "f8"), (">f8", "f8")],
)
def test_layouts_and_types(envi, cube, interleave, stored, read):
    scene = read_scene(envi(cube.astype(stored), interleave=interleave, offset=7))
    assert scene.dtype == read
    assert_array_equal(scene.cube, cube)
    for rows in (slice(None), slice(4, 40), [50, 0, 7], [3, 5, 4, 4], [20]):
        assert_array_equal(scene.pixels()[rows], cube.reshape(-1, 5)[rows])


@pytest.mark.parametrize(
    ("data", "header"),
    [
        ("x.img", "x.hdr"),
        ("x.img", "x.img.hdr"),
        ("x", "x.hdr"),
        ("x.v1.2", "x.v1.2.hdr"),
        ("x.BSQ", "x.HDR"),
        ("x.hyspex", "x.hdr"),
        ("x[1].cue", "x[1].hdr"),
    ],
)
def test_either_path_opens_the_scene(envi, cube, tmp_path, data, header):
    envi(cube, name=data, header=header)
    for name in (data, header, header[:-4]):
        assert_array_equal(read_scene(str(tmp_path / name)).cube, cube)


def test_a_missing_partner_lists_what_was_tried(envi, cube):
    path = envi(cube)
    path.rename(path.with_name("other.img"))
    with pytest.raises(FileNotFoundError, match=r"scene, scene\.img, scene\.dat"):
        read_scene(path.with_suffix(".hdr"))
    with pytest.raises(FileNotFoundError, match=r"other\.img\.hdr, other\.hdr"):
        read_scene(path.with_name("other.img"))
    with pytest.raises(FileNotFoundError, match="does not exist"):
        read_scene(path)


def test_a_header_with_two_data_files_is_ambiguous(envi, cube, tmp_path):
    envi(cube)
    envi(cube, name="scene.dat")
    with pytest.raises(ValueError, match=r"scene\.img or scene\.dat"):
        read_scene(tmp_path / "scene.hdr")
    envi(cube[:2], name="scene.dat", header="scene.dat.hdr")
    assert read_scene(tmp_path / "scene.hdr").shape == cube.shape


HABITS = {
    "upper case": bytes.upper,
    "CRLF": lambda text: text.replace(b"\n", b"\r\n"),
    "CR": lambda text: text.replace(b"\n", b"\r"),
    "BOM": lambda text: b"\xef\xbb\xbf" + text,
    "comment lines": lambda text: text.replace(b"\n", b"\n; lines = {1\n"),
    "trailing comments": lambda text: text.replace(b"= 9", b"= 9 ; columns"),
    "blank values": lambda text: text + b"fwhm =\nbbl = { }\ndata ignore value = \n",
    "equals in values": lambda text: text + b"description = {\nbands = 1\n a=b}\n",
    "no byte order": lambda text: text.replace(b"byte order = 0\n", b""),
    "Latin-1": lambda text: text.replace(b"= um", b"= \xb5m"),
    "UTF-8": lambda text: text.replace(b"= um", "= µm".encode()),
    "long line": lambda text: text.replace(b"ENVI", b"ENVI\nnote = " + b"x" * 12_000),
    "brace on the next line": lambda text: text.replace(b"= {", b"=\n{"),
    "trailing comma": lambda text: text.replace(b"0.8}", b"0.8,\n}"),
    "tabs": lambda text: text.replace(b" = ", b"\t=\t"),
}


@pytest.mark.parametrize("habit", HABITS)
def test_headers_as_programs_write_them(envi, cube, habit):
    lines = ("wavelength = {0.4, 0.5,\n0.6, 0.7, 0.8}", "wavelength units = um")
    path = envi(cube, *lines, UTM % ", rotation=30", interleave="bil")
    clean = read_scene(path)
    edit_header(path, HABITS[habit])
    scene = read_scene(path)
    assert_array_equal(scene.cube, cube)
    assert_allclose(scene.wavelengths, WAVELENGTHS)
    assert (scene.crs, scene.transform) == ("EPSG:32633", clean.transform)
    assert scene.transform.b == pytest.approx(15)


def test_a_name_that_is_not_utf_8_shows_it(envi, cube):
    path = envi(cube[..., :2])
    edit_header(path, lambda text: text + b"band names = {gr\xfcn, \xc2\xb5m}")
    assert read_scene(path).band_names.tolist() == ["gr\ufffdn", "µm"]


@pytest.mark.parametrize(
    ("values", "unit", "expected"),
    [
        ("400, 900", "Nanometer", [400, 900]),
        ("400, 900", "nm", [400, 900]),
        ("0.4, 2.5", "Micrometers", [400, 2500]),
        ("8, 12", "um", [8000, 12000]),
        ("0.4, 0.9", "", [400, 900]),
        ("400, 900", "Unknown", [400, 900]),
        ("0.4, 0.9", "Nanometers", [400, 900]),
        ("900, 400", "", [900, 400]),
        ("900, 900", "", [900, 900]),
        ("25000, 10000", "Wavenumber", [400, 1000]),
        ("4000, 2500", "cm⁻¹", [2500, 4000]),
        ("400, 900", "Raman shift (cm-1)", None),
        ("1, 2", "", None),
        ("0, 1", "", None),
        ("30, 90", "", None),
        ("400, 900", "Index", None),
    ],
)
def test_wavelength_units(envi, cube, values, unit, expected):
    lines = (f"wavelength = {{{values}}}", f"wavelength units = {unit}")
    wavelengths = read_scene(envi(cube[..., :2], *lines)).wavelengths
    assert wavelengths == (None if expected is None else pytest.approx(expected))


@pytest.mark.parametrize("widths", ["0.01, 0.02", "10, 20"])
def test_widths_come_in_nm(envi, cube, widths):
    path = envi(cube[..., :2], "wavelength = {0.4, 0.5}", f"fwhm = {{{widths}}}")
    assert_allclose(read_scene(path).fwhm, [10, 20])


@pytest.mark.parametrize(
    ("name", "line"), [("scene.img", "file compression = 1"), ("scene.img.gz", "")]
)
def test_gzip(envi, cube, name, line):
    path = envi(cube, line, name=name, header="scene.hdr", offset=3)
    packed = gzip.compress(path.read_bytes())
    short = gzip.compress(path.read_bytes()[:100])
    path.write_bytes(packed)
    scene = read_scene(path.with_name("scene.hdr"))
    assert_array_equal(pickle.loads(pickle.dumps(scene)).cube, cube)
    for damaged in (packed[:-20], short, packed[:-8] + bytes(8)):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="truncated"):
            read_scene(path)


def test_a_short_file_is_refused_with_both_sizes(envi, cube):
    path = envi(cube)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(ValueError, match=r"500 bytes, but its header describes 540 "):
        read_scene(path)


@pytest.mark.parametrize("packed", [False, True])
def test_a_header_that_claims_a_terabyte(envi, cube, packed):
    path = envi(cube, "lines = 1000000", "samples = 100000", "file compression = 1")
    if packed:
        path.write_bytes(gzip.compress(path.read_bytes()))
    with pytest.raises(ValueError, match="describes 1,000,000,000,000"):
        read_scene(path)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("lines = 0", "'lines' must be"),
        ("lines = -6", "'lines' must be"),
        ("lines = 2.5", "'lines' must be"),
        ("lines = nan", "'lines' must be"),
        ("lines = six", "in 'lines'"),
        ("samples =", "does not give 'samples'"),
        ("data type = 6", "'data type' 6"),
        ("interleave = ", "'interleave' must"),
        ("byte order = 2", "'byte order' must"),
        ("major frame offsets = {0, 8}", "not supported"),
        ("wavelength = {400, 500}", "holds 2 values, not 5"),
        ("wavelength = {400,5, 500,5, 600,5, 700,5, 800,5}", "holds 10 values"),
        ("description = {open", "never closed"),
        ("bbl = {0, 0, 0, 0, 0}", "no band left"),
        ("reflectance scale factor = nan", "not a usable scale"),
        ("reflectance scale factor = 1e-320", "not a usable scale"),
        ("data gain values = {1, 1, 1e40, 1, 1}", "not a usable scale"),
        ("map info = {UTM, 1, 1, east, 2000, 30, 30}", "'map info' does not"),
        ("map info = {UTM, 1, 1, 1000, 2000, 0, 0}", "'map info' does not"),
        ("file type = ENVI Spectral Library", "read_library"),
    ],
)
def test_bad_headers_name_the_cause(envi, cube, line, message):
    with pytest.raises(ValueError, match=message):
        read_scene(envi(cube, line))


def test_an_axis_with_no_unit_that_may_be_wavenumbers(envi, cube):
    with pytest.warns(UserWarning, match="may be nm or cm-1"):
        scene = read_scene(envi(cube[..., :2], "wavelength = {900, 3900}"))
    assert scene.wavelengths is None


def test_bad_bands_under_other_keys_and_without_wavelengths(envi, cube):
    lines = ["wavelengths = {0, 0.5, 0.6, 0.7, 0.8}", "fwhm = {0, 5, 6, 7, 8}"]
    scene = read_scene(envi(cube, *lines, "good_wavelengths = {0.0, 1.0, 1.0, 0, 1}"))
    assert_allclose([scene.wavelengths, scene.fwhm], [[500, 600, 800], [5, 6, 8]])
    with pytest.warns(UserWarning, match=r"bands \[0\] no wavelength"):
        assert_allclose(read_scene(envi(cube, *lines)).wavelengths, WAVELENGTHS[1:])


@pytest.mark.parametrize(
    ("ending", "epsg"),
    [
        ("55, H, WGS-84, units  meters, rotation  0.000", 32755),
        ("33, u, WGS84", 32633),
        ("33, S, WGS-84", 32733),
        ("33, south, WGS-84", 32733),
        ("11, North, North America 1983", 26911),
    ],
)
def test_utm_zones(envi, cube, ending, epsg):
    line = f"map info = {{UTM, 1, 1, 441371, 5855941, 1, 1, {ending}}}"
    assert read_scene(envi(cube, line)).crs.to_epsg() == epsg


@pytest.mark.parametrize(
    ("info", "reason"),
    [
        ("UTM, 1, 1, 4e5, 3.9e6, 1, 1, 54, North, Tokyo", "does not know, 'Tokyo'"),
        ("Geographic Lat/Lon, 1, 1, 4e5, 35, 1, 1, Tokyo", "does not know, 'Tokyo'"),
        ("UTM, 1, 1, 4e5, 3.9e6, 1, 1, 54, North, units=Meters", "names no datum"),
        ("UTM, 1, 1, 4e5, 3.9e6, 1, 1, 54, S, WGS-84", "hemisphere as 'S'"),
        ("Krovak, 1, 1, 4e5, 3.9e6, 1, 1, S-JTSK", "projection 'Krovak'"),
    ],
)
def test_a_crs_in_doubt_is_none_with_the_reason(envi, cube, info, reason):
    with pytest.warns(UserWarning, match=reason):
        scene = read_scene(envi(cube, f"map info = {{{info}}}"))
    assert (scene.crs, scene.transform.c) == (None, 4e5)
    wkt = f"coordinate system string = {{{rasterio.CRS.from_epsg(3095).to_wkt()}}}"
    assert read_scene(envi(cube, f"map info = {{{info}}}", wkt)).crs.to_epsg() == 3095


def test_an_arbitrary_grid_has_no_crs(envi, cube):
    scene = read_scene(envi(cube, "map info = {Arbitrary, 1, 1, 10, 20, 2, 2, 0}"))
    assert scene.crs is None
    assert tuple(scene.transform)[:6] == (2, 0, 10, 0, -2, 20)


def test_a_file_that_changes_is_not_read(envi, cube):
    path = envi(cube)
    scene = read_scene(path)
    loaded = scene.load()
    path.write_bytes(b"")
    with pytest.raises(OSError, match="has changed since it was opened"):
        np.asarray(scene.pixels())
    assert_array_equal(loaded.cube, cube)


def test_a_file_that_is_far_longer_than_its_header_says(envi, cube):
    path = envi(cube)
    path.write_bytes(path.read_bytes() + b"trailer")
    assert np.array_equal(read_scene(path).cube, cube)
    path.write_bytes(cube.astype("f4").tobytes())
    with pytest.warns(UserWarning, match="1,080 bytes, but its header describes 540"):
        read_scene(path)
