"""The numba defaults that all kernels share."""

import sys
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any, TypeVar, cast

# numba imports `coverage` if it can, and breaks on the coverage/ folder of a results folder that Python runs in.
if "coverage" not in sys.modules and (_spec := find_spec("coverage")) and _spec.origin is None:
    sys.modules["coverage"] = None  # type: ignore[assignment]

import numba

from utrswitch.stats.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., object])
_njit = partial(cast(Any, numba.njit), nogil=True, error_model="numpy", no_cfunc_wrapper=True)


def kernel(function: Function, **options: bool) -> Function:
    """Compile on first use, keep the result on disk, and release the GIL so that threads scale."""
    compiled = _njit(function, **options)
    compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def bare_kernel(function: Function) -> Function:
    """A kernel that makes no arrays, and so is spared the counting of references."""
    return kernel(function, _nrt=False)


def inner_kernel(function: Function) -> Function:
    """A bare kernel that only other kernels may call. It is stored as part of them."""
    return cast(Function, _njit(function, _nrt=False, no_cpython_wrapper=True))
