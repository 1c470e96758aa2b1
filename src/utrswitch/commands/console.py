"""Logging and progress, both on stderr."""

import logging
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from utrswitch.steps.progress import progress_log

_CLEAR_LINE = "\r\x1b[K"


def one_line(text: str) -> str:
    """Users' text may hold line breaks and terminal codes, which are shown rather than obeyed."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text.strip())


class _Console(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._warned: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        text, terminal = one_line(record.getMessage()), sys.stderr.isatty()
        if record.levelno == logging.WARNING:
            if text in self._warned:  # a step's warning comes again in the summary
                return
            self._warned.add(text)
        if record.name == progress_log.name:
            shown = _CLEAR_LINE + text[: shutil.get_terminal_size().columns - 1] if terminal else ""
        else:
            label = f"{record.levelname.capitalize()}: " if record.levelno >= logging.WARNING else ""
            shown = f"{_CLEAR_LINE if terminal else ''}{label}{text}\n"
            if record.exc_info:
                shown += logging.Formatter().formatException(record.exc_info) + "\n"
        sys.stderr.write(shown)
        sys.stderr.flush()


def set_level(level: int) -> None:
    logging.getLogger("utrswitch").setLevel(level)
    progress_log.setLevel(level)


@contextmanager
def console_logging() -> Iterator[logging.Logger]:
    logger, handler = logging.getLogger("utrswitch"), _Console()
    level = logger.level
    logger.addHandler(handler)
    set_level(logging.INFO)
    try:
        yield logger
    finally:
        progress_log.info("")
        logger.removeHandler(handler)
        logger.setLevel(level)
        progress_log.setLevel(logging.WARNING)


def warn(warnings: Iterable[str]) -> None:
    """A step that runs alone has no summary to carry its warnings."""
    for warning in warnings:
        logging.getLogger(__name__).warning("%s", warning)
