"""Turns users' names into names that are safe in a path and a shell."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence

_LONGEST = 100  # bytes, which leaves room for a suffix and a scratch prefix
_RESULT_FOLDERS = frozenset(
    {
        "apaeval",
        "cells",
        "comparison",
        "coverage",
        "multiqc",
        "notes",
        "pipeline_info",
        "qc",
        "qtl",
        "report_files",
        "set_aside",
    }
)


def safe_name(name: str, *, ascii_only: bool = False) -> str:
    safe = re.sub(r"[^\w.+-]+", "_", name, flags=re.ASCII if ascii_only else 0)
    return re.sub(r"^(?=[.-])", "_", safe.encode()[:_LONGEST].decode(errors="ignore").rstrip("."))


def distinct_names(names: Sequence[str], *, ascii_only: bool = False) -> list[str]:
    """Safe names that differ in more than letter case. Those that would not get a digest of the original."""
    safe = [safe_name(name, ascii_only=ascii_only) for name in names]
    uses = Counter(name.casefold() for name in safe)
    return [
        short if short and uses[short.casefold()] == 1 else f"{short}_{hashlib.sha256(name.encode()).hexdigest()[:8]}"
        for name, short in zip(names, safe, strict=True)
    ]


def is_taken(folder: str) -> bool:
    """Whether a contrast's folder of this name could be in the way of other results."""
    return folder.casefold() in _RESULT_FOLDERS or folder.casefold().endswith(
        (".tsv", ".json", ".html", ".pdf", ".ipynb", ".h5ad")
    )
