import re
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skhsi.io import read_library, write_library
from skhsi.library import SpectralLibrary

WAVELENGTHS = [450, 550, 650, 1650]
SPECTRA = [[0.05, 0.12, 0.04, 0.29], [0.21, 0.28, 0.35, 0.42]]
COLUMNS = (
    "wavelength,grass,soil\n450,0.05,0.21\n550,0.12,0.28\n650,0.04,0.35\n"
    "1650,0.29,0.42\n"
)
ROWS = "name,450,550,650,1650\ngrass,0.05,0.12,0.04,0.29\nsoil,0.21,0.28,0.35,0.42\n"


def in_microns(text):
    for nm in ("1650", "450", "550", "650"):
        text = text.replace(nm, f"{int(nm) / 1000}")
    return text


def each_line(text, change):
    return "".join(f"{change(i, line)}\n" for i, line in enumerate(text.splitlines()))


HABITS = {
    "clean": lambda text: text,
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces": lambda text: text.replace(",", "   "),
    "tab and padding": lambda text: text.replace(",0.0", "\t 0.0").replace(",", "\t"),
    "tabs and spaces": lambda text: text.replace(",0.", " 0.").replace(",", "\t"),
    "spaces and decimal commas": lambda text: text.replace(",", " ").replace(".", ","),
    "padded": lambda text: text.replace(",", " , "),
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "quoted decimal commas": lambda text: each_line(
        text, lambda _, line: '"' + line.replace(",", '","').replace(".", ",") + '"'
    ),
    "sep line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "title": lambda text: "Field spectra, June 2021\n\n" + text,
    "padded title": lambda text: "Field spectra,,\n,,\n" + text,
    "metadata": lambda text: "Site,Cuprite\nDate,2021-06-01\n" + text,
    "metadata like headings": lambda text: "Name,Survey\nWavelength units,nm\n" + text,
    "footer": lambda text: text + "\nExported on 2021-06-01\n",
    "trailing delimiter": lambda text: text.replace("\n", ",\n"),
    "leading column": lambda text: each_line(text, lambda _, line: f",{line}"),
    "pandas index": lambda text: each_line(
        text, lambda i, line: f"{i - 1 if i else ''},{line}"
    ),
    "notes": lambda text: each_line(
        text, lambda i, line: line + (",fine" if i else ",notes")
    ),
    "blank corner": lambda text: text[text.index(",") :],
    "other corner": lambda text: "Material" + text[text.index(",") :],
    "numpy comment": lambda text: "# " + text,
    "microns": in_microns,
    "microns, blank corner": lambda text: in_microns(text[text.index(",") :]),
    "thousands": lambda text: text.replace("1650", '"1,650"'),
    "european thousands": lambda text: (
        text.replace(",", ";").replace(".", ",").replace("1650", "1.650")
    ),
    "percent": lambda text: text.replace("0.29", "29%"),
    "units in cells": lambda text: text.replace("50,", "50 nm,").replace(
        "50\n", "50 nm\n"
    ),
    "repeated heading": lambda text: each_line(
        text, lambda i, line: text.split()[0] + f"\n{line}" if i == 2 else line
    ),
}


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        path = tmp_path / "library.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_library(path, **options)

    return read


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("text", [COLUMNS, ROWS], ids=["columns", "rows"])
def test_habits_give_the_clean_library(read, text, habit):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*left out 1: line 1, column 4: '2021'")
        library = read(HABITS[habit](text))
    assert library.names.tolist() == ["grass", "soil"]
    assert_allclose(library.wavelengths, WAVELENGTHS)
    assert_allclose(library.spectra, SPECTRA)


@pytest.mark.parametrize(
    ("text", "names", "wavelengths"),
    [
        ("400,.1,.4\n500,.2,.5\n600,.3,.6", ["spectrum 1", "spectrum 2"], True),
        ("400,500,600\n.1,.2,.3\n.4,.5,.6", ["spectrum 1", "spectrum 2"], True),
        ("id,400,500,600\n17,.1,.2,.3\n9,.4,.5,.6", ["17", "9"], True),
        ("wavelength,401,402\n400,.1,.4\n500,.2,.5\n600,.3,.6", ["401", "402"], True),
        (",0,1\n400,.1,.4\n500,.2,.5\n600,.3,.6", ["0", "1"], True),
        ("wavelength,400,500,600\na,.1,.2,.3\nb,.4,.5,.6", ["a", "b"], True),
        ("name,X400,X500,X600\na,.1,.2,.3\nb,.4,.5,.6", ["a", "b"], True),
        ("id,name,400,500,600\n1,a,.1,.2,.3\n2,b,.4,.5,.6", ["a", "b"], True),
        ("400,500,600,name\n.1,.2,.3,a\n.4,.5,.6,b", ["a", "b"], True),
        ("a,b,wavelength\n.1,.4,400\n.2,.5,500\n.3,.6,600", ["a", "b"], True),
        ("wl  a 1  b 2\n400 .1 .4\n500 .2 .5\n600 .3 .6", ["a 1", "b 2"], True),
        ("wl\ta 1\tb 2\n400\t.1\t.4\n500\t.2\t.5\n600\t.3\t.6", ["a 1", "b 2"], True),
        ("wl (nm) a b\n400 .1 .4\n500 .2 .5\n600 .3 .6", ["a", "b"], True),
        ("wl,a,b\nnm,%,%\n400,10,40\n500,20,50\n600,30,60", ["a", "b"], True),
        ("band,wl,a,b\n1,400,.1,.4\n2,500,.2,.5\n3,600,.3,.6", ["a", "b"], True),
        ("wl,a,b\nnm,refl,refl\n400,.1,.4\n500,.2,.5\n600,.3,.6", ["a", "b"], True),
        ("nm,a,b\n400,.1,.4\n500,.2,.5\n600,.3,.6", ["a", "b"], True),
        ("wl,B1,B2\n400,.1,.4\n500,.2,.5\n600,.3,.6", ["B1", "B2"], True),
        ("band,a,b\n1,.1,.4\n2,.2,.5\n3,.3,.6", ["a", "b"], False),
        ("a,b\n.1,.4\n.2,.5\n.3,.6", ["a", "b"], False),
        ("a,.1,.2,.3\nb,.4,.5,.6", ["a", "b"], False),
        ("name,B1,B2,B3\na,.1,.2,.3\nb,.4,.5,.6", ["a", "b"], False),
        ("name,blue,green,red\na,.1,.2,.3\nb,.4,.5,.6", ["a", "b"], False),
    ],
)
def test_layouts(read, text, names, wavelengths):
    library = read(text)
    assert_allclose(library.spectra, [[0.1, 0.2, 0.3], [0.4, 0.5, 0.6]])
    assert library.names.tolist() == names
    assert_array_equal(library.wavelengths, [400, 500, 600] if wavelengths else None)


def test_a_rising_spectrum_is_not_taken_for_microns(read):
    with pytest.warns(UserWarning, match="from 0.2 to 0.4, head that 'wavelength'"):
        library = read("soil,grass\n0.2,0.05\n0.25,0.1\n0.37,0.04\n0.4,0.5")
    assert (library.names.tolist(), library.wavelengths) == (["soil", "grass"], None)


def test_a_title_that_passes_for_names_hides_no_axis(read):
    with pytest.warns(UserWarning, match="first spectrum, from 462 to 2420"):
        read("Field spectra\n462 8580\n570 4145\n2087 120\n2420 5479")


def test_a_unit_after_in_is_part_of_the_heading(read):
    library = read("Wavelength in nm oak\n400 0.1\n500 0.2")
    assert (library.names.tolist(), library.spectra.tolist()) == (["oak"], [[0.1, 0.2]])


@pytest.mark.parametrize("mark", ".,")
def test_a_sample_of_a_large_table_tells_its_decimal_mark(read, mark):
    spectra = np.random.default_rng(0).uniform(0, 12, (30, 400)).round(3)
    rows = [f"{400 + i};" + ";".join(map(str, row)) for i, row in enumerate(spectra.T)]
    assert_array_equal(read("\n".join(rows).replace(".", mark)).spectra, spectra)


def test_rare_units_are_not_taken_for_nm(read):
    table = ",a\n4000,.1\n9000,.2"
    assert_allclose(read("Wavelength (Å)" + table).wavelengths, [400, 900])
    with pytest.warns(UserWarning, match="gives no wavelengths|is taken for the"):
        assert read("Energy (eV),a\n400,.1\n410,.2\n420,.3").wavelengths is None


def test_a_raman_axis_is_a_shift_unless_it_is_a_length(read):
    with pytest.warns(UserWarning, match="Raman shift"):
        assert read("Raman, cm-1\n400\t.1\n500\t.2\n600\t.1").wavelengths is None
    assert read("Raman, nm\n400\t.1\n500\t.2\n600\t.1").wavelengths[0] == 400


def test_percent_after_a_name_is_that_spectrum_s_unit(read):
    library = read("nm,oak (%),sand\n400,10,0.3\n500,20,0.4")
    assert_allclose(library.spectra, [[0.1, 0.2], [0.3, 0.4]])
    with pytest.warns(UserWarning, match="left out 1"):
        library = read("name,moisture (%),400,500\noak,12,1000,2000")
    assert library.spectra.tolist() == [[1000, 2000]]


def test_widths_bad_bands_and_missing_values(read):
    library = read(
        "Wavelength (µm),FWHM,bbl,a,b\n0.4,0.01,1,,-1.23e34\n0.5,0.02,1,#N/A,-9999\n"
        "0.6,0.02,0,0.3,0.3\n0.7,0.03,1,0.5,-0.01"
    )
    assert_allclose(library.fwhm, [10, 20, 20, 30])
    assert_allclose(library.spectra, [[np.nan] * 3 + [0.5], [np.nan] * 3 + [-0.01]])


@pytest.mark.parametrize("name", ["Total", "Resolution Copper ore", "Sum", "Band"])
@pytest.mark.parametrize("text", [COLUMNS, ROWS], ids=["columns", "rows"])
def test_no_name_costs_a_spectrum(read, text, name):
    library = read(text.replace("soil", name))
    assert (library.names.tolist(), library.fwhm) == (["grass", name], None)
    assert_allclose(library.spectra, SPECTRA)


def test_a_true_total_is_kept_and_pointed_out(read):
    with pytest.warns(UserWarning, match="'Total' may be a sum of the others"):
        assert len(read(ROWS + "Total,0.26,0.4,0.39,0.71")) == 3


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("Year,2021\n" + COLUMNS, "line 1, column 2: '2021'"),
        (COLUMNS + "Total,0.5,1.26", "'0.5'.*'1.26'"),
        (each_line(ROWS, lambda i, line: line + (",52" if i else ",lat")), "'52'"),
        (COLUMNS.replace("wavelength", "Probe"), "'Probe' is taken for the wave"),
    ],
)
def test_a_warning_names_what_is_not_a_value(read, text, named):
    with pytest.warns(UserWarning, match=named):
        assert_allclose(read(text).spectra, SPECTRA)


@pytest.mark.parametrize(
    "top", ["nm\tReflectance (%)", "Wavelength %R", "Y: reflectance in percent\nnm R"]
)
def test_percent_becomes_a_fraction(read, top):
    assert_allclose(read(f"{top}\n400\t 8.5\n500\t40").spectra, [[0.085, 0.4]])
    with pytest.warns(UserWarning, match="look like fractions"):
        assert read(f"{top}\n400\t0.1\n500\t0.4").spectra.max() == 0.4


def test_two_columns_under_any_extension(tmp_path):
    path = tmp_path / "sample 7.dpt"
    path.write_text("4000.0\t0.3\n2500.0\t0.2\n1000.0\t0.5\n")
    with pytest.warns(UserWarning, match="from 4000 to 1000.*unit='cm-1'"):
        library = read_library(path)
    assert (library.names.tolist(), library.wavelengths) == (["sample 7"], None)
    assert_array_equal(library.spectra, [[0.3, 0.2, 0.5]])
    assert_allclose(read_library(path, unit="cm-1").wavelengths, [2500, 4000, 10_000])
    assert_allclose(read_library(path, unit="nm").wavelengths, [4000, 2500, 1000])


@pytest.mark.parametrize(
    "heading", ["Wavenumber", "Wavenumbers (cm-1)", "cm⁻¹", "1/cm", "wave_number"]
)
def test_wavenumbers_are_converted(read, heading):
    assert_allclose(read(f"{heading},a\n1000,.1\n2000,.2").wavelengths, [10_000, 5000])


@pytest.mark.parametrize("heading", ["Raman shift (cm-1)", "RamanShift", "Shift cm-1"])
def test_a_raman_shift_is_no_wavelength(read, heading):
    with pytest.warns(UserWarning, match="Raman shift"):
        library = read(f"{heading},a\n400,.1\n1600,.2")
    assert (library.wavelengths, library.spectra.tolist()) == (None, [[0.1, 0.2]])


def test_classes_are_unified(read):
    text = "name,class,level,400,500\na,veg,x,1,2\nb,VEG ,y,3,4\nc,veg,y,5,6"
    assert read(text).classes.tolist() == ["veg"] * 3
    assert read(text, classes="Level").classes.tolist() == ["x", "y", "y"]
    with pytest.raises(ValueError, match=r"no heading 'kind'.*'level'"):
        read(text, classes="kind")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("wavelength,a\n", "no numbers"),
        ("name,400,500\n", "no spectra"),
        (COLUMNS.replace("0.28", "0.2B"), r"line 3, column 3: '0.2B' is not a number"),
        (ROWS.replace("0.28", "oops"), r"line 3, column 3: 'oops' is not a number"),
        (COLUMNS.replace("550", "55O"), "line 3.*has no wavelength"),
        (COLUMNS.replace("450", ""), "line 2.*has no wavelength"),
        (ROWS.replace("450", "about 450"), "has no wavelength"),
        (ROWS.replace("450", "inf"), "has no wavelength"),
        (COLUMNS[:-6], "line 5.*ends early"),
        (ROWS[:-6], "line 3.*ends early"),
        (COLUMNS.replace(".", ","), "decimal comma"),
        (ROWS.replace(".", ","), "decimal comma"),
        (ROWS.replace("grass", '"grass'), "quote"),
        ("wavelength;a\n400;1,234\n500;2,345", r"1\.234.*decimal="),
        ("wavelength dry soil\n400 .1\n500 .2", "ends early"),
        pytest.param("1," * 2**13 + "\n" * 2**13, "cell limit", id="absurd"),
        ("0.5,0.1\n0.3,0.2", "spectra_in="),
        (
            "wavelength,a,wavelength,b\n400,.1,410,.2\n500,.3,510,.4",
            "repeats its wavelengths",
        ),
        ("name,wavelength,r\na,400,.1\na,500,.2\nb,400,.3\nb,500,.4", "Pivot"),
        ("name,source,lat\na,field,52.1\nb,lab,48.2", "holds notes"),
        ("wavelength (µm),a\n0.4,0.1".encode("cp1252"), "encoding="),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_options_settle_ambiguity(read):
    text = "wavelength;a\n400;1,234\n500;2,345"
    assert_allclose(read(text, decimal=",").spectra, [[1.234, 2.345]])
    assert_allclose(read(text, decimal=".").spectra, [[1234, 2345]])
    assert_allclose(
        read("0.5,0.1\n0.3,0.2", spectra_in="columns").spectra[0], [0.5, 0.3]
    )
    assert read(ROWS.encode("utf-16"), encoding="utf-16").names[0] == "grass"


def test_formulas_are_written_as_text(tmp_path):
    names = ["=1+1", "@x", "-a", "'=quoted", 'a, "b" {c}']
    library = SpectralLibrary(np.eye(5), names, classes=names)
    path = write_library(tmp_path / "a.csv", library)
    assert path.read_text().startswith("band,'=1+1,'@x,'-a,''=quoted,")
    copy = read_library(path)
    assert copy.names.tolist() == copy.classes.tolist() == names


@given(
    st.lists(
        st.text("ab1;, \t|.=é\"'#", min_size=1).map(str.strip).filter(bool),
        min_size=1,
        max_size=4,
    ),
    st.integers(1, 5),
    st.booleans(),
    st.booleans(),
)
def test_round_trip(tmp_path_factory, names, n_bands, has_bands, has_classes):
    spectra = np.random.default_rng(0).normal(size=(len(names), n_bands)) * 1000
    spectra[0, 1:2] = np.nan
    library = SpectralLibrary(
        spectra,
        names,
        classes=["x"] * len(names) if has_classes else None,
        wavelengths=np.linspace(400, 2500, n_bands) if has_bands else None,
        fwhm=np.full(n_bands, 9.5) if has_bands else None,
    )
    copy = read_library(write_library(tmp_path_factory.mktemp("x") / "a.csv", library))
    for field in ("spectra", "names", "classes", "wavelengths", "fwhm"):
        assert_array_equal(getattr(copy, field), getattr(library, field))


@pytest.mark.filterwarnings("ignore:.*scraps.csv")
@settings(max_examples=100)
@given(st.lists(st.sampled_from([*',;\n\n"', "400", "0.5", "1", "wl", "name", "nan"])))
def test_any_text_gives_a_library_or_names_the_file(tmp_path_factory, pieces):
    path = tmp_path_factory.mktemp("x") / "scraps.csv"
    path.write_text("".join(pieces))
    try:
        outcome = repr(read_library(path))
    except ValueError as error:
        outcome = str(error)
    assert outcome.startswith(("<SpectralLibrary", str(path)))


@pytest.mark.parametrize("name", ["fwhm", "wavelength"])
def test_a_table_that_would_not_read_back_is_not_written(tmp_path, name):
    library = SpectralLibrary(
        [[0.1, 0.2], [0.3, 0.4]], ["soil", name], wavelengths=[500, 600]
    )
    with pytest.raises(ValueError, match=r"write a \.sli file"):
        write_library(tmp_path / "out.csv", library)
    assert not list(tmp_path.iterdir())
    assert read_library(write_library(tmp_path / "out.sli", library)).names[1] == name


NAMES = ["oak", "dry soil", "Total", "Resolution Copper ore", "B1", "sample", "nm x"]
TITLES = [
    "",
    "Field spectra",
    "# Site A",
    "Year{}{}",
    "Run {1} of {1}",
    "{1}",
    "Name{}x",
]
SEPARATORS = [",", ";", "\t", "|", " ", "   ", "\t ", " \t", ", ", " ; "]


@st.composite
def messy_tables(draw):
    """Return a table's text and its numbers, no two of which are alike."""
    n_spectra, n_bands = draw(st.integers(1, 3)), draw(st.integers(1, 6))
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    scale = draw(st.sampled_from([1e-4, 1e-2, 1]))
    values = (rng.permutation(9000)[: n_spectra * n_bands] + 100.5) * scale
    lines = [400.25 + 37 * np.arange(n_bands), *values.reshape(n_spectra, -1)]
    rows = [[f"{number:.9g}" for number in line] for line in lines]
    numbers = [cell for row in rows for cell in row]
    if draw(st.booleans()):
        corner = draw(st.sampled_from(["wavelength", "name", "", "Probe"]))
        names = [corner, *(draw(st.sampled_from(NAMES)) for _ in range(n_spectra))]
        rows = [[name, *row] for name, row in zip(names, rows, strict=True)]
    if draw(st.booleans()):
        rows = [list(column) for column in zip(*rows, strict=True)]
    separator = draw(st.sampled_from(SEPARATORS))
    padding = st.sampled_from(["", "", " ", "  "])
    lines = [separator.join(draw(padding) + cell for cell in row) for row in rows]
    for place, number in ((0, "7031"), (0, "7032"), (len(lines) + 2, "7033")):
        title = draw(st.sampled_from(TITLES))
        lines.insert(place, title.format(separator, number))
        if title.endswith("{}{}"):
            numbers.append(number)
    text = "\n".join(lines)
    # In a single column, nothing tells a decimal comma from a delimiter.
    if "," not in separator and len(rows[0]) > 1 and draw(st.booleans()):
        text = text.replace(".", ",")
    return text, numbers


@settings(max_examples=150)
@given(messy_tables())
def test_every_number_is_in_the_result_or_is_named(tmp_path_factory, table):
    text, numbers = table
    path = tmp_path_factory.getbasetemp() / "messy.txt"
    path.write_text(text)
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            library = read_library(path)
        except ValueError as error:
            refusal = str(error)
            library = None
    if library is None:
        assert re.search(
            r"line \d+, column \d+|spectra_in=|decimal=|no spectra|notes|Pivot", refusal
        )
        return
    said = " ".join([*library.names, *(str(w.message) for w in caught)])
    centres = [] if library.wavelengths is None else library.wavelengths
    found = np.r_[library.spectra.ravel(), centres, np.divide(centres, 1000)]
    for number in numbers:
        is_named = number in said.replace(",", ".") or "gives no wavelengths" in said
        assert is_named or np.isclose(found, float(number)).any()


@pytest.mark.parametrize("name", ["Raman shift", "band centre", "bandwidth"])
def test_a_spectrum_that_is_only_named_like_a_heading_stays(name, tmp_path):
    path = tmp_path / "stored.csv"
    lines = [f"wavelength (nm),oak,{name}", "450.0,0.1,0.3", "700.0,0.2,0.4", ""]
    path.write_bytes("\r\n".join(lines).encode())
    library = read_library(path)
    assert library.names.tolist() == ["oak", name]
    assert library.spectra.tolist() == [[0.1, 0.2], [0.3, 0.4]]
