"""Where compiled kernels are kept.

numba's own cache sees a change only in a kernel's own file, though the kernels that it calls are compiled into it. It
also reads no folder that it cannot write to, and fails if there is none that it can.
"""

import hashlib
import os
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import IndexDataCacheFile, NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.misc.appdirs import AppDirs

PACKAGE = Path(__file__).parents[1]
_INSTALLED = PACKAGE / "__pycache__"
_PREFIX = f"utrswitch-kernels-{sys.implementation.cache_tag}-"


def _source_digest() -> str:
    digest = hashlib.sha256(numba.__version__.encode())
    for path in sorted(PACKAGE.rglob("[!.]*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


# Taken on import, so that a session which outlives an update does not store its old kernels as the new ones.
_FOLDER = _PREFIX + _source_digest()


@cache
def _folders() -> list[Path]:
    """All are read, and the first that allows it is written to. With none, each process compiles for itself."""
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    bases = [chosen] if chosen else [_INSTALLED, AppDirs("numba", appauthor=False).user_cache_dir]
    return [Path(base, _FOLDER) for base in bases]


class KernelCache(NullCache):
    def __init__(self, function: Callable[..., object]) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"

    def _file(self, folder: Path, key: object) -> IndexDataCacheFile:
        """One for each signature and processor, so that processes which compile at once cannot mix them up."""
        return IndexDataCacheFile(str(folder), f"{self._name}-{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}", 0)

    def load_overload(self, sig: Any, target_context: Any) -> CompileResult | None:
        key = sig, target_context.codegen().magic_tuple()
        for folder in _folders():
            with suppress(OSError):
                if stored := self._file(folder, key).load(key):
                    rtsys.initialize(target_context)  # all that running needs; numba would load its whole compiler
                    return CompileResult._rebuild(target_context, *stored)
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # it holds addresses of this process
            return
        key = sig, cres.codegen.magic_tuple()
        for folder in _folders():
            with suppress(OSError):
                if not folder.exists() and folder.parent == _INSTALLED:
                    for outdated in set(_INSTALLED.glob(f"{_PREFIX}*")) - {folder}:
                        shutil.rmtree(outdated, ignore_errors=True)
                folder.mkdir(parents=True, exist_ok=True)
                self._file(folder, key).save(key, cres._reduce())
                return
