"""The change-point test, in three stages: fit once across genes, test each shard, gather."""

from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from utrswitch.design.plan import Plan
from utrswitch.errors import InputError, UsageError
from utrswitch.files.notes import Notes, write_notes
from utrswitch.files.result_tables import write_pieces, write_table
from utrswitch.settings.switching import ChangepointSettings
from utrswitch.steps.changepoint_inputs import Inputs
from utrswitch.steps.progress import Progress
from utrswitch.switching import quality
from utrswitch.switching.events.site_counts import SiteSource
from utrswitch.switching.events.sources import shard_numbers
from utrswitch.switching.learning import Model, learn_model
from utrswitch.switching.published.analysis import Positions, published_findings, read_positions, site_positions
from utrswitch.switching.test.batch import TandemRegions
from utrswitch.switching.test.findings import Findings, calibrated_findings, opening_rows, weighted
from utrswitch.switching.test.tables import write_tests
from utrswitch.switching.work_files import read_model, read_part, write_model, write_part
from utrswitch.switching.yardsticks.reads import scale_of
from utrswitch.switching.yardsticks.stored import write_sites
from utrswitch.switching.yardsticks.tables import blind_usage, usage_parts
from utrswitch.threads import in_order

Parts = dict[str, pd.DataFrame]  # one shard's rows of each table, by the table's name
_CONTRAST_TABLES = ("tests", "sample_usage", "segments")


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
        outdir.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".shards.", dir=outdir) as work:
            progress = Progress("Testing", inputs.plan.shards)
            for shard in range(inputs.plan.shards):
                _write_parts(_test(inputs, model, shard), Path(work), shard)
                progress(1)
            gather_stage(inputs.plan, settings.method, Path(work), outdir)
    _write_quality(samples, notes, outdir)
    return notes


def fit_stage(inputs: Inputs, work: Path, outdir: Path) -> Notes:
    model, samples, notes = _fit(inputs)
    write_model(model, work / "model.json")
    _write_quality(samples, notes, outdir)
    return notes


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
    plan, settings = inputs.plan, inputs.settings
    model, training = learn_model(inputs.source, plan, settings)
    questions = model.questions(plan)
    samples = quality.sample_table(plan, inputs.libraries, model, training, questions)
    covered = len(np.unique(training.splits.region))
    has_bodies = 2 * sum(bool(region.exons) for region in inputs.regions) > len(inputs.regions)
    warnings = quality.warnings(model, samples, questions, covered, settings.method, has_bodies)
    facts = {"method": settings.method, "events": settings.events, "min_reads": settings.min_reads}
    facts["sites_from"] = inputs.stored_sites is not None
    facts |= inputs.facts | {"contrasts": quality.contrast_facts(model, training, questions)}
    return model, samples, Notes(inputs.warnings + warnings, facts)


def _test(inputs: Inputs, model: Model, shard: int) -> Parts:
    stored = inputs.stored_sites
    parts = _test_own_sites(inputs, model, shard) if inputs.plan.contrasts or not stored else {}
    return parts | usage_parts(inputs.measured(stored, model.reads, shard), stored.scale) if stored else parts


def _test_own_sites(inputs: Inputs, model: Model, shard: int) -> Parts:
    plan, settings = inputs.plan, inputs.settings
    work = inputs.source.shard(model.reads, shard)
    questions = model.questions(plan)
    calibrated = questions if settings.method == "calibrated" else []

    def test_tandem(make: Callable[[], TandemRegions]) -> tuple[pd.DataFrame, list[Findings]]:
        batch = make()
        found = [calibrated_findings(batch, q, model.contrasts[q.contrast.id].tandem, settings) for q in calibrated]
        return blind_usage(batch), list(map(work.review, found, calibrated))

    def test_others(make: Callable[[], TandemRegions]) -> tuple[pd.DataFrame, list[Findings]]:
        batch, learnt = make(), [model.contrasts[question.contrast.id].others for question in calibrated]
        if None in learnt:
            raise UsageError("The model was fitted for other --events. Give every stage the same options.")
        found = [calibrated_findings(batch, q, own, settings) for q, own in zip(calibrated, learnt, strict=True) if own]
        return blind_usage(batch), found

    usage, findings = map(list, zip(*in_order(test_tandem, work.tandem, settings.workers), strict=True))
    if work.untested:
        usage.append(blind_usage(work.untested))
        findings.append([Findings(opening_rows(work.untested, question, settings)) for question in calibrated])
    for own_usage, found in in_order(test_others, work.others, settings.workers):
        usage.append(own_usage)
        findings.append(found)
    if settings.method == "published":
        findings = [[published_findings(part, q, settings) for q in questions] for part in _positions(inputs, shard)]
    # An annotated intronic end has a row among the untested, which its event's row replaces.
    parts = usage_parts(_joined(usage).drop_duplicates(["region_id", "rank"], keep="last"), scale_of(model.reads))
    for number, of_contrast in enumerate(zip(*findings, strict=True)):
        for name in _CONTRAST_TABLES:
            parts[f"{name}.{number}"] = _joined(getattr(found, name) for found in of_contrast)
        parts[f"tests.{number}"] = parts[f"tests.{number}"].drop_duplicates("region_id", keep="last")
    return parts


def _positions(inputs: Inputs, shard: int) -> Iterable[Positions]:
    """What the published test runs on: unclustered read ends wherever there are reads."""
    plan, source = inputs.plan, inputs.source
    if isinstance(source, SiteSource) and not (inputs.regions and inputs.coverage):
        return [site_positions(source.tandem.take(np.flatnonzero(source.shards == shard)))]
    numbers = shard_numbers(np.array([region.end - region.start for region in inputs.regions]), plan.shards)
    index = np.flatnonzero(numbers == shard)
    return read_positions(inputs.regions, index, inputs.libraries, plan.assay == "3prime", inputs.settings.workers)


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
    for name in ("usage", "further_usage"):
        usage = (part.set_axis([*part.columns[: -len(samples)], *samples], axis=1) for part in parts_of(name))
        write_pieces(usage, outdir / f"{name}.tsv", digits=4)
    write_sites(pd.concat(parts_of("sites")), outdir)
    for number, contrast in enumerate(plan.contrasts):
        for name in ("sample_usage", "segments"):
            write_pieces(parts_of(f"{name}.{number}"), outdir / contrast.id / f"{name}.tsv", digits=6)
        parts = list(parts_of(f"tests.{number}"))
        tests = pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)
        tests = weighted(tests) if method == "calibrated" else tests
        write_tests(tests, outdir / contrast.id / "tests.parquet", contrast.id, method)


def _write_quality(samples: pd.DataFrame, notes: Notes, outdir: Path) -> None:
    write_table(samples, outdir / "qc" / "samples.tsv", digits=4)
    write_notes(outdir, "changepoint", notes)
