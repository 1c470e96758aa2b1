"""Libraries that prove to be the same reads twice, since they agree better than counting noise allows."""

import numpy as np
from scipy import special

from utrswitch.errors import InputError
from utrswitch.switching.constants import COPY_SCATTER, RARE
from utrswitch.switching.test.question import Question
from utrswitch.switching.test.splits import Splits

_SAME_READS = 0.02  # as COPY_SCATTER, for libraries on different sides


def originals(splits: Splits, question: Question) -> np.ndarray:
    """For each library, the first one that it is a copy of, which for most is itself. Give one split a region."""
    values, counting = splits.log_odds
    seen = (counting < 1).astype(float)
    values, counting = values * seen, np.where(seen, counting, 0)
    weighted = seen * seen.sum(1, keepdims=True) / (counting + 0.01 * seen).sum(1, keepdims=True).clip(1e-9)
    apart, noise = (weighted * values).T @ values, weighted.T @ counting
    apart = weighted.T @ values**2 - apart
    scatter, rows = ((apart + apart.T) / (noise + noise.T).clip(1e-300)).clip(0), seen.T @ seen
    alike = (scatter < COPY_SCATTER) & (rows > 0)
    alike[alike] = special.chdtr(rows[alike], (rows * scatter)[alike]) < RARE / alike.size
    tested = np.unique(question.design.columns[:, -question.design.tested :], axis=0, return_inverse=True)[1]
    tested = tested.ravel()  # numpy 2.0.0 gives a column
    reads = np.log1p(splits.distal + splits.proximal)
    for first, second in np.argwhere(np.triu(alike & (scatter < _SAME_READS) & (tested[:, None] != tested))):
        # Equal usage alone is what any table without noise has.
        if np.mean((reads[:, first] - reads[:, second]) ** 2) >= _SAME_READS * min(reads[:, first].var(), 1):
            continue
        names = question.contrast.samples
        raise InputError(
            f"Samples {names[first]!r} and {names[second]!r} hold the same reads, but {question.contrast.id} compares "
            "them. Check their files in the sample sheet."
        )
    return np.asarray(((alike & (tested[:, None] == tested)) | np.eye(len(tested), dtype=bool)).argmax(1))
