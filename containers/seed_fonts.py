"""Imported whenever the image's Python starts.

matplotlib uses its list of fonts only if it can write beside it, and the image may be read-only. So it gets a scratch
folder of links to what was cached when the image was built. An entry point could not do this: Nextflow skips it.
"""

import atexit
import os
import shutil
import sys
import tempfile
from pathlib import Path

if "MPLCONFIGDIR" not in os.environ:  # else set by the user, or by the process that started this one
    scratch = os.environ["MPLCONFIGDIR"] = tempfile.mkdtemp(prefix="utrswitch-matplotlib-")
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    shutil.copytree(Path(sys.prefix, "cache", "matplotlib"), scratch, copy_function=os.symlink, dirs_exist_ok=True)
