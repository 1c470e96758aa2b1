"""Progress of long work. It is logged, and the command draws it only on a terminal."""

import logging
import threading
from typing import Self

progress_log = logging.getLogger("utrswitch.progress")
progress_log.setLevel(logging.WARNING)  # off until a command turns it on: in a notebook it would be a hundred lines


class Progress:
    """Call it, from any thread, with each further amount of work done."""

    def __init__(self, label: str, total: int) -> None:
        self._label, self._total = label, max(total, 1)
        self._done, self._shown = 0, -1
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        progress_log.info("")

    def __call__(self, amount: int) -> None:
        with self._lock:
            self._done += amount
            percent = min(100, 100 * self._done // self._total)
            if percent > self._shown:
                self._shown = percent
                progress_log.info("%s [%-25s] %d%%", self._label, "#" * (percent // 4), percent)
