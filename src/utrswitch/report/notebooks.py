"""Runs a shipped notebook with papermill, in this very Python and with no home folder or network."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import papermill
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbformat import NotebookNode

import utrswitch
from utrswitch.errors import InputError

MAX_SOCKET_FOLDER = 70  # a socket's whole path must fit in 104 bytes
_KERNEL_OPTIONS = (
    "--HistoryManager.enabled=False",
    "--InteractiveShellApp.ignore_cwd=True",
    "--InteractiveShellApp.extra_extensions=utrswitch.report.kernel",
    "--InteractiveShellApp.reraise_ipython_extension_failures=True",
)


def notebook_path(name: str) -> Path:
    """Inside the package when installed from a wheel, and at the top of a checkout otherwise."""
    package = Path(utrswitch.__file__).parent
    return (package if (package / "notebooks").is_dir() else package.parents[1]) / "notebooks" / name


def execute(name: str, results: Path, parameters: dict[str, Any]) -> NotebookNode:
    """Run it inside the results folder, just as a reader would later."""
    short = None if len(tempfile.gettempdir().encode()) < MAX_SOCKET_FOLDER else "/tmp"
    with tempfile.TemporaryDirectory(prefix="utrswitch", dir=short) as scratch:
        try:
            notebook = papermill.execute_notebook(
                notebook_path(name),
                None,
                parameters,
                progress_bar=False,
                request_save_on_cell_execute=False,
                start_timeout=300,
                kernel_manager_class=_kernel_manager(Path(scratch)),
                resources={"metadata": {"path": str(results)}},
                shutdown_kernel="immediate",
            )
        except (papermill.PapermillExecutionError, RuntimeError) as error:  # the second: a kernel that was killed
            cause = str(error) if isinstance(error, RuntimeError) else f"{error.ename}: {error.evalue}"
            raise _failure(results, cause) from error
    for output in (output for cell in notebook.cells for output in cell.get("outputs", ())):
        if output.output_type == "error":  # in showing a section, which does not stop the notebook
            raise _failure(results, f"{output.ename}: {output.evalue}")
    notebook.metadata.pop("papermill")  # this, and what libraries print, holds paths of this machine
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.output_type != "stream"]
    return notebook


def _failure(results: Path, cause: str) -> InputError:
    return InputError(f"{results}: the report could not be made ({' '.join(cause.split())}). The tables are unchanged.")


def _kernel_manager(scratch: Path) -> type[AsyncKernelManager]:
    imports = os.pathsep.join(str(Path(folder).resolve()) for folder in sys.path if folder)
    spec = KernelSpec(
        # -P keeps files of the results folder from being imported in place of libraries.
        argv=[sys.executable, "-P", "-m", "ipykernel_launcher", "-f", "{connection_file}", *_KERNEL_OPTIONS],
        env={"IPYTHONDIR": str(scratch), "TMPDIR": str(scratch), "PYTHONPATH": imports},
        language="python",
    )

    class OwnKernel(AsyncKernelManager):
        def __init__(self, **options: Any) -> None:
            files = {"ip": str(scratch / "socket"), "connection_file": str(scratch / "kernel.json")}
            super().__init__(**options, transport="ipc", **files)

        @property
        def kernel_spec(self) -> KernelSpec:
            return spec

    return OwnKernel
