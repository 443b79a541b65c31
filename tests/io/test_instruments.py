"""Spectrometers' files and public libraries, alone and in folders."""

import json
import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skhsi.io import is_library, read_library, read_scene
from skhsi.unmixing import LinearUnmixer

SED = (
    "Comment: \nVersion: 2.3\nInstrument: SR-2500\nDetectors: 512,0,256\nChannels: 3\n"
    "Data:\nWvl\tRad. (Ref.)\tRad. (Target)\tReflect. %\n"
    " 400.0\t2.0E+000\t1.0E+000\t  8.5\n 401.0\t2\t1\t40.0\n 402.0\t2\t1\t50.0\n"
)
SIG = (
    "/*** Spectra Vista SIG Data ***/\nname= a.sig\nexternal data mask= 0\ndata= \n"
    "400.0  200  17  8.50\n401.0  200  80  40.00\n402.0  200  100  50.00\n"
)
ECOSTRESS = (
    "Name: Pale  loam\nType: soil\nClass: Alfisol\nDescription: 5 \xb5m grains\n"
    "12 samples\nX Units: Wavelength (micrometers)\nY Units:Reflectance (percent)\n"
    "Number of X Values: 3\nAdditional Information: none\n\n"
    " 0.4000\t 8.5000\n 0.4010\t40.0000\t\n 0.4020\t50.0000\n"
)
PLOT = (
    "ENVI ASCII Plot File [Mon Jan 01 10:00:00 2024]\nColumn 1: Wavelength\n"
    "Column 2: X:3 Y:4~~2##255,0,0\n  400.0  0.085\n  401.0  0.4\n  402.0  0.5\n"
)
TEXTS = {"SED": SED, "SIG": SIG, "ECOSTRESS": ECOSTRESS, "plot": PLOT}
VALUES = [0.085, 0.4, 0.5]


def asd(target=(17, 80, 100), reference=(200, 200, 200), dtype="<f8", step=1):
    header = bytearray(b"as7".ljust(484, b"\0"))
    header[186], header[199] = 1, ["<f4", "<i4", "<f8"].index(dtype)
    struct.pack_into("<ff", header, 191, 400, step)
    struct.pack_into("<H", header, 204, len(target))
    middle = struct.pack("<H16xH", 0xFFFF * any(reference), 4) + b"note"
    return bytes(header) + middle.join(np.array([target, reference], dtype))


@pytest.fixture
def write(tmp_path):
    def write(content, name="leaf.dat"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(
            content.encode("latin-1") if isinstance(content, str) else content
        )
        return path

    return write


@pytest.mark.parametrize("habit", ["\n", "\r\n", "decimal commas"])
@pytest.mark.parametrize(
    ("kind", "name"),
    [("SED", "leaf"), ("SIG", "leaf"), ("ECOSTRESS", "Pale loam"), ("plot", "X:3 Y:4")],
)
def test_text_formats_are_known_by_content(write, kind, name, habit):
    text = TEXTS[kind].replace("\n", habit) if len(habit) < 3 else TEXTS[kind]
    if habit == "decimal commas":
        text = text.replace(".0", ",0").replace(".5", ",5")
    library = read_library(path := write(text))
    assert_allclose(library.spectra, [VALUES])
    assert_allclose(library.wavelengths, [400, 401, 402])
    assert library.names.tolist() == [name]
    assert is_library(path)
    with pytest.raises(ValueError, match=f"{kind}.*read_library"):
        read_scene(path)


@pytest.mark.parametrize("dtype", ["<f4", "<i4", "<f8"])
def test_asd_counts_are_divided_by_the_reference(write, dtype):
    library = read_library(write(asd(dtype=dtype, step=2)))
    assert_allclose(library.spectra, [VALUES])
    assert_array_equal(library.wavelengths, [400, 402, 404])


def test_what_is_not_reflectance_is_said_to_be_so(write):
    with pytest.warns(UserWarning, match="no white reference"):
        assert read_library(write(asd(reference=(0, 0, 0)))).spectra.max() == 100
    with pytest.warns(UserWarning, match="target / reference"):
        library = read_library(write(SED.replace("Reflect. %", "Other")))
    assert_array_equal(library.spectra, [[0.5] * 3])
    fractions = read_library(write(SED.replace("Reflect. %", "Reflect. [1.0]")))
    assert fractions.spectra.max() == 50


@pytest.mark.parametrize(
    "content",
    [
        *(asd()[:length] for length in (100, 490, 515, -1)),
        asd(step=0),
        asd()[:204] + b"\xff\xff" + asd()[206:],
        *(text[: text.rindex("\n", 0, -1) + 7] for text in TEXTS.values()),
        *(text[: text.rindex("\n", 0, -1)] for text in (SED, ECOSTRESS)),
        *(text[:80] for text in (SED, SIG, PLOT)),
        ECOSTRESS.replace("Values: 3", "Values: 99999999999"),
        SIG.replace("40.00", "4O.00"),
    ],
    ids=lambda content: f"{len(content)} bytes",
)
def test_truncated_and_absurd_files_are_refused(write, content):
    with pytest.raises(ValueError, match=r"leaf.*(cut short|damaged)"):
        read_library(write(content))


def test_ecostress_classes(write):
    path = write(ECOSTRESS)
    assert read_library(path).classes.tolist() == ["Alfisol"]
    assert read_library(path, classes="Type").classes.tolist() == ["soil"]


def test_splib07_finds_its_bands(write, tmp_path):
    def record(name, title, *values):
        return write("\r\n".join([f" splib07a Record=1: {title}", *values]), name)

    brick = record("minerals/brick.txt", "Brick  ASDFRa AREF", " 3e-001", "-1.23e+034")
    with pytest.warns(UserWarning, match="gives no wavelengths"):
        assert read_library(brick).wavelengths is None
    record("a_Wavelengths_BECK.txt", "Wavelengths BECK microns", "1", "2", "3")
    axis = record("b_Wavelengths_ASD.txt", "Wavelengths ASD microns", ".35", ".36")
    record("a_Bandpass.txt", "Bandpass (FWHM) ASDNG", ".001", ".001")
    record("b_Bandpass.txt", "Bandpass (FWHM) ASDFR", ".005", ".006")
    record("errorbars/errorbars_for_brick.txt", "errorbars for Brick", ".01", ".01")
    with pytest.warns(UserWarning, match="Left out 1 .* error bars"):
        folder = read_library(tmp_path)
    for library in folder, read_library(brick), read_library([axis, brick]):
        assert library.names.tolist() == ["Brick ASDFRa AREF"]
        assert_array_equal(library.spectra, [[0.3, np.nan]])
        assert_allclose([library.wavelengths, library.fwhm], [[350, 360], [5, 6]])
    with pytest.raises(ValueError, match="not a spectrum"):
        read_library(axis)
    with pytest.raises(ValueError, match="cut short"):
        read_library(record("cut.txt", "Brick ASDFRa AREF", "0.3"))


@pytest.mark.parametrize("suffix", ["geojson", "gpkg"])
def test_enmapbox(tmp_path, suffix):
    geopandas = pytest.importorskip("geopandas")
    bands = {"x": [0.5, 0.6, 0.7], "xUnit": "μm", "bbl": [1, 1, 0]}
    profiles = [{"y": [0.1, None, 9]} | bands, {"y": [0.4, 0.5, 9]} | bands, None]
    columns = {
        "name": ["oak", "sand", "lost"],
        "level_1": ["plant", "soil", "soil"],
        "profiles": [profile and json.dumps(profile) for profile in profiles],
        "landsat": [json.dumps({"y": [7]})] * 3,
    }
    points = geopandas.points_from_xy([0] * 3, [0] * 3, crs=4326)
    path = tmp_path / f"library.{suffix}"
    geopandas.GeoDataFrame(columns, geometry=points).to_file(path)
    with pytest.warns(UserWarning, match="landsat|1 features have no") as caught:
        library = read_library(path, classes="level_1")
    assert len(caught) == 2
    assert_array_equal(library.spectra, [[0.1, np.nan, np.nan], [0.4, 0.5, np.nan]])
    assert_allclose(library.wavelengths, [500, 600, 700])
    assert (list(library.names), list(library.classes)) == (
        ["oak", "sand"],
        ["plant", "soil"],
    )
    assert read_library(path, field="landsat").spectra.tolist() == [[7]] * 3
    path.write_bytes(
        path.read_bytes()[:-200] if suffix == "geojson" else path.read_bytes()[:9000]
    )
    with pytest.raises(ValueError, match=r"library.*truncated"):
        read_library(path)


def test_a_folder_is_one_library_in_natural_order(write, tmp_path):
    paths = [
        write(asd(), "leaf 2.asd"),
        write(SIG, "leaf 10.sig"),
        write("nm,Reflectance\n400,.085\n401,.4\n402,.5", "more/bark.csv"),
    ]
    write("hidden", ".DS_Store")
    for library in read_library(tmp_path), read_library(paths):
        assert library.names.tolist() == ["leaf 2", "leaf 10", "bark"]
        assert_allclose(library.spectra, [VALUES] * 3)
    assert is_library(tmp_path)
    write("Measured in June.", "README.txt")
    with pytest.warns(UserWarning, match="Left out 1 .*README"):
        assert len(read_library(tmp_path)) == 3
    write(asd()[:500], "leaf 3.asd")
    with pytest.raises(ValueError, match="leaf 3"):
        read_library(tmp_path)


def test_spectra_on_different_bands_keep_every_value(write):
    grids = [
        np.r_[400:600:10, 700:900:10],
        np.arange(450.1, 800, 10),
        np.arange(850.2, 400, -10),
    ]
    paths = [
        write("".join(f"{x:.1f} {x / 1000:.4f}\n" for x in grid), f"{i}.txt")
        for i, grid in enumerate(grids)
    ]
    with pytest.warns(UserWarning, match="joined by straight lines"):
        library = read_library(paths)
    x = library.wavelengths
    assert_allclose(x, np.sort(np.concatenate(grids)))
    measured = [
        (x <= 590) | (x >= 700),
        (x > 450.05) & (x < 790.15),
        (x > 400.1) & (x < 850.3),
    ]
    assert_allclose(library.spectra, np.where(measured, x / 1000, np.nan))
    # The uneven steps of the merged bands are not taken for gaps.
    assert_allclose(library.resample([505, 555], fwhm=8).spectra, [[0.505, 0.555]] * 3)


def test_lists_that_do_not_belong_together(write):
    fractions, counts = (
        write(SIG, "a.sig"),
        write("nm,b\n400,800\n401,900\n402,950", "b.csv"),
    )
    with pytest.warns(UserWarning, match="differ in their units"):
        read_library([fractions, counts])
    with pytest.raises(ValueError, match="'c' has no wavelengths"):
        read_library([fractions, write("band,c\n1,.1\n2,.2", "c.csv")])
    with pytest.raises(ValueError, match="holds no spectra"):
        read_library([])


@pytest.mark.parametrize(
    ("name", "shape", "wavelength", "value"),
    [
        ("asd/ribb00001.asd", (1, 2151), 350, 0.98379369),
        ("sed/darwin.sed", (1, 2151), 350, 0.038833),
        ("sig/BNL13001_000_moc.sig", (1, 982), 338.2, 0.0855),
        ("ecostress/soil*", (1, 2844), 14011.2, 0.016553),
        ("aster/jhu*", (1, 550), 302, 0.03948),
        ("aster/jpl*", (1, 2256), 15385.3, 0.0236346),
        ("usgs_splib07/*Brick*", (1, 2151), 350, 0.065847017),
        ("enmapbox_library/libraryWith*", (2, 4), 490, 95),
    ],
)
def test_real_files(data_home, name, shape, wavelength, value):
    (path,) = (data_home / "instruments").glob(name)
    library = read_library(path)
    assert library.spectra.shape == shape
    assert_allclose(
        [library.wavelengths[0], library.spectra[0, 0]], [wavelength, value]
    )
    assert np.isfinite(library.spectra).all() or "enmapbox" in name


def test_wavenumbers_meet_an_image_that_states_no_unit(write, envi):
    axis, spectra = np.arange(900, 4000, 500), np.random.default_rng(0).random((2, 7))
    rows = "".join(f"\n{x},{a},{b}" for x, a, b in zip(axis, *spectra, strict=True))
    library = read_library(write(f"Wavenumber (cm-1),a,b{rows}", "ftir.csv"))
    fractions = np.array([[[0.2, 0.8], [0.7, 0.3]]])
    path = envi(fractions @ spectra, f"wavelength = {{{', '.join(map(str, axis))}}}")
    with pytest.warns(UserWarning, match="cm-1"):
        pixels = read_scene(path).pixels()
    assert_allclose(LinearUnmixer(library).fit_transform(pixels), fractions[0])


def test_real_files_agree_with_their_other_forms(data_home):
    folder = data_home / "instruments"
    binary, text = (
        read_library(folder / f"asd/ribb00001.asd{s}") for s in ("", ".txt")
    )
    assert_allclose(binary.spectra, text.spectra, rtol=1e-9)
    box = read_library(
        folder / "enmapbox_library/library_berlin.gpkg", classes="level_3"
    )
    envi = read_library(data_home / "formats/sli_berlin", classes="level_3")
    assert_allclose(box.spectra, envi.spectra)
    assert_array_equal(box.classes, envi.classes)
    with pytest.warns(UserWarning, match="left out 682 rows"):
        assert len(read_library(folder / "usgs_splib07/s07_AV95_envi.sli")) == 2457
