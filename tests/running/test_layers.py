"""Imports point one way, wherever in a file they stand."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import utrswitch

PACKAGE = Path(utrswitch.__file__).parent
# Each part may import itself and the parts in the rows below it.
LAYERS = [
    {"commands", "api"},
    {"steps"},
    {"report"},
    {"switching", "enrichment", "exports", "motifs", "plots", "regions", "simulate"},
    {"sites"},
    {"inputs", "outputs"},
    {"settings", "model"},
    {"stats", "errors", "threads"},
]
DEPTH = {part: depth for depth, parts in enumerate(LAYERS) for part in parts}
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
    part, other = module.split(".")[1], imported.split(".")[1]
    return part == other or DEPTH[part] < DEPTH[other] or {part, other} == {"inputs", "outputs"}


def test_no_import_points_up():
    assert [(module, other) for module in IMPORTS for other in IMPORTS[module] if not is_allowed(module, other)] == []


def test_no_modules_import_each_other_in_a_circle():
    assert set(TopologicalSorter(IMPORTS).static_order()) == MODULES.keys()
