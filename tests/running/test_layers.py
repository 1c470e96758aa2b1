"""Imports point one way, wherever in a file they stand."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import utrswitch

PACKAGE = Path(utrswitch.__file__).parent
# Each room may import itself and the rooms in the rows below it.
ROOMS = [
    {"commands", "api"},
    {"steps"},
    {"report"},
    {"plots", "enrichment", "motifs", "simulate", "cohorts"},
    {"results"},
    {"mbeta"},
    {"switching"},
    {"cells"},
    {"sites"},
    {"coverage"},
    {"design", "reference"},
    {"settings"},
    {"files"},
    {"stats", "errors", "threads"},
]
# The same within `switching`, whose own modules stand above these.
ENGINE = ["yardsticks", "published", "events", "estimate", "test", "cuts", "bias", "counting", "hidden", "constants"]
DEPTH = {room: depth for depth, rooms in enumerate(ROOMS) for room in rooms}
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path
    for path in PACKAGE.rglob("*.py")
    if not path.stem.startswith("__")
}


def imports_of(path):
    names = set()
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names.update([node.module, *(f"{node.module}.{alias.name}" for alias in node.names)])
    return names & MODULES.keys()


IMPORTS = {module: imports_of(path) for module, path in MODULES.items()}


def is_allowed(module, imported):
    (room, *inner), (other, *other_inner) = module.split(".")[1:], imported.split(".")[1:]
    if room == other == "switching":
        return engine_depth(inner[0]) <= engine_depth(other_inner[0])
    return room == other or DEPTH[room] < DEPTH[other]


def engine_depth(part):
    return ENGINE.index(part) if part in ENGINE else -1


def test_no_import_points_up():
    assert [(module, other) for module in IMPORTS for other in IMPORTS[module] if not is_allowed(module, other)] == []


def test_no_modules_import_each_other_in_a_circle():
    assert set(TopologicalSorter(IMPORTS).static_order()) == MODULES.keys()


def test_no_class_name_is_defined_twice():
    trees = [ast.parse(path.read_text()) for path in MODULES.values()]
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
