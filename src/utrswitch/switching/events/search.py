"""From genes to their candidate events."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

import numpy as np
import pandas as pd

from utrswitch.coverage.library import Library
from utrswitch.reference.region import Region
from utrswitch.settings.switching import ChangepointSettings
from utrswitch.switching.constants import SHORTEST_WINDOW, SITE_DOUBT
from utrswitch.switching.counting.layout import BIN
from utrswitch.switching.counting.projection import fragments
from utrswitch.switching.counting.survey import RegionSurvey, is_unstranded
from utrswitch.switching.events.anatomy import GeneLayout
from utrswitch.switching.events.candidate import Candidate
from utrswitch.switching.events.discovery import GeneEvents
from utrswitch.switching.events.falls import pool
from utrswitch.switching.events.gene_reads import Pooling
from utrswitch.switching.events.sources import ReadModel
from utrswitch.switching.events.splice_sites import IntronsOf, splice_maps


def genes_of(regions: Sequence[Region]) -> list[list[int]]:
    genes = defaultdict(list)
    for number, region in enumerate(regions):
        genes[region.chrom, region.strand, region.gene_id].append(number)
    return list(genes.values())


def end_bases(regions: Sequence[Region], survey: RegionSurvey, limit: int) -> np.ndarray:
    """What each region's end rests on."""
    beyond = survey.extent - np.array([region.end - region.start for region in regions])
    capped = (beyond > 0) & (beyond > limit - SHORTEST_WINDOW)
    return np.select(
        [capped, survey.runs_on, survey.annotated_end], ["max_extension", "neighbour", "annotation"], "reads"
    )


def basis_of_ends(tests: pd.DataFrame, survey: RegionSurvey, bases: np.ndarray) -> pd.Series:
    """For tandem rows, which may stop short of the survey's end where another transcript could have made its reads."""
    plus, order = tests["strand"] == "+", tests["order"]
    length = (tests["end_used"] - tests["start"].where(plus, tests["end"])).abs() + 1
    annotated = (length - (tests["end"] - tests["start"] + 1)).abs() < BIN
    short = length < survey.extent[order] - SHORTEST_WINDOW
    basis = np.where(short, np.where(annotated, "annotation", "reads"), bases[order])
    return pd.Series(basis, tests.index).mask(length.isna())


def find_candidates(
    regions: Sequence[Region],
    genes: Sequence[list[int]],
    libraries: Sequence[Library],
    model: ReadModel,
    settings: ChangepointSettings,
    introns_of: IntronsOf,
) -> list[Candidate]:
    survey, biases = model.survey, model.biases
    lag, margin = biases.lag * BIN, biases.dropped * BIN + int(survey.shift.max())
    surveyed = [libraries[number] for number in survey.libraries]
    sources = [fragments(int(survey.shift[number])) for number in survey.libraries]
    basis, dispersion = (
        end_bases(regions, survey, settings.max_extension),
        float(biases.dispersion.mean() * model.texture.clumping),
    )
    overhang = round(max(library.read_length for library in surveyed)) + int(survey.shift.max()) + SITE_DOUBT
    unstranded = is_unstranded(libraries)
    layout = GeneLayout(regions, survey, len(surveyed) / len(libraries), unstranded)
    expressed = [gene for gene in genes if survey.reads[gene].max() >= settings.min_reads]
    found: list[Candidate] = []
    for chrom, own in groupby(expressed, lambda gene: regions[gene[0]].chrom):
        splices, grid = splice_maps(surveyed, chrom, introns_of), layout.new_grid()
        laid_out = [
            one for gene in own if (one := layout.add(gene, splices[regions[gene[0]].strand], settings.min_reads))
        ]
        reads = grid.pooled(surveyed, sources, settings.workers) / dispersion
        coverage = pool(reads, grid.exposure().astype(float), laid_out, regions, model.texture.bumps)
        pooling = Pooling(
            regions, survey.extent, basis, coverage, model.texture.bumps, dispersion, lag, margin, overhang, unstranded
        )
        for anatomy in laid_out:
            found += GeneEvents(anatomy, pooling).candidates(settings.events)
    return found
