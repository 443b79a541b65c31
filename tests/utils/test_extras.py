import shlex
import sys

import pytest

from skhsi.utils import extras

REQUIREMENTS = [
    "numpy>=1.26",
    'h5py>=3.10; extra == "io"',
    'dask[distributed]>=2024.6; extra == "io"',
    'matplotlib>=3.9; extra == "plot"',
]


def not_installed(name):
    raise extras.PackageNotFoundError(name)


@pytest.mark.parametrize(
    ("requires", "packages"),
    [
        (lambda _: REQUIREMENTS, ["h5py>=3.10", "dask[distributed]>=2024.6"]),
        (not_installed, ["absent_library"]),
    ],
)
def test_the_install_command_needs_no_source_folder(monkeypatch, requires, packages):
    monkeypatch.setattr(extras, "requires", requires)
    monkeypatch.setattr(sys, "executable", "/my env/python")
    with pytest.raises(ModuleNotFoundError, match="needs absent_library") as caught:
        extras.import_extra("absent_library.part", "io")
    command = shlex.split(str(caught.value).partition("Run: ")[2])
    assert command == ["/my env/python", "-m", "pip", "install", *packages]
