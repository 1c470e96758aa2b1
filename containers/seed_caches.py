"""Imported whenever the image's Python starts.

numba and matplotlib use a cache only if they can write to it, and the image may be read-only. So each gets a scratch
folder of links to what was cached when the image was built. An entry point could not do this: Nextflow skips it.
"""

import atexit
import os
import shutil
import sys
import tempfile
from pathlib import Path


def seed(variable: str, name: str) -> None:
    if variable in os.environ:  # set by the user, or by the process that started this one
        return
    scratch = tempfile.mkdtemp(prefix=f"utrswitch-{name}-")
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    shutil.copytree(Path(sys.prefix, "cache", name), scratch, copy_function=os.symlink, dirs_exist_ok=True)
    os.environ[variable] = scratch


seed("NUMBA_CACHE_DIR", "numba")
seed("MPLCONFIGDIR", "matplotlib")
