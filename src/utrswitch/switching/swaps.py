"""Samples whose expression puts them with the other group."""

import numpy as np

_SEPARATION = 0.8  # the share of a component's variance that lies between its two clusters
_LEAD = 1.5  # how much more variance than the next a component needs to be more than noise
_FEWEST_GENES = 30


def likely_swaps(reads: np.ndarray, is_target: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """From genes by samples. The first component must cut the samples cleanly in two, mostly along the labels."""
    nobody = np.zeros(len(is_target), bool)
    reads = reads[np.median(reads, axis=1) >= 20]
    if len(reads) < _FEWEST_GENES or min(is_target.sum(), (~is_target).sum()) < 3:
        return nobody
    logs = np.log(reads + 5)
    logs -= np.median(logs - logs.mean(1, keepdims=True), axis=0)
    alone = np.bincount(strata)[strata] == 1
    for stratum in np.unique(strata):
        logs[:, strata == stratum] -= logs[:, strata == stratum].mean(1, keepdims=True)
    variances, components = np.linalg.eigh(logs[:, ~alone].T @ logs[:, ~alone])
    labels = is_target[~alone]
    if len(labels) < 4 or variances[-1] < _LEAD * variances[-2]:
        return nobody
    splits = [_two_clusters(component) for component in components.T[:-4:-1]]
    if splits[0] is None or any(split is not None and len(set(split == labels)) == 1 for split in splits):
        return nobody
    wrong = splits[0] != labels if (splits[0] == labels).mean() > 0.5 else splits[0] == labels
    if all(wrong[labels == side].sum() < (labels == side).sum() / 2 for side in (False, True)):
        nobody[~alone] = wrong
    return nobody


def _two_clusters(values: np.ndarray) -> np.ndarray | None:
    ordered, sizes = np.sort(values - values.mean()), np.arange(1, len(values))
    between = np.cumsum(ordered)[:-1] ** 2 * len(values) / (sizes * sizes[::-1])
    clean = between.max() >= _SEPARATION * (ordered**2).sum()
    return values - values.mean() > ordered[between.argmax()] if clean else None
