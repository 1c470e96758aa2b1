"""The files that the change-point test reads, each opened and checked when a stage first needs it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd

from utrswitch.coverage.checks.library_set import load_libraries
from utrswitch.coverage.library import Library
from utrswitch.design.plan import Plan
from utrswitch.design.plan_file import read_plan
from utrswitch.errors import InputError, UsageError, listed
from utrswitch.reference.atlas import read_atlas
from utrswitch.reference.contigs import require_contigs
from utrswitch.reference.genome import Genome, Placed
from utrswitch.reference.region import Region
from utrswitch.reference.regions_file import read_regions
from utrswitch.settings.switching import ChangepointSettings
from utrswitch.sites.count_table import CountTable, read_counts
from utrswitch.switching.counting.projection import kept_in_memory
from utrswitch.switching.counting.sequence import Landmarks
from utrswitch.switching.events.read_source import ReadSource
from utrswitch.switching.events.site_counts import SiteSource
from utrswitch.switching.events.site_groups import scattered_genes, sites_by_event, sites_by_gene
from utrswitch.switching.events.sources import ReadModel
from utrswitch.switching.events.splice_sites import source_of_splicing
from utrswitch.switching.yardsticks.counts import measure_counts
from utrswitch.switching.yardsticks.reads import ReadMeasurer
from utrswitch.switching.yardsticks.stored import StoredSites, read_sites


@dataclass
class Inputs:
    """RNA-seq needs `regions` and `coverage`. A count table needs `counts`, and may have `regions`.

    3'-end data give their sites.tsv as `counts`; the published method reads their `coverage` too.
    """

    plan_file: Path
    settings: ChangepointSettings
    regions_file: Path | None = None
    coverage: Path | None = None
    libraries_file: Path | None = None
    counts: Path | None = None
    warnings: list[str] = field(default_factory=list)
    facts: dict[str, object] = field(default_factory=dict)

    @cached_property
    def plan(self) -> Plan:
        plan = read_plan(self.plan_file)
        if plan.assay == "rnaseq" and not (self.regions_file and self.coverage and not self.counts):
            raise UsageError("This plan is for RNA-seq: give --regions and --coverage, and no --counts.")
        if plan.assay != "rnaseq" and not self.counts:
            raise UsageError("This plan is for poly(A) sites: give --counts, with the count table or sites.tsv.")
        for contrast in plan.contrasts if self.settings.method == "published" else ():
            if contrast.kind != "two_groups" or contrast.blocking:
                raise UsageError(
                    f"--method published compares two plain groups, and {contrast.id!r} is more than that."
                )
        return plan

    @cached_property
    def regions(self) -> list[Region]:
        return read_regions(self.regions_file) if self.regions_file else []

    @cached_property
    def libraries(self) -> list[Library]:
        if not self.coverage:
            return []
        libraries, notes = load_libraries(self.plan, self.regions, self.coverage, self.libraries_file, self.settings)
        self.warnings += notes.warnings
        return kept_in_memory(libraries) if self.plan.shards == 1 else libraries

    @cached_property
    def source(self) -> ReadSource | SiteSource:
        settings = self.settings
        if self.plan.assay == "rnaseq":
            self.facts["junctions"] = source_of_splicing(self.libraries)
            return ReadSource(self.plan, self.regions, self.libraries, self._landmarks, settings)
        assert self.counts
        table = self._table
        if not table.has_sites:
            raise InputError(f"{self.counts}: switching needs the columns gene_id, strand and position. Add them.")
        if not self.regions_file:
            if scattered := scattered_genes(table):
                self.warnings.append(
                    f"{self.counts.name}: the sites of {listed(scattered)} lie on several chromosomes or strands, or "
                    "megabases apart, so they were not tested as one gene. What to do: if they are genes, give each "
                    "locus its own name, or give --annotation."
                )
            genes = sites_by_gene(table)
            placed = list(genes.rows[genes.rows["chrom"] != "NA"].itertuples())
            return SiteSource(self.plan, genes, [], settings.min_reads, self._landmarks_of(placed) if placed else None)
        named, used = dict.fromkeys(region.chrom for region in self.regions), table.features["chrom"].unique()
        chroms = require_contigs(named, used, settings.chrom_aliases, str(self.counts)) if len(used) else {}
        ours = {theirs: name for name, theirs in chroms.items()}
        # Called sites were given their genes by --max-downstream, and keep them.
        groups = sites_by_event(table, ours, self.regions, settings.max_extension if self.plan.assay == "counts" else 0)
        others = [groups[event] for event in ("last_exon", "intronic") if event in settings.events]
        return SiteSource(self.plan, groups["tandem"], others, settings.min_reads, self._landmarks)

    @cached_property
    def _table(self) -> CountTable:
        assert self.counts
        return read_counts(self.counts, [sample.name for sample in self.plan.samples])

    @cached_property
    def stored_sites(self) -> StoredSites | None:
        folder = self.settings.sites_from
        return read_sites(folder).of_kind(self.plan.assay == "rnaseq") if folder else None

    def measured(self, stored: StoredSites, model: ReadModel | None, shard: int) -> pd.DataFrame:
        """A shard's rows of an earlier run's sites, with these samples' usage."""
        rows, settings = stored.shard(shard, self.plan.shards), self.settings
        if model is None:
            return measure_counts(stored, rows, self._table, settings.chrom_aliases)
        return ReadMeasurer(stored, self.regions, self.libraries, self._landmarks, settings.workers).measure(
            rows, model
        )

    @cached_property
    def _landmarks(self) -> Landmarks:
        return self._landmarks_of(self.regions)

    def _landmarks_of(self, places: Sequence[Placed]) -> Landmarks:
        settings, genome, atlas = self.settings, None, None
        if settings.fasta:
            genome = Genome(settings.fasta, settings.chrom_aliases)
            self.warnings += genome.check_covers(places)
        if settings.polya_sites:
            atlas = read_atlas(settings.polya_sites, {place.chrom for place in places}, settings.chrom_aliases)
        return Landmarks(genome, atlas)
