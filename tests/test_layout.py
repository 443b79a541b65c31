import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import skhsi
from tests.estimators import ESTIMATORS

LAYERS = [
    ["utils"],
    ["scene"],
    ["library"],
    ["base"],
    ["preprocessing"],
    ["unmixing"],
    ["classification"],
    ["detection"],
    ["regression"],
    ["metrics", "model_selection"],
    ["io"],
    ["datasets", "plot"],
    ["testing", "cli"],
]
LEVELS = {name: level for level, names in enumerate(LAYERS) for name in names}
ROOT = Path(skhsi.__file__).parent


def imported_names(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def own_imports():
    """Yield each module's package, its path, and each name that it takes from skhsi."""
    for path in ROOT.rglob("*.py"):
        package = path.relative_to(ROOT).parts[0].removesuffix(".py")
        for parts in imported_names(path):
            if parts[0] == "skhsi" and package[0] != "_":
                yield package, path, parts


def test_imports_point_up_the_layers():
    assert {package for package, _, _ in own_imports()} == set(LEVELS)
    for package, path, parts in own_imports():
        level = LEVELS.get(parts[1], LEVELS["scene"])
        assert level <= LEVELS[package], f"{path} imports {parts}"


def test_no_package_imports_a_private_name_of_another():
    for package, path, parts in own_imports():
        is_private = any(re.match("_[^_]", part) for part in parts)
        assert parts[1] == package or not is_private, f"{path} imports {parts}"


def test_the_command_line_uses_only_exported_names():
    for package, path, (*module, name) in own_imports():
        if package == "cli" and module[1:2] != ["cli"] and name != "__version__":
            assert name in import_module(".".join(module)).__all__, f"{path}: {name}"


def test_no_modules_import_each_other():
    needs = {}
    for _, path, parts in own_imports():
        for module in parts[1:], parts[1:-1]:
            if (target := ROOT / f"{'/'.join(module)}.py").exists():
                needs.setdefault(path, set()).add(target)
    assert len(list(TopologicalSorter(needs).static_order())) > 100


def test_an_estimator_has_at_most_one_of_our_bases():
    for cls in ESTIMATORS:
        _, *bases = (c for c in cls.__mro__ if c.__module__.startswith("skhsi"))
        assert len(bases) <= 1, cls


def test_only_public_scikit_learn_is_imported():
    for path in ROOT.rglob("*.py"):
        for parts in imported_names(path):
            is_private = any(part.startswith("_") for part in parts)
            assert not (parts[0] == "sklearn" and is_private), f"{path}: {parts}"


def test_importing_needs_no_extra():
    extras = [
        "dask",
        "distributed",
        "h5py",
        "matplotlib",
        "pandas",
        "pooch",
        "pyogrio",
        "shapely",
        "rasterio",
        "xarray",
    ]
    imports = "; ".join(f"import skhsi.{name}" for name in LEVELS)
    program = f"import sys; sys.modules.update(dict.fromkeys({extras})); {imports}"
    subprocess.run([sys.executable, "-c", program], check=True)
