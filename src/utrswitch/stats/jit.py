"""The numba defaults that all kernels share."""

import sys
from collections.abc import Callable
from importlib.util import find_spec
from typing import TypeVar, cast

# numba imports `coverage` if it can, and breaks on the coverage/ folder of a results folder that Python runs in.
if "coverage" not in sys.modules and (_spec := find_spec("coverage")) and _spec.origin is None:
    sys.modules["coverage"] = None  # type: ignore[assignment]

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and release the GIL so that threads scale."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
