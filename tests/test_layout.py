import ast
import subprocess
import sys
from pathlib import Path

import skhsi

LAYERS = [
    ["utils"],
    ["scene"],
    ["library"],
    ["base"],
    ["preprocessing"],
    ["unmixing"],
    ["classification"],
    ["metrics", "model_selection"],
    ["datasets", "io", "plot"],
    ["cli"],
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


def test_imports_point_up_the_layers():
    paths = list(ROOT.glob("*/*.py"))
    assert {path.parent.name for path in paths} == set(LEVELS)
    for path in paths:
        for parts in imported_names(path):
            if parts[0] == "skhsi":
                level = LEVELS.get(parts[1], LEVELS["scene"])
                assert level <= LEVELS[path.parent.name], f"{path} imports {parts}"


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
        "pooch",
        "rasterio",
        "xarray",
    ]
    imports = "; ".join(f"import skhsi.{name}" for name in LEVELS)
    program = f"import sys; sys.modules.update(dict.fromkeys({extras})); {imports}"
    subprocess.run([sys.executable, "-c", program], check=True)
