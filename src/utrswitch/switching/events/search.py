"""From genes to their candidate events."""

from collections import defaultdict
from collections.abc import Sequence

from utrswitch.coverage.library import Library
from utrswitch.reference.region import Region
from utrswitch.settings.switching import ChangepointSettings
from utrswitch.switching.counting.layout import BIN
from utrswitch.switching.counting.projection import ColumnGrid, fragments
from utrswitch.switching.counting.survey import is_unstranded
from utrswitch.switching.events.anatomy import lay_out
from utrswitch.switching.events.candidate import Candidate
from utrswitch.switching.events.discovery import GeneEvents, pool
from utrswitch.switching.events.sources import ReadModel

_GENES_AT_ONCE = 4000
_LEAST_SHARE = 0.02  # of the main last exon's density, for another to count as expressed


def genes_of(regions: Sequence[Region]) -> list[list[int]]:
    genes = defaultdict(list)
    for number, region in enumerate(regions):
        genes[region.chrom, region.strand, region.gene_id].append(number)
    return list(genes.values())


def find_candidates(
    regions: Sequence[Region],
    genes: Sequence[list[int]],
    libraries: Sequence[Library],
    model: ReadModel,
    settings: ChangepointSettings,
) -> list[Candidate]:
    survey, biases, events, min_reads = model.survey, model.biases, settings.events, settings.min_reads
    margin = biases.dropped * BIN + int(survey.shift.max())
    pooled_libraries = [libraries[number] for number in survey.libraries]
    sources = [fragments(int(survey.shift[number])) for number in survey.libraries]
    density, unstranded = survey.reads / survey.extent.clip(1), is_unstranded(libraries)
    found: list[Candidate] = []
    for first in range(0, len(genes), _GENES_AT_ONCE):
        grid, laid_out = ColumnGrid(), []
        for gene in genes[first : first + _GENES_AT_ONCE]:
            tandem = sorted((n for n in gene if regions[n].event == "tandem"), key=lambda n: -survey.reads[n])
            if tandem and survey.reads[tandem[0]] >= min_reads:
                least = _LEAST_SHARE * density[tandem[0]]
                expressed = {
                    n: int(survey.extent[n]) for n in tandem if survey.reads[n] >= min_reads / 2 and density[n] >= least
                }
                composite = [n for n in gene if regions[n].event == "intronic"]
                laid_out.append(lay_out(grid, regions, expressed, composite, unstranded, "intronic" in events))
        reads = grid.pooled(pooled_libraries, sources, settings.workers) / biases.dispersion.mean()
        pooled = pool(reads, grid.exposure().astype(float), laid_out, regions, model.texture.bumps)
        for anatomy in laid_out:
            found += GeneEvents(anatomy, regions, survey.extent, pooled, biases.lag * BIN, margin).candidates(events)
    return found
