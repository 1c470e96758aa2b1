"""Settings for a process that runs nothing but utrswitch. A caller's Python session is left as it is."""

import atexit
import ctypes
import gc
import os
import sys

# glibc's numbers for: free memory kept, and the smallest block mapped by itself.
_MALLOC_OPTIONS = {-1: 256 << 20, -3: 32 << 20}


def tune_process() -> None:
    # Spare the collector its walks over numba and pandas, now and at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # A thread that has inflated a block should not wait long for one that imports or builds a table.
    sys.setswitchinterval(0.0005)
    # Keep what is freed: faulting fresh pages in would otherwise take a tenth of a run.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
        for option, value in _MALLOC_OPTIONS.items():
            mallopt(option, value)
