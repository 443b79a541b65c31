"""Whatever is in a file, it is read or refused with a message that names it."""

import json
import re

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from skhsi import Scene
from skhsi.io import read_labels, read_scene
from skhsi.io._images.header import format_header, parse_header

HEADER = """ENVI
samples = 4
lines = 3
bands = 2
header offset = 0
data type = 2
interleave = bil
map info = {UTM, 1, 1, 1000, 2000, 30, 31, 33, North, WGS-84, rotation=10}
wavelength = {400, 500}
wavelength units = nm
fwhm = {5, 6}
data gain values = {7, 8}
reflectance scale factor = 100
data ignore value = 9
class lookup = {0, 0, 0, 1, 2, 3}
"""
WORDS = sorted(set(re.findall(r"[\w-]+|[{}=]", HEADER)))
NUMBERS = ["0", "-1", "1e308", "1e-320", "1e40", "9" * 400]
JUNK = st.sampled_from([*NUMBERS, *"{},=;\n\0\x0c", "", "nan", "GHz"])

GEOJSON = """{"type": "FeatureCollection",
"crs": {"type": "name", "properties": {"name": "EPSG:4326"}},
"features": [{"type": "Feature", "properties": {"class": "a"}, "geometry":
{"type": "Polygon", "coordinates": [[[10, 50], [13, 50], [13, 47], [10, 50]]]}}]}"""
VALUES = [None, [], {}, [[]], [1], "", "Point", "EPSG:0", True, float("nan")]


def assert_read_or_named(read, path):
    try:
        values = np.asarray(read(path))
    except ValueError as error:
        message = str(error)
    else:
        assert np.isfinite(values).all()
        return
    assert path.stem in message
    assert "\n" not in message


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


@pytest.mark.filterwarnings("ignore:.*fuzzed")
@settings(max_examples=100)
@given(st.dictionaries(st.sampled_from(WORDS), JUNK, min_size=1, max_size=2))
@example({"30": "1e308", "31": "1e308"})
@example({"7": "1e40"})
def test_envi_headers(folder, changes):
    text = re.sub(r"[\w-]+|[{}=]", lambda word: changes.get(word[0], word[0]), HEADER)
    (folder / "fuzzed.hdr").write_text(text)
    np.arange(24, dtype="<i2").tofile(folder / "fuzzed.img")
    assert_read_or_named(lambda path: read_scene(path).pixels(), folder / "fuzzed.hdr")


@given(st.lists(st.text(min_size=1).filter(str.strip), min_size=1, max_size=4))
def test_no_name_breaks_out_of_its_list(names):
    header = parse_header(format_header({"bands": 3, "names": names, "lines": 2}), "x")
    assert len(header.names("names")) == len(names)
    assert (header.integer("bands"), header.integer("lines")) == (3, 2)


@pytest.mark.filterwarnings("ignore:.*fuzzed.geojson")
@settings(max_examples=100)
@given(
    st.sampled_from(sorted(set(re.findall(r'"[^"]*"|\[\d+, \d+\]|\b47\b', GEOJSON)))),
    st.sampled_from([*NUMBERS, *map(json.dumps, VALUES)]),
)
@example("47", "9" * 400)
@example('"a"', "[" * 5000 + "]" * 5000)
def test_geojson(folder, old, new):
    scene = Scene(np.ones((6, 9, 2)), crs="EPSG:4326", transform=(1, 0, 10, 0, -1, 50))
    path = folder / "fuzzed.geojson"
    path.write_text(GEOJSON.replace(old, new))
    assert_read_or_named(lambda path: read_labels(path, scene), path)


@pytest.mark.parametrize(
    ("old", "new"),
    [(b"<i2", b",02"), (b"(6,", b"(-6"), (b"(6, 9", b"(6,-9"), (b"}", b"(")],
)
def test_npy_headers(tmp_path, cube, old, new):
    path = tmp_path / "fuzzed.npy"
    np.save(path, cube)
    path.write_bytes(path.read_bytes().replace(old, new, 1))
    with pytest.raises(ValueError, match="fuzzed"):
        read_scene(path)


def test_a_tiff_whose_offsets_are_of_the_wrong_type(geotiff, cube):
    path = geotiff(cube)
    strip_offsets = (273).to_bytes(2, "little")
    path.write_bytes(
        path.read_bytes().replace(strip_offsets + b"\4", strip_offsets + b"\2", 1)
    )
    with pytest.raises(ValueError, match="damaged"):
        read_scene(path)
