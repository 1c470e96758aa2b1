"""In RNA-seq, a change in splicing within a last exon leaves the same step as a change of poly(A) site."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import pandas as pd
from scipy import special

from utrswitch.coverage.library import Library
from utrswitch.errors import InputError
from utrswitch.reference.region import Region
from utrswitch.stats.overlaps import points_inside
from utrswitch.switching.constants import (
    END_SLACK,
    FEWEST_EVENT_READS,
    LEAST_FALL,
    LEAST_ISOFORM_SHARE,
    LEVEL_DOUBT,
    MINOR_SHARE,
    SELDOM,
    SITE_DOUBT,
)
from utrswitch.switching.counting.geometry import span
from utrswitch.switching.cuts.foreign import NEIGHBOUR
from utrswitch.switching.events.splice_sites import (
    UNKNOWN,
    Introns,
    IntronsOf,
    is_credible,
    pooled,
    reach,
    shows_splicing,
)
from utrswitch.switching.test.findings import Findings
from utrswitch.switching.test.question import Question
from utrswitch.threads import in_order


@dataclass(frozen=True)
class UtrIntrons:
    """The introns that reads show in regions, as offsets from the region's start. Either edge may lie outside it."""

    region: np.ndarray
    donor: np.ndarray
    acceptor: np.ndarray
    flow: np.ndarray  # introns by libraries
    from_reads: bool  # steps in a track are no proof of splicing
    reach: np.ndarray  # of each library, which turns its flows into reads; 0 if it shows no splicing


def utr_introns(
    regions: Sequence[Region],
    index: np.ndarray,
    extent: np.ndarray,
    libraries: Sequence[Library],
    introns_of: IntronsOf,
    workers: int,
) -> UtrIntrons:
    showing = [number for number, library in enumerate(libraries) if shows_splicing(library)]
    found = [(*np.empty((3, 0), int), np.empty((0, len(libraries))))]
    for chrom, group in groupby(index.tolist() if showing else (), lambda number: regions[number].chrom):
        numbers = np.array(list(group))
        starts = np.array([span(regions[number])[0] for number in numbers])
        on_plus = np.array([regions[number].strand == "+" for number in numbers])
        strands = {"+": on_plus, "-": ~on_plus}
        bounds = {strand: (starts[own] + 1, starts[own] + extent[numbers[own]]) for strand, own in strands.items()}

        def inside(library: int, chrom: str = chrom, bounds: dict = bounds) -> dict[str, Introns]:
            introns = introns_of(libraries[library], chrom)
            return {strand: own.take(np.unique(_touching(own, *bounds[strand])[1])) for strand, own in introns.items()}

        parts = list(in_order(inside, showing, workers))
        for strand, own in strands.items():
            introns, row = pooled(part[strand] for part in parts)
            flow = np.zeros((len(introns.flow), len(libraries)))
            flow[row, np.repeat(showing, [len(part[strand].flow) for part in parts])] = np.concatenate(
                [part[strand].flow for part in parts]
            )
            credible = is_credible(introns)
            introns, flow = introns.take(credible), flow[credible]
            region, row = _touching(introns, *bounds[strand])
            region, row, acceptor = _paired(introns, region, row)
            origin = starts[own][region]
            found.append((numbers[own][region], introns.donor[row] - origin, acceptor - origin, flow[row]))
    reaches = np.array([reach(library) * shows_splicing(library) for library in libraries])
    region, donor, acceptor, flow = map(np.concatenate, zip(*found, strict=True))
    return UtrIntrons(region, donor, acceptor, flow, any(library.has_junctions for library in libraries), reaches)


def _touching(introns: Introns, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a stretch and an intron that has an edge in it."""
    size = max(len(introns.donor), 1)
    stretch, edge = points_inside(starts, ends, np.concatenate([introns.donor, introns.acceptor]))
    return np.divmod(np.unique(stretch * size + edge % size), size)


def _paired(introns: Introns, region: np.ndarray, row: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Add each intron's acceptor. In a track that is the next sheer rise of a like size, if there is one."""
    donor, acceptor, flow = introns.donor[row], introns.acceptor[row].copy(), introns.flow[row]
    bounds = np.searchsorted(region, [region, region + 1])
    for fall in np.flatnonzero(acceptor == UNKNOWN):
        own = slice(*bounds[:, fall])
        alike = np.abs(np.log(flow[own] / flow[fall])) < LEVEL_DOUBT + 1 / np.sqrt(introns.reads[row[fall]])
        rises = acceptor[own][alike & (donor[own] == UNKNOWN) & (acceptor[own] > donor[fall] + SITE_DOUBT)]
        acceptor[fall] = rises.min(initial=UNKNOWN)
    whole = (donor != UNKNOWN) & (acceptor != UNKNOWN)
    return region[whole], row[whole], acceptor[whole]


def refuse_whole_genes(introns: UtrIntrons, density: np.ndarray, bare: np.ndarray) -> None:
    """`bare` are covered regions with no exons before them. Most genes have introns, and few 3'UTRs do."""
    main = (introns.donor > 0) & (2 * introns.flow.sum(1) > density[introns.region])
    spliced = len(np.unique(introns.region[main]))
    if 2 * spliced > len(bare) >= FEWEST_EVENT_READS / LEAST_FALL:
        raise InputError(
            f"The annotation's rows look like whole genes, not 3'UTRs: reads are spliced within {spliced:,} of the "
            f"{len(bare):,} that are covered. Give --annotation as GTF, GFF3 or BED12, which tell exons from introns."
        )


def without_splicing(
    found: Findings, question: Question, regions: Sequence[Region], introns: UtrIntrons, lag: int
) -> Findings:
    """Withdraw the tests whose site is a splice site, and hold the others to what splicing cannot explain.

    A site is placed `lag` bases past its fall in density.
    """
    tests = found.tests.copy()
    places = zip(tests["order"].tolist(), tests["site"].tolist(), strict=True)
    spliced = np.array(
        [any(abs(site - 1 - edge) <= SITE_DOUBT for edge in regions[order].splice_sites) for order, site in places],
        bool,
    )
    own = np.isin(introns.region, tests["order"][tests["p_value"].notna()])
    if own.any():
        rows, at_donor, kept, doubt = _explained(found, question, introns, own, lag)
        spliced[rows[at_donor]] |= introns.from_reads
        labels = tests.index[rows]
        effect, error = tests.loc[labels, "effect"], tests.loc[labels, "standard_error"]
        effect, error = effect * kept, np.hypot(error, effect * doubt)
        tests.loc[labels, "effect"], tests.loc[labels, "standard_error"] = effect, error
        allowed = np.where(doubt > 0, 2 * special.ndtr(-np.abs(effect) / error), 0)
        for column in tests.columns.intersection(["p_value", "p_middle"]):
            tests.loc[labels, column] = np.maximum(tests.loc[labels, column], allowed)
    return _withdrawn(replace(found, tests=tests), spliced, "at_splice_site")


def without_facing_exons(found: Findings, introns: UtrIntrons) -> Findings:
    """For reads with no strand. Coverage past the annotated end that is spliced may be another transcript's.

    It is what the last exon of a facing transcript looks like, and the gene's own end would then pass for a site.
    """
    tests = found.tests
    row = pd.Index(tests["order"]).get_indexer(introns.region)
    own = tests.iloc[row]
    site, end = _isoform_lengths(own)
    distal = own["order"].map(found.sample_usage.groupby("order")["reads_distal"].sum()).to_numpy(float)
    beyond = np.minimum(end, introns.donor) > (own["end"] - own["start"]).to_numpy() + END_SLACK
    used = introns.flow.sum(1) * (end - site) >= SELDOM * distal
    return _withdrawn(found, np.isin(np.arange(len(tests)), row[(row >= 0) & beyond & used]), NEIGHBOUR)


def _isoform_lengths(tests: pd.DataFrame) -> np.ndarray:
    """Two rows: the bases from each region's start to its site, and to its end."""
    first = tests["start"].where(tests["strand"] == "+", tests["end"])
    return np.array([(tests[name] - first).abs().to_numpy(float) + 1 for name in ("site", "end_used")])


def _withdrawn(found: Findings, chosen: np.ndarray, status: str) -> Findings:
    tests, orders = found.tests, found.tests["order"][chosen]
    tests = tests.assign(status=tests["status"].mask(chosen, status), p_value=tests["p_value"].mask(chosen))
    return Findings(tests, *(table[~table["order"].isin(orders)] for table in (found.sample_usage, found.segments)))


def _explained(
    found: Findings, question: Question, introns: UtrIntrons, own: np.ndarray, lag: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Put back the reads that each intron takes out of the two parts, and see what is left of their odds ratio.

    Returns the rows of the tests that have introns, whether the site is a used donor, the share of the change that is
    left, and the standard error of that share.
    """
    orders, owner = np.unique(introns.region[own], return_inverse=True)
    rows = pd.Index(found.tests["order"]).get_indexer(orders)
    tests = found.tests.iloc[rows]
    site, end = _isoform_lengths(tests)[:, owner]
    samples = found.sample_usage[found.sample_usage["order"].isin(orders)].sort_values("order", kind="stable")
    counted = samples[["reads_proximal", "reads_distal"]].to_numpy(float).reshape(len(orders), -1, 2)
    reach, flow = introns.reach[question.libraries], introns.flow[own][:, question.libraries]
    sides = np.array([(question.side == side) & (reach > 0) for side in (-1, 1)], float)
    reads = np.einsum("sl,rlp->rsp", sides, np.nan_to_num(counted)) + 0.5  # regions by sides by parts
    variance = flow / reach.clip(1) @ sides.T
    flow = flow @ sides.T  # introns by sides
    donor, acceptor = introns.donor[own], introns.acceptor[own]
    share = (flow * site[:, None] / reads[owner, :, 0]).max(1)
    covered = (
        np.diff(np.clip([0 * site, site, end], donor, acceptor), axis=0).T * (share >= LEAST_ISOFORM_SHARE)[:, None]
    )
    whole = reads.copy()
    np.add.at(whole, owner, flow[:, :, None] * covered[:, None])
    seen, left = (np.diff(np.diff(np.log(each), axis=2), axis=1)[:, 0, 0] for each in (reads, whole))
    pull = np.diff(covered[:, None] / whole[owner], axis=2)[:, :, 0]  # on each side's log odds, for a unit of flow
    error = np.sqrt(np.bincount(owner, (pull**2 * variance).sum(1)) + (LEVEL_DOUBT * (seen - left)) ** 2)
    at_donor = (share >= MINOR_SHARE) & (donor > 0) & (donor >= site - lag - SITE_DOUBT) & (donor <= site + SITE_DOUBT)
    size = np.abs(seen).clip(1e-9)
    return rows, np.bincount(owner, at_donor) > 0, (left * np.sign(seen) / size).clip(0, 1), error / size
