"""The numba defaults that all kernels share."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and release the GIL so that threads scale."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
