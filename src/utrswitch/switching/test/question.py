"""A contrast of the plan, as arrays over the run's libraries."""

from dataclasses import dataclass

import numpy as np

from utrswitch.design.plan import Contrast, Plan
from utrswitch.stats.linear import Design


def design_of(contrast: Contrast) -> Design:
    size = len(contrast.samples)
    tested = np.array(contrast.tested).reshape(size, -1)
    columns = np.column_stack([np.array(contrast.covariates).reshape(size, -1), tested[:, ::-1]])
    return Design(np.array(contrast.strata), columns, tested.shape[1])


@dataclass(frozen=True)
class Question:
    contrast: Contrast
    libraries: np.ndarray  # the plan's samples that take part; the other arrays follow these
    side: np.ndarray
    design: Design

    @classmethod
    def of(cls, plan: Plan, contrast: Contrast) -> "Question":
        numbers = {sample.name: number for number, sample in enumerate(plan.samples)}
        design = design_of(contrast)
        return cls(contrast, np.array([numbers[name] for name in contrast.samples]), np.array(contrast.side), design)

    def side_sums(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Sums over the reference and over the target, of values whose last axis is all the run's libraries."""
        return values[..., self.libraries[self.side < 0]].sum(-1), values[..., self.libraries[self.side > 0]].sum(-1)

    def has_reads(self, reads: np.ndarray, least: int) -> np.ndarray:
        return np.minimum(*self.side_sums(reads)) >= least
