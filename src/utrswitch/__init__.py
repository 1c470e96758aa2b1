"""Find the genes that change their 3'UTR length between conditions.

>>> results = utrswitch.run("samples.csv", "results", annotation="genes.gtf")
>>> results.switches().query("call == 'shortened'")
"""

import importlib
from typing import TYPE_CHECKING

from utrswitch.errors import InputError, UsageError

if TYPE_CHECKING:
    from utrswitch.api import (
        Results,
        call_switches,
        check_design,
        demo,
        extract_coverage,
        make_regions,
        run,
        simulate_data,
        write_phenotypes,
    )

__version__ = "0.2.0"
__all__ = [
    "InputError",
    "Results",
    "UsageError",
    "call_switches",
    "check_design",
    "demo",
    "extract_coverage",
    "make_regions",
    "run",
    "simulate_data",
    "write_phenotypes",
]


def __getattr__(name: str) -> object:
    """The API brings pandas with it, so it loads on first use and `--help` stays quick."""
    if name not in __all__:
        raise AttributeError(f"module 'utrswitch' has no attribute {name!r}")
    return getattr(importlib.import_module("utrswitch.api"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
