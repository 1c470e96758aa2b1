"""Hidden batches in a count table."""

from dataclasses import replace

import numpy as np

from utrswitch.mbeta.design import TwoGroups
from utrswitch.stats.linear import Design, weighted_fit
from utrswitch.switching.hidden.factors import HiddenFactor, find_factors

MOST_FEATURES, MOST_CELLS = 3000, 250_000  # the second is features times libraries
FEWEST_COUNTS = 10  # in the mean library; the log of fewer is far from normal


def hidden_factors(counts: np.ndarray, design: TwoGroups, most: int) -> list[HiddenFactor]:
    """`counts` is libraries by features, in order of rising level."""
    counts = counts[:, design.level(counts) >= FEWEST_COUNTS]
    if not counts.size:
        return []
    counts = counts[:, :: -(-counts.shape[1] // min(MOST_FEATURES, max(MOST_CELLS // len(counts), 250)))]
    blocks = np.zeros(len(counts)) if design.blocks is None else design.blocks
    covariates = [] if design.covariates is None else [design.covariates]
    linear = Design(np.unique(blocks, return_inverse=True)[1], np.column_stack([*covariates, design.target]), 1)
    logs = np.log(design.scaled(counts + 0.5)).T
    counting = 1 / (design.full_means(counts, np.ones(counts.shape)).T + 0.5)
    fit = weighted_fit(logs, np.ones(logs.shape), linear)
    extra = max(np.median((fit.residual**2 - fit.freedom * counting).sum(1)) / linear.df, 0.002)
    return find_factors(logs, counting, np.full(logs.shape, extra), linear, np.where(design.target, 1, -1), most)


def with_factors(design: TwoGroups, hidden: list[HiddenFactor]) -> TwoGroups:
    columns = [] if design.covariates is None else [design.covariates]
    columns += [factor.values[:, None] for factor in hidden if not factor.is_response]
    return replace(design, covariates=np.hstack(columns)) if columns else design
