"""The `utrswitch` command. Failures that the user can mend become one line and an exit code here, and only here."""

import importlib
import logging
import os
import re
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType

import click

from utrswitch import __version__
from utrswitch.commands.console import console_logging, set_level
from utrswitch.commands.process import tune_process
from utrswitch.errors import InputError, UsageError, describe_os_error

COMMANDS = (
    *(
        "run",
        "demo",
        "plan",
        "regions",
        "coverage",
        "libraries",
        "changepoint",
        "mdfdr",
        "sites",
        "cells",
        "gather",
        "mbeta",
    ),
    *("enrich", "compare", "export", "motifs", "report", "plot", "phenotypes", "simulate", "sheet"),
)
BAD_INPUT, BAD_USAGE, INTERRUPTED, TERMINATED = 1, 2, 130, 143

# Our own threads fill the cores, and a threaded BLAS would also make sums depend on how many there are.
_BLAS_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_CONTEXT = {"help_option_names": ["-h", "--help"], "max_content_width": 110}


def _set_level(_context: click.Context, parameter: click.Parameter, given: bool) -> None:
    if given:
        set_level(logging.DEBUG if parameter.name == "debug" else logging.WARNING)


def _with_common_options(command: click.Command) -> click.Command:
    if not any(parameter.name == "debug" for parameter in command.params):
        for name, text in ("--quiet", "Show only warnings and errors."), ("--debug", "Show details and tracebacks."):
            click.option(name, is_flag=True, expose_value=False, is_eager=True, callback=_set_level, help=text)(command)
        click.version_option(__version__, prog_name="utrswitch", message="%(prog)s %(version)s")(command)
    return command


def load_command(name: str) -> click.Command:
    return _with_common_options(importlib.import_module(f"utrswitch.commands.{name}").command)


class _Commands(click.Group):
    """Imports a subcommand only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return load_command(cmd_name) if cmd_name in COMMANDS else None


@_with_common_options
@click.group(cls=_Commands)
def cli() -> None:
    """Find the genes that change their 3'UTR length between conditions.

    \b
    Try it:        utrswitch demo --outdir demo
    On your data:  utrswitch run --input samples.csv --annotation genes.gtf --outdir results

    `run` chains the steps below. Each also runs alone, and has its own --help.
    """


def main(argv: Sequence[str] | None = None, *, step: str | None = None) -> int:
    """Run the command, or only its subcommand `step` as the scripts in bin/ do, and return the exit code."""
    os.environ.update(dict.fromkeys(_BLAS_THREADS, "1"))
    if argv is None:
        tune_process()
    with console_logging() as logger, _unwinding_on_termination():
        try:
            command = load_command(step) if step else cli
            name = None if step else "utrswitch"
            return command.main(argv, name, standalone_mode=False, **_CONTEXT) or 0  # type: ignore[call-overload]
        except click.exceptions.NoArgsIsHelpError as error:
            error.show()
            return BAD_USAGE
        except (click.Abort, click.ClickException, InputError, OSError, MemoryError, UnicodeEncodeError) as error:
            message, code = _explain(error)
            logger.error("%s", message, exc_info=logger.level == logging.DEBUG)
            return code


def _explain(error: Exception) -> tuple[str, int]:
    if isinstance(error, click.Abort):
        return "Interrupted.", INTERRUPTED
    if isinstance(error, click.ClickException):
        context = getattr(error, "ctx", None)
        hint = f" See `{context.command_path} --help`." if context else ""
        message = " ".join(error.format_message().split())
        if "unexpected extra argument" in message:
            message += ". Join a list with commas, and put quotes around a value with spaces."
        return message + hint, error.exit_code
    if isinstance(error, MemoryError):
        return "Out of memory. Use fewer --threads, or a larger machine.", BAD_INPUT
    if isinstance(error, UnicodeEncodeError):
        return f"{error.object!a} cannot be written in this locale's {error.encoding}. Set LC_ALL=C.UTF-8.", BAD_INPUT
    if isinstance(error, OSError):
        return describe_os_error(error), BAD_INPUT
    return _from_here(str(error)), BAD_USAGE if isinstance(error, UsageError) else BAD_INPUT


def _from_here(message: str) -> str:
    """Name files from the working folder, whose own path would fill the few lines that Galaxy shows."""
    with suppress(OSError):  # the folder may be gone
        message = re.sub(rf"(?<!\S){re.escape(str(Path.cwd()))}/(?=\S)", "", message)
    return message


@contextmanager
def _unwinding_on_termination() -> Iterator[None]:
    """Let a scheduler's SIGTERM clear away scratch files, as Ctrl-C does."""

    def stop(_signal: int, _frame: FrameType | None) -> None:
        sys.exit(TERMINATED)

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
