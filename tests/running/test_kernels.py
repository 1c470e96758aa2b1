"""Compiled kernels on disk, in a small copy of the package that runs as a process of its own."""

import os
import shutil
import subprocess
import sys

import pytest

from utrswitch.stats.kernel_cache import PACKAGE

KERNEL = "from utrswitch.stats.jit import kernel\n{}\n@kernel\ndef {}(x):\n    return {}\n"
REPORT = "from utrswitch.outer import outer; print(outer(1), 'compiled' if outer.stats.cache_misses else 'loaded')"


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "utrswitch"
    shutil.copytree(PACKAGE / "stats", folder / "stats", ignore=shutil.ignore_patterns("__pycache__"))
    (folder / "__init__.py").touch()
    (folder / "inner.py").write_text(KERNEL.format("", "inner", "x + 1"))
    (folder / "outer.py").write_text(KERNEL.format("from utrswitch.inner import inner", "outer", "10 * inner(x)"))
    return folder


def run(package, script=REPORT, home="home"):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA_", "XDG_"))}
    environment["HOME"] = str(package.parent / home)
    command = [sys.executable, "-B", "-c", script]
    return subprocess.check_output(command, cwd=package.parent, env=environment, text=True).strip()


def test_a_change_to_a_kernel_renews_those_that_call_it(package):
    assert run(package) == "20 compiled"
    assert run(package, home="another user") == "20 loaded"
    (package / "inner.py").write_text(KERNEL.format("", "inner", "x + 2"))
    assert run(package) == "30 compiled"
    assert len(list((package / "__pycache__").iterdir())) == 1


def test_kernels_are_kept_at_home_or_nowhere_if_the_installation_cannot_hold_them(package):
    (package / "__pycache__").touch()  # no folder can be made here, even by root
    assert [run(package), run(package)] == ["20 compiled", "20 loaded"]
    assert run(package, home="utrswitch/inner.py") == "20 compiled"
