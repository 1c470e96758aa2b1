"""The change-point test, in three stages: fit once across genes, test each shard, gather."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from utrswitch.errors import InputError, UsageError
from utrswitch.inputs.contigs import require_contigs
from utrswitch.inputs.counts import read_counts
from utrswitch.inputs.library import Library
from utrswitch.model.plan import Plan
from utrswitch.model.regions import Region
from utrswitch.outputs.notes import Notes, write_notes
from utrswitch.outputs.plan_file import read_plan
from utrswitch.outputs.regions_file import read_regions
from utrswitch.outputs.switch_tables import write_tests
from utrswitch.outputs.tables import write_pieces, write_table
from utrswitch.outputs.work_files import read_model, read_part, write_model, write_part
from utrswitch.settings.switching import ChangepointSettings
from utrswitch.steps.libraries import load_libraries
from utrswitch.steps.progress import Progress
from utrswitch.switching import quality
from utrswitch.switching.batch import Untested
from utrswitch.switching.findings import Findings, blind_usage, calibrated_findings, opening_rows
from utrswitch.switching.learning import Model, global_shift, join_lessons, learn_contrast, lessons_of
from utrswitch.switching.published import published_findings, read_positions, site_positions
from utrswitch.switching.question import Question
from utrswitch.switching.sequence import Landmarks
from utrswitch.switching.site_counts import sites_by_gene, sites_by_last_exon
from utrswitch.switching.sources import Maker, ReadSource, SiteSource, in_order, shard_of

log = logging.getLogger(__name__)

Parts = dict[str, pd.DataFrame]  # one shard's rows of each table, by the table's name
_CONTRAST_TABLES = ("tests", "sample_usage", "segments")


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
        return libraries

    @cached_property
    def source(self) -> ReadSource | SiteSource:
        settings = self.settings
        if self.plan.assay == "rnaseq":
            return ReadSource(self.plan, self.regions, self.libraries, self._landmarks(), settings)
        assert self.counts
        table = read_counts(self.counts, [sample.name for sample in self.plan.samples])
        if not table.has_sites:
            raise InputError(f"{self.counts}: switching needs the columns gene_id, strand and position. Add them.")
        if not self.regions_file:
            return SiteSource(self.plan, sites_by_gene(table), settings)
        named, used = dict.fromkeys(region.chrom for region in self.regions), table.features["chrom"].unique()
        chroms = require_contigs(named, used, settings.chrom_aliases, str(self.counts)) if len(used) else {}
        ours = {theirs: name for name, theirs in chroms.items()}
        return SiteSource(self.plan, sites_by_last_exon(table, ours, self.regions, settings.max_extension), settings)

    def _landmarks(self) -> Landmarks:
        settings, genome, atlas = self.settings, None, None
        if settings.fasta:
            from utrswitch.inputs.genome import Genome

            genome = Genome(settings.fasta, settings.chrom_aliases)
            self.warnings += genome.check_covers(self.regions)
        if settings.polya_sites:
            from utrswitch.inputs.atlas import read_atlas

            atlas = read_atlas(settings.polya_sites, {region.chrom for region in self.regions}, settings.chrom_aliases)
        return Landmarks(genome, atlas)


def changepoint(
    plan: Path,
    outdir: Path,
    settings: ChangepointSettings,
    *,
    regions: Path | None = None,
    coverage: Path | None = None,
    libraries: Path | None = None,
    counts: Path | None = None,
) -> Notes:
    """Run all three stages. Each contrast gets the `tests.parquet` that `mdfdr` makes its calls from."""
    inputs = Inputs(plan, settings, regions, coverage, libraries, counts)
    model, samples, notes = _fit(inputs)
    if inputs.plan.shards == 1:
        parts = _test(inputs, model, 0)
        _gather(inputs.plan, settings.method, lambda name: [parts[name]], outdir)
    else:
        from tempfile import TemporaryDirectory

        outdir.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".shards.", dir=outdir) as work:
            progress = Progress("Testing", inputs.plan.shards)
            for shard in range(inputs.plan.shards):
                _write_parts(_test(inputs, model, shard), Path(work), shard)
                progress(1)
            gather_stage(inputs.plan, settings.method, Path(work), outdir)
    _write_quality(samples, notes, outdir)
    return notes


def fit_stage(inputs: Inputs, work: Path, outdir: Path) -> None:
    model, samples, notes = _fit(inputs)
    write_model(model, work / "model.json")
    _write_quality(samples, notes, outdir)


def shard_stage(inputs: Inputs, work: Path, shard: int) -> None:
    if not 0 <= shard < inputs.plan.shards:
        raise UsageError(f"--shard cannot be {shard}: this plan has shards 0 to {inputs.plan.shards - 1}.")
    _write_parts(_test(inputs, read_model(Model, work / "model.json"), shard), work, shard)


def gather_stage(plan: Plan, method: str, work: Path, outdir: Path) -> None:
    for shard in range(plan.shards):
        if not _part_path(work, shard, "usage").is_file():
            raise InputError(f"{work}: shard {shard} is missing. Run --stage test --shard {shard} first.")
    _gather(plan, method, lambda name: (read_part(_part_path(work, s, name)) for s in range(plan.shards)), outdir)


def _fit(inputs: Inputs) -> tuple[Model, pd.DataFrame, Notes]:
    plan, settings, source = inputs.plan, inputs.settings, inputs.source
    reads, controls, makers = source.learn() if isinstance(source, ReadSource) else (None, None, source.learn())
    lessons = join_lessons(list(in_order(lambda make: lessons_of(make()), makers, settings.workers)))
    model = Model(reads, {}, {})
    for contrast in plan.contrasts:
        learnt = learn_contrast(lessons, controls, Question.of(plan, contrast), settings.min_reads, reads)
        model.replicated[contrast.id], model.variations[contrast.id] = learnt
    questions = model.questions(plan)
    samples = quality.sample_table(plan, inputs.libraries, model, lessons, questions)
    covered = len(np.unique(lessons.splits.region))
    warnings = quality.warnings(model, samples, questions, covered, settings.method)
    shifts = {question.contrast.id: global_shift(lessons, question) for question in questions}
    facts = {"method": settings.method, "events": settings.events, "min_reads": settings.min_reads, "contrasts": shifts}
    return model, samples, Notes(inputs.warnings + warnings, facts)


def _test(inputs: Inputs, model: Model, shard: int) -> Parts:
    plan, settings, source = inputs.plan, inputs.settings, inputs.source
    questions, samples = model.questions(plan), [sample.name for sample in plan.samples]

    def test_batch(make: Maker) -> tuple[pd.DataFrame, list[Findings]]:
        batch, findings = make(), []
        for question in questions if settings.method == "calibrated" else ():
            if isinstance(batch, Untested):
                findings.append(Findings(opening_rows(batch, question, settings.min_reads)))
            else:
                variation = model.variations[question.contrast.id]
                findings.append(calibrated_findings(batch, question, variation, settings.min_reads))
        return blind_usage(batch, samples), findings

    makers = source.shard(model.reads, shard) if isinstance(source, ReadSource) and model.reads else source.shard(shard)
    usage, findings = zip(*in_order(test_batch, makers, settings.workers), strict=True)
    if settings.method == "published":
        findings = tuple(_published(inputs, questions, shard))
    parts = {"usage": _joined(usage)}
    for number, of_contrast in enumerate(zip(*findings, strict=True)):
        for name in _CONTRAST_TABLES:
            parts[f"{name}.{number}"] = _joined(getattr(found, name) for found in of_contrast)
    return parts


def _published(inputs: Inputs, questions: list[Question], shard: int) -> Iterator[list[Findings]]:
    plan, settings, source = inputs.plan, inputs.settings, inputs.source
    chunks: Iterable
    if isinstance(source, SiteSource) and not (inputs.regions and inputs.coverage):
        chunks = [site_positions(source.groups.take(source.shard_regions(shard)))]
    else:
        index = shard_of(np.array([region.end - region.start for region in inputs.regions]), shard, plan.shards)
        chunks = read_positions(inputs.regions, index, inputs.libraries, plan.assay == "3prime", settings.workers)
    for positions in chunks:
        yield [published_findings(positions, question, settings.min_reads, settings.workers) for question in questions]


def _joined(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    tables = list(tables)
    joined = pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)
    return joined.sort_values("order", kind="stable").drop(columns="order")


def _part_path(work: Path, shard: int, name: str) -> Path:
    return work / f"shard{shard}.{name}.arrow"


def _write_parts(parts: Parts, work: Path, shard: int) -> None:
    for name in sorted(parts):  # usage comes last, and marks the shard as whole
        write_part(parts[name], _part_path(work, shard, name))


def _gather(plan: Plan, method: str, parts_of: Callable[[str], Iterable[pd.DataFrame]], outdir: Path) -> None:
    samples = [sample.name for sample in plan.samples]
    usage = (part.set_axis([*part.columns[: -len(samples)], *samples], axis=1) for part in parts_of("usage"))
    write_pieces(usage, outdir / "usage.tsv", digits=4)
    for number, contrast in enumerate(plan.contrasts):
        for name in ("sample_usage", "segments"):
            write_pieces(parts_of(f"{name}.{number}"), outdir / contrast.id / f"{name}.tsv", digits=6)
        parts = list(parts_of(f"tests.{number}"))
        tests = pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)
        write_tests(tests, outdir / contrast.id / "tests.parquet", contrast.id, method)


def _write_quality(samples: pd.DataFrame, notes: Notes, outdir: Path) -> None:
    write_table(samples, outdir / "qc" / "samples.tsv", digits=4)
    write_notes(outdir, "changepoint", notes)
