"""The test of Wang, Wei and Li (2014): replicates pooled, and reads the only noise."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd

from utrswitch.coverage.library import Library
from utrswitch.reference.region import Region
from utrswitch.settings.switching import ChangepointSettings
from utrswitch.sites.assign import END_SLACK
from utrswitch.switching.counting.geometry import Piece, last_bases, neighbours, span, without
from utrswitch.switching.counting.projection import ColumnGrid, cleavages, fragments
from utrswitch.switching.counting.sums import run_sums
from utrswitch.switching.counting.survey import is_unstranded
from utrswitch.switching.estimate.location import change_evidence
from utrswitch.switching.events.site_groups import SiteGroups
from utrswitch.switching.published.exact import exact_test
from utrswitch.switching.test.batch import TESTED, Choice, Untested, region_rows, untested_reasons
from utrswitch.switching.test.findings import Findings, assemble, opening_rows
from utrswitch.switching.test.question import Question
from utrswitch.switching.test.tables import COUNT_COLUMNS

_NOT_REJECTED = 3.67  # log likelihood below the best cut's, for 95% (Worsley 1986)
_MOST_POSITIONS, _MOST_CELLS = 1_500_000, 100_000_000  # at a time; cells are positions times libraries


@dataclass(frozen=True)
class Positions:
    """Regions end to end, with a column for each position, 5' to 3'."""

    rows: pd.DataFrame
    counts: np.ndarray  # libraries by columns
    edges: np.ndarray  # the first column of each region, and then the number of columns
    locate: Callable[[np.ndarray, np.ndarray], np.ndarray]  # from regions and columns to 1-based positions
    exposure: np.ndarray | None  # for RNA-seq, where usage is a ratio of densities and not a share of reads


def site_positions(groups: SiteGroups) -> Positions:
    edges = np.searchsorted(groups.region, np.arange(len(groups.rows) + 1))
    end = np.where(np.diff(edges) > 0, np.append(groups.position, 0)[edges[1:] - 1], np.nan)
    rows = groups.rows.assign(end_used=end)
    return Positions(
        rows, np.ascontiguousarray(groups.counts.T), edges, lambda _, column: groups.position[column], None
    )


def read_positions(
    regions: Sequence[Region], index: np.ndarray, libraries: Sequence[Library], three_prime: bool, workers: int
) -> Iterator[Positions]:
    """Every base of the annotated regions, less what a neighbour shares."""
    lengths = np.array([regions[number].end - regions[number].start + END_SLACK * three_prime for number in index], int)
    chunk = np.cumsum(lengths) // min(_MOST_POSITIONS, _MOST_CELLS // len(libraries))
    for part in np.split(np.arange(len(index)), np.flatnonzero(np.diff(chunk)) + 1):
        yield _project(
            [regions[number] for number in index[part]], index[part], lengths[part], libraries, three_prime, workers
        )


def _project(
    regions: list[Region],
    order: np.ndarray,
    lengths: np.ndarray,
    libraries: Sequence[Library],
    three_prime: bool,
    workers: int,
) -> Positions:
    grid, unstranded = ColumnGrid(), is_unstranded(libraries)
    for region, length in zip(regions, lengths.tolist(), strict=True):
        pieces = without([Piece(span(region)[0], span(region)[0] + length, 0)], neighbours(region, unstranded))
        grid.add(region.chrom, region.strand, pieces, 1, length)
    counts, source = np.zeros((len(libraries), grid.columns), np.float32), cleavages if three_prime else fragments()
    with ThreadPoolExecutor(workers) as pool:
        list(pool.map(lambda library, out: grid.project(library, [source], [out]), libraries, counts))
    edges, exposure = np.append(0, np.cumsum(lengths)), grid.exposure()
    status = untested_reasons(regions, libraries, run_sums(exposure, edges[:-1], edges[1:]), TESTED)
    rows = region_rows(regions, order).assign(status=status, end_used=last_bases(regions, lengths))

    def locate(region: np.ndarray, column: np.ndarray) -> np.ndarray:
        return last_bases([regions[number] for number in region], column - edges[region] + 1)

    return Positions(rows, counts, edges, locate, None if three_prime else exposure)


def published_findings(positions: Positions, question: Question, settings: ChangepointSettings) -> Findings:
    reads = run_sums(positions.counts, positions.edges[:-1], positions.edges[1:])
    rows = opening_rows(Untested(positions.rows, reads), question, settings)
    reference, target = (_whole_reads(positions.counts, question.libraries[question.side == s]) for s in (-1, 1))
    occupied = np.flatnonzero(reference + target)
    target, total, edges = target[occupied], (reference + target)[occupied], np.searchsorted(occupied, positions.edges)
    rows["status"] = rows["status"].mask((rows["status"] == TESTED) & (np.diff(edges) < 2), "single_site")
    region = np.flatnonzero(rows["status"] == TESTED)
    bounds = np.column_stack([edges[region], edges[region + 1]])
    with ThreadPoolExecutor(settings.workers) as pool:
        shares = pool.map(lambda part: _test_regions(target, total, part), np.array_split(bounds, 8 * settings.workers))
        found = np.concatenate(list(shares))
    best, first, last = occupied[found[:, 1:].astype(int)].T
    low, high = np.sort([positions.locate(region, first), positions.locate(region, last)], axis=0)
    columns = pd.DataFrame({"site": positions.locate(region, best), "site_low": low, "site_high": high})

    halves = (
        np.column_stack([positions.edges[region], best + 1]),
        np.column_stack([best + 1, positions.edges[region + 1]]),
    )
    proximal, distal = run_sums(positions.counts, *halves).swapaxes(0, 1)
    bases = None if positions.exposure is None else run_sums(positions.exposure, *halves)
    near, far = question.side_sums(proximal), question.side_sums(distal)
    choice = Choice(
        region, columns, distal, proximal, _usage(distal, proximal, bases), 0.0 * region, np.ones(len(region))
    )
    table = np.rint([far[1], near[1], far[0], near[0]])
    a, b, c, d = table + 0.5 * (table.min(0, initial=1) == 0)
    tested = {"odds_ratio": a * d / (b * c), "p_value": found[:, 0]} | dict(zip(COUNT_COLUMNS, table, strict=True))
    usage = _usage(np.column_stack(far), np.column_stack(near), bases)
    return assemble(rows, question, choice, (usage[:, 0], usage[:, 1]), tested)


def _whole_reads(counts: np.ndarray, libraries: np.ndarray) -> np.ndarray:
    """Pool libraries. Fractions, as in tracks and scaled tables, are carried on until they make a read."""
    pooled = np.zeros(counts.shape[1])
    for library in libraries:
        pooled += counts[library]
    return np.diff(np.rint(np.cumsum(pooled)), prepend=0).astype(np.int64)


def _test_regions(target: np.ndarray, total: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """For each region: the p-value, and the last position before the best, the first and the last plausible cut."""
    found = np.empty((len(bounds), 4))
    for row, (start, stop) in enumerate(bounds.tolist()):
        ours, both = target[start:stop], total[start:stop]
        _, best, p_value = exact_test(ours, both)
        whole = np.array([[0, stop - start]])
        evidence = change_evidence(ours.astype(float), both.astype(float), np.ones(stop - start), whole)[1:]
        plausible = np.flatnonzero(evidence >= evidence[best] - _NOT_REJECTED)
        found[row] = p_value, start + best, start + plausible[0], start + plausible[-1]
    return found


def _usage(distal: np.ndarray, proximal: np.ndarray, bases: np.ndarray | None) -> np.ndarray:
    reads = np.where(distal + proximal > 0, distal + proximal, np.nan)
    if bases is None:
        return distal / reads
    return np.where(reads > 0, distal / proximal.clip(0.5) * (bases[:, :1] / bases[:, 1:]), np.nan)
