"""Each public name has a page, and each class's page leads on to others."""

import inspect
import pkgutil
import re
from importlib import import_module
from pathlib import Path

import pytest
from numpydoc.docscrape import NumpyDocString

import skhsi

API_PAGE = Path(__file__).parents[1] / "docs" / "api.md"
MODULES = re.findall(r"^ +(skhsi[\w.]*)$", API_PAGE.read_text("utf-8"), re.MULTILINE)
# What users need of `scene`, `skhsi` itself exports.
INTERNAL = {"cli", "scene", "utils"}
PUBLIC = {
    f"{module}.{name}": value
    for module in MODULES
    for name in import_module(module).__all__
    if getattr(
        value := getattr(import_module(module), name), "__module__", ""
    ).startswith("skhsi")
    and (inspect.isclass(value) or inspect.isfunction(value))
}
CLASSES = [name for name, value in PUBLIC.items() if inspect.isclass(value)]


def sections(name):
    assert PUBLIC[name].__doc__, f"{name} has no docstring"
    return NumpyDocString(inspect.cleandoc(PUBLIC[name].__doc__))


def exists(name):
    try:
        pkgutil.resolve_name(name)
    except (AttributeError, ImportError):
        return False
    return True


def test_every_public_package_is_in_the_reference():
    found = {module.name for module in pkgutil.iter_modules(skhsi.__path__)}
    packages = {f"skhsi.{name}" for name in found - INTERNAL if name[0] != "_"}
    assert set(MODULES) == {"skhsi", *packages}


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_has_see_also_and_references(name):
    assert sections(name)["See Also"]
    is_error_or_warning = issubclass(PUBLIC[name], Exception)
    assert sections(name)["References"] or is_error_or_warning


@pytest.mark.parametrize("name", PUBLIC)
def test_the_names_in_see_also_exist(name):
    package = name.rpartition(".")[0]
    for entries, _ in sections(name)["See Also"]:
        for other, _ in entries:
            places = other, f"{package}.{other}", f"{name}.{other}"
            assert any(map(exists, places)), other
