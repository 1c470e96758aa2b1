"""What a run will do: its samples, contrasts and shards."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Sample:
    name: str
    file_name: str  # safe in a path and a shell, and unique whatever the letter case; no suffix
    files: tuple[str, ...]  # alignments, tracks, a per-sample file or a file of counts; empty with a count table
    strandedness: str  # "auto", "forward", "reverse" or "unstranded"
    condition: str  # the level of the main variable
    covariates: dict[str, str]  # the sheet's other columns
    strands: tuple[str, ...] = ()  # "+" or "-" for each of `files` where they are tracks by strand, else empty


@dataclass(frozen=True)
class Contrast:
    """One question, as a linear model with full rank. Every per-sample tuple follows `samples`.

    The model has a mean for each stratum, the `covariates` and the `tested` columns. With one tested column, a
    positive coefficient means more in the target. With several, the first is the one whose sign is reported.
    """

    id: str  # names the folder of its results
    kind: str  # "two_groups", "numeric", "all_levels" or "interaction"
    variable: str
    reference: str
    target: str
    blocking: tuple[str, ...]
    samples: tuple[str, ...]  # those that take part, in the plan's order
    levels: tuple[str, ...]  # each sample's value of the variable
    side: tuple[int, ...]  # -1 reference, 1 target, 0 neither: the samples that reads and usage are quoted for
    strata: tuple[int, ...]  # codes from 0 of the blocking factor with the most levels; all 0 without one
    covariates: tuple[tuple[float, ...], ...]  # samples by other nuisance columns; no intercept
    tested: tuple[tuple[float, ...], ...]  # samples by tested columns; a unit step goes from reference to target
    interaction: tuple[str, ...] = ()  # the second column, its reference and its target; `side` marks the diagonals


@dataclass(frozen=True)
class Plan:
    assay: str  # "rnaseq", "3prime" or "counts", which may be one table or a file for each sample
    samples: tuple[Sample, ...]  # sorted by name, so the sheet's row order cannot matter
    contrasts: tuple[Contrast, ...]  # empty for a sheet with one condition
    shards: int  # set by the number of samples, never by the thread count
    warnings: tuple[str, ...] = ()  # about how the sheet and the design were read
    assay_given: bool = True  # or else `assay` is a guess, which the libraries will settle
    cells: bool = False  # whether the samples are libraries of single cells, whose sums get a plan of their own
