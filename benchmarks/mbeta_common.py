"""What the mBeta benchmarks share: running the test and edgeR on a matrix, and scoring calls against the truth."""

import hashlib
import subprocess
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from utrswitch.mbeta.design import TwoGroups
from utrswitch.settings.mbeta import MbetaSettings
from utrswitch.stats.fdr import benjamini_hochberg
from utrswitch.steps.mbeta import prepare_test


def run_mbeta(counts: np.ndarray, target: np.ndarray, blocks: np.ndarray | None = None, **options: str) -> pd.DataFrame:
    """Each feature's p-value and the direction of its change. `counts` is features by samples."""
    counts = np.ascontiguousarray(counts.T, dtype=float)
    design = TwoGroups(np.ones(len(target)), target, blocks)
    result = prepare_test(counts, design, MbetaSettings(threads=1, **options)).run(counts)
    return pd.DataFrame({"p_value": result.p_values, "change": result.log_fold_change})


def run_edger(tables: Sequence[np.ndarray], workdir: Path, reuse: bool = True) -> list[pd.DataFrame]:
    """The same from edgeR's quasi-likelihood test, with its CPU seconds. Results are kept in `workdir`."""
    workdir.mkdir(parents=True, exist_ok=True)
    paths = [workdir / hashlib.sha256(table.tobytes()).hexdigest()[:16] for table in tables]
    new = {path: table for path, table in zip(paths, tables, strict=True) if not (reuse and _result(path).exists())}
    for path, table in new.items():
        pd.DataFrame(table).to_csv(path, sep="\t")
    if new:
        subprocess.run(["Rscript", Path(__file__).with_name("mbeta_edger.R"), *new], check=True)
    return [pd.read_csv(_result(path), sep="\t").rename(columns={"quasi": "p_value"}) for path in paths]


def _result(path: Path) -> Path:
    return path.with_suffix(".edger")


def score(result: pd.DataFrame, direction: np.ndarray, alpha: float = 0.05) -> tuple[int, int]:
    """True and false calls. A call that points the wrong way is false."""
    called = benjamini_hochberg(result["p_value"].to_numpy()) <= alpha
    true = int((called & (direction != 0) & (np.sign(result["change"]) == direction)).sum())
    return true, int(called.sum()) - true
