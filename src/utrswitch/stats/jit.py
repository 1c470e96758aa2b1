"""The numba defaults that all kernels share."""

import sys
from collections.abc import Callable
from importlib.util import find_spec
from typing import TypeVar, cast

# numba imports `coverage` if it can, and breaks on the coverage/ folder of a results folder that Python runs in.
if "coverage" not in sys.modules and (_spec := find_spec("coverage")) and _spec.origin is None:
    sys.modules["coverage"] = None  # type: ignore[assignment]

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., object])
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


class KernelCache(FunctionCache):
    def load_overload(self, sig: object, target_context: object) -> object:
        rtsys.initialize(target_context)  # all that running needs; numba would load its whole compiler
        return self._load_overload(sig, target_context)


def kernel(function: Function, **options: bool) -> Function:
    """Compile on first use, keep the result on disk, and release the GIL so that threads scale."""
    compiled = numba.njit(function, **_OPTIONS, **options)
    compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def bare_kernel(function: Function) -> Function:
    """A kernel that makes no arrays, and so is spared the counting of references."""
    return kernel(function, _nrt=False)


def inner_kernel(function: Function) -> Function:
    """A bare kernel that only other kernels may call. It is stored as part of them."""
    return cast(Function, numba.njit(function, **_OPTIONS, _nrt=False, no_cpython_wrapper=True))
