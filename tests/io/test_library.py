import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_allclose, assert_array_equal

from skhsi.io import read_library, write_library
from skhsi.library import SpectralLibrary

HEADER = """ENVI
samples = 3
lines = 2
bands = 1
header offset = 4
file type = ENVI Spectral Library
data type = 2
byte order = 1
wavelength units = um
wavelength = {0.5, 0.6, 0.7}
bbl = {1, 1, 0}
data ignore value = -1
reflectance scale factor = 10000
spectra names = {oak 1, sand}
"""


@pytest.fixture
def library():
    return SpectralLibrary(
        np.float32([[0.1, np.nan, 0.3], [0.4, 0.5, 0.6]]),
        ["oak, {dry}", "=sand"],
        classes=["plant", "soil"],
        wavelengths=[500, 600, 700],
        fwhm=[10, 10, 12],
    )


@pytest.fixture
def sli(tmp_path):
    values = np.array([[1000, -1, 7], [4000, 5000, 7]], ">i2")
    (tmp_path / "a.sli").write_bytes(b"skip" + values.tobytes())
    (tmp_path / "a.hdr").write_text(HEADER)
    return tmp_path / "a.sli"


@pytest.mark.parametrize("suffix", [".sli", ".hdr"])
def test_envi_offset_fill_bad_bands_scale_and_unit(sli, suffix):
    library = read_library(sli.with_suffix(suffix))
    assert_allclose(library.spectra, [[0.1, np.nan, np.nan], [0.4, 0.5, np.nan]])
    assert_allclose(library.wavelengths, [500, 600, 700])
    assert library.names.tolist() == ["oak 1", "sand"]


def test_classes_come_from_the_table_by_name(sli):
    with pytest.raises(FileNotFoundError, match=r"a\.csv"):
        read_library(sli, classes="kind")
    sli.with_suffix(".csv").write_text("Notes\nname;kind\nsand;soil\noak 1;plant\n")
    assert read_library(sli, classes="kind").classes.tolist() == ["plant", "soil"]
    sli.with_suffix(".csv").write_text("name,kind\nelm,plant\nclay,soil\n")
    with pytest.raises(ValueError, match="lists the library's 2 names"):
        read_library(sli, classes="kind")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("oak 1", "oak, 1", "3 items for 2 spectra"),
        ("lines = 2", "lines = 2000000000", "truncated"),
        (
            "samples = 3\nlines = 2\nbands = 1",
            "samples = 3\nlines = 1\nbands = 2\ninterleave = bsq",
            "read_scene",
        ),
    ],
)
def test_envi_faults_are_named(sli, old, new, message):
    sli.with_suffix(".hdr").write_text(HEADER.replace(old, new))
    with pytest.raises(ValueError, match=message):
        read_library(sli)


def test_envi_round_trip_and_another_reader(tmp_path, library):
    copy = read_library(write_library(tmp_path / "a.sli", library))
    assert copy.names.tolist() == ["oak; (dry)", "=sand"]
    assert copy.spectra.dtype == np.float32
    for field in ("spectra", "classes", "wavelengths", "fwhm"):
        assert_array_equal(getattr(copy, field), getattr(library, field))
    theirs = pytest.importorskip("spectral").envi.open(tmp_path / "a.hdr")
    assert_array_equal(theirs.spectra, library.spectra)
    assert theirs.names == copy.names.tolist()


@pytest.mark.parametrize("name", ["a.sli", "a.csv"])
def test_replacing_needs_consent(tmp_path, library, name):
    path = write_library(tmp_path / name, library)
    with pytest.raises(FileExistsError, match="overwrite"):
        write_library(path, library[0])
    with pytest.raises(FileExistsError, match="input"):
        write_library(path, library[0], overwrite=True, inputs=[path])
    assert len(read_library(path)) == 2
    assert len(read_library(write_library(path, library[0], overwrite=True))) == 1


def test_an_image_keeps_its_header(tmp_path, library):
    (tmp_path / "a.hdr").write_text("the image's")
    for _ in range(2):
        path = write_library(tmp_path / "a.sli", library, overwrite=True)
    assert (tmp_path / "a.hdr").read_text() == "the image's"
    assert len(read_library(path)) == 2


def test_splib07_keeps_only_its_spectra(tmp_path):
    names = ["Wavelengths in microns 2ch", "Resolution in microns 2ch", "Acmite"]
    names += ["error bars to preceding", "Resolution Copper ore"]
    np.float32([[0.5, 0.6], [0.01, 0.01], [0.3, -1e25], [0, 0], [0.1, 0.2]]).tofile(
        tmp_path / "s07.sli"
    )
    (tmp_path / "s07.hdr").write_text(
        "ENVI\nsamples = 2\nlines = 5\nbands = 1\ndata type = 4\n"
        f"data ignore value = -1.23e34\nspectra names = {{{', '.join(names)}}}"
    )
    with pytest.warns(UserWarning, match="left out 3 rows"):
        library = read_library(tmp_path / "s07.sli")
    assert library.names.tolist() == ["Acmite", "Resolution Copper ore"]
    assert_allclose(library.spectra, [[0.3, np.nan], [0.1, 0.2]])


def test_a_table_beside_an_envi_library_is_itself(tmp_path, library):
    write_library(tmp_path / "a.sli", library)
    assert len(read_library(write_library(tmp_path / "a.csv", library[0]))) == 1


@pytest.mark.parametrize("name", ["library.csv", "library.sli", "library.hdr"])
def test_released_libraries_open_whole(data_home, name):
    folders = sorted((data_home / "released").iterdir())
    assert folders
    for folder in folders:
        library, expected = (
            read_library(folder / name),
            np.load(folder / "expected.npz"),
        )
        for field in ("spectra", "wavelengths", "fwhm", "classes"):
            assert_array_equal(getattr(library, field), expected[field])
        # A header cannot hold a comma.
        comma = "," if name.endswith(".csv") else ";"
        assert_array_equal(
            library.names, np.char.replace(expected["names"], ",", comma)
        )
        plain = read_library(folder / "no_wavelengths.csv")
        assert_array_equal(plain.spectra, expected["spectra"][[0, 2]])
        assert (plain.names.tolist(), plain.wavelengths) == (
            ["endmember 1", "endmember 2"],
            None,
        )


def test_the_first_csv_layout_opens_whole(tmp_path):
    path = tmp_path / "old.csv"
    path.write_bytes(
        b'wavelength (nm),fwhm (nm),\'=sand,"Reflectance (%), 2",401\r\n'
        b"class,,soil,soil,7\r\n700.0,10.0,0.5,nan,1.0\r\n450.0,9.0,0.25,80.0,2.0\r\n"
    )
    library = read_library(path)
    assert library.names.tolist() == ["=sand", "Reflectance (%), 2", "401"]
    assert library.classes.tolist() == ["soil", "soil", "7"]
    assert_array_equal(library.spectra, [[0.5, 0.25], [np.nan, 80], [1, 2]])
    assert_array_equal([library.wavelengths, library.fwhm], [[700, 450], [10, 9]])


@pytest.mark.parametrize("as_codes", [True, False])
def test_usgs_matlab(tmp_path, as_codes):
    names = ["wavelength", "resolution", "channel   ", "Alunite  \n"]
    codes = np.uint8([list(name.encode()) for name in names])
    table = [[0.5, 0.01, 1, 0.3], [0.6, 0.02, 2, -1.23e34]]
    path = tmp_path / "usgs.mat"
    scipy.io.savemat(path, {"datalib": table, "names": codes if as_codes else names})
    library = read_library(path)
    assert library.names.tolist() == ["Alunite"]
    assert_allclose(library.spectra, [[0.3, np.nan]])
    assert_allclose([library.wavelengths, library.fwhm], [[500, 600], [10, 20]])
    scipy.io.savemat(path, {"M": table})
    with pytest.raises(ValueError, match=r"it holds .*'M'"):
        read_library(path)


@pytest.mark.parametrize(
    ("header", "data"),
    [
        ("formats/sli_berlin/library_berlin.hdr", "library_berlin.sli"),
        ("formats/sli_earthlib/optimized.sli.hdr", "optimized.sli"),
        ("formats/sli_usgs_minerals/usgs_minerals.hdr", "usgs_minerals"),
        ("usgs/s06av95a_envi.hdr", "s06av95a_envi.sli"),
    ],
)
def test_real_envi_libraries_agree_with_spectral(data_home, header, data):
    header = data_home / header
    theirs = pytest.importorskip("spectral").envi.open(header, header.with_name(data))
    ours = read_library(header)
    expected = np.where(theirs.spectra < -1e30, np.nan, theirs.spectra)
    assert_array_equal(ours.spectra, expected)
    assert_allclose(ours.wavelengths, np.multiply(theirs.bands.centers, 1000))
    assert [n.split() for n in ours.names] == [n.split() for n in theirs.names]


def test_real_classes(data_home):
    formats = data_home / "formats"
    berlin = read_library(formats / "sli_berlin/library_berlin.sli", classes="level_3")
    assert berlin.select("red clay tile 1").classes.tolist() == ["roof"]
    earth = read_library(formats / "sli_earthlib/optimized.sli", classes="LEVEL_2")
    assert earth.select("burncham").classes.tolist() == ["burned"]
    emit = read_library(formats / "envi_emit/basic_endmember_library.csv")
    assert emit.classes.tolist() == ["SOIL", "SOIL", "SOIL", "PV", "NPV"]
    assert (emit.wavelengths[0], emit.spectra[1, 0]) == (365.92981, 280.121795)
