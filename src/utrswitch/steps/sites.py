"""Call poly(A) sites from 3'-end reads, and count each sample at them."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from utrswitch.coverage.checks.library_set import load_libraries
from utrswitch.design.plan import Plan
from utrswitch.design.plan_file import read_plan
from utrswitch.errors import InputError, UsageError, counted
from utrswitch.files.notes import Notes, write_notes
from utrswitch.files.result_tables import write_table
from utrswitch.reference.atlas import read_atlas
from utrswitch.reference.genome import Genome
from utrswitch.reference.region import Region
from utrswitch.reference.regions_file import read_regions
from utrswitch.results.run_file import refuse_finished_run
from utrswitch.settings.sites import SiteSettings
from utrswitch.sites.calling import Called, Caller
from utrswitch.sites.fixed import FixedCaller, read_fixed_sites
from utrswitch.sites.notes import site_notes
from utrswitch.sites.spread import learn_spread
from utrswitch.sites.table import site_table
from utrswitch.steps.progress import Progress

log = logging.getLogger(__name__)

MAX_WORKERS = 8  # each holds one chromosome's pooled ends


def call_sites(
    plan: Path,
    coverage: Path,
    regions: Path | None,
    outdir: Path,
    settings: SiteSettings,
    libraries: Path | None = None,
) -> Notes:
    """Write `sites.tsv` and the notes on it."""
    refuse_finished_run(outdir)
    planned = read_plan(plan)
    if planned.assay != "3prime":
        raise UsageError(f"{plan}: sites are called from 3'-end reads. Make the plan with --assay 3prime.")
    _, _, table, notes = find_sites(planned, coverage, regions, settings, libraries)
    write_table(table, outdir / "sites.tsv")
    write_notes(outdir, "sites", notes)
    log.info("Called %s.", counted(len(table), "poly(A) site"))
    return notes


def find_sites(
    planned: Plan, coverage: Path, regions: Path | None, settings: SiteSettings, libraries: Path | None
) -> tuple[Caller, list[Called], pd.DataFrame, Notes]:
    genes = read_regions(regions) if regions else []
    loaded, inspected = load_libraries(planned, genes, coverage, libraries, settings)
    chroms = sorted({chrom for library in loaded for chrom in library.chromosomes_with_reads()})
    genome = Genome(settings.fasta, settings.chrom_aliases) if settings.fasta else None
    if genome is not None and genes:
        genome.check_covers(genes)
    atlas = read_atlas(settings.polya_sites, chroms, settings.chrom_aliases) if settings.polya_sites else None
    spread = None if settings.method == "published" else learn_spread(loaded, chroms, settings.cluster_radius)
    conditions = [sample.condition for sample in planned.samples]
    given = loaded, conditions, _by_strand(genes), genome, atlas, spread, settings
    fixed = read_fixed_sites(settings.sites_from, chroms, settings.chrom_aliases) if settings.sites_from else {}
    caller = FixedCaller(*given, fixed) if fixed else Caller(*given)
    called = _call_all(caller, sorted({*chroms, *(chrom for chrom, _ in fixed)}))
    if not called:
        raise InputError("No sample has any aligned reads, so there are no sites to call. Check the alignments.")
    facts = sum((part.facts for part in called), Counter[str]())
    if 0 < facts["sites_checked"] == facts["sites_without_sequence"]:
        raise InputError(
            f"{settings.fasta}: it has no sequence at any site. Give the genome that the reads were aligned to."
        )
    table = site_table(caller, called)
    notes = site_notes(caller, table, facts, np.sum([part.library_reads for part in called], axis=0))
    notes.warnings[:0] = inspected.warnings
    return caller, called, table, notes


def _by_strand(regions: Sequence[Region]) -> dict[tuple[str, str], list[Region]]:
    grouped = defaultdict(list)
    for region in regions:
        grouped[region.chrom, region.strand].append(region)
    return dict(grouped)


def _call_all(caller: Caller, chroms: Sequence[str]) -> list[Called]:
    progress = Progress("Calling sites", len(chroms))

    def call(chrom: str) -> list[Called]:
        called = caller.call(chrom)
        progress(1)
        return called

    with ThreadPoolExecutor(min(caller.settings.workers, MAX_WORKERS)) as pool:
        return [part for parts in pool.map(call, chroms) for part in parts]
