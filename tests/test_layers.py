"""Imports point down the layers, and only `sources` knows where the rows are."""

import ast
import re
import tomllib
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "ckmeans"
LAYERS = [
    {"kernels"},
    {"_atomic", "_checks", "_config", "_messages", "progress"},
    {"columns"},
    {"sources"},
    {"statistics"},
    {"algorithms"},
    {"search"},
    {"models"},
    {"explain"},
    {"estimators", "matlab"},
    {"selection", "profiling", "trust", "storage", "weights"},
    {"belief", "cli", "files", "parity", "plot"},
    {"__init__", "__main__"},
]
HEIGHT = {part: height for height, layer in enumerate(LAYERS) for part in layer}
BUILD_A_DASK_FRAME = {"files/folder.py", "cli/source.py"}
MODULES = sorted(path.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("*.py"))


def height(module):
    return HEIGHT[re.split(r"[/.]", module)[0]]


def imported(module, source):
    """The full name of everything that a module imports, inside functions too."""
    package = ".".join(["ckmeans", *module.split("/")[:-1]])
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{origin}.{alias.name}" for alias in node.names)


def upward_imports(module, source):
    # The package's own face, less its version, is above everything but the front ends.
    face = HEIGHT["cli"]
    names = [name.split(".") for name in imported(module, source) if name != "ckmeans.__version__"]
    return [
        ".".join(name)
        for name in names
        if name[0] == "ckmeans" and HEIGHT.get("".join(name[1:2]), face) > height(module)
    ]


def test_imports_only_point_down():
    found = {m: upward_imports(m, (PACKAGE / m).read_text("utf-8")) for m in MODULES}
    assert {module: names for module, names in found.items() if names} == {}


@pytest.mark.parametrize(
    "source",
    [
        "from ..sources import Source",
        "from .. import plot",
        "from ckmeans import KModes",
        "import ckmeans",
        "def late():\n    import ckmeans.estimators.base",
    ],
)
def test_an_import_that_points_up_is_seen(source):
    assert upward_imports("columns/raw.py", source)


def test_nothing_above_the_sources_asks_where_the_rows_are():
    above = {module for module in MODULES if height(module) > HEIGHT["sources"]}
    for module in sorted(above - BUILD_A_DASK_FRAME):
        source = (PACKAGE / module).read_text("utf-8")
        libraries = {name.split(".")[0] for name in imported(module, source)}
        assert not libraries & {"dask", "distributed"}, module
        assert not re.search("is_dask|memmap", source), module


def test_the_wheel_is_told_of_every_package():
    settings = tomllib.loads((PACKAGE.parent / "pyproject.toml").read_text())["tool"]["setuptools"]
    found = {".".join(["ckmeans", *module.split("/")[:-1]]) for module in MODULES}
    assert set(settings["packages"]) == found | set(settings["package-dir"])
