"""All the steps, chained on one machine.

Steps are imported where they are used: a run pays only for those that it needs, and mostly while samples are read.
"""

import importlib
import logging
from concurrent.futures import as_completed
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

from utrswitch.coverage.sample_file import read_header
from utrswitch.design.plan import Plan
from utrswitch.design.plan_file import read_plan, write_plan
from utrswitch.design.sample_files import files_of_counts
from utrswitch.errors import InputError
from utrswitch.files.notes import write_notes
from utrswitch.files.text import check_readable
from utrswitch.reference.contigs import require_contigs
from utrswitch.reference.regions_file import read_regions
from utrswitch.results.folder import ResultsFolder
from utrswitch.results.run_file import describe_file, write_run
from utrswitch.results.summary import Summary, summarise
from utrswitch.settings.run import RunSettings
from utrswitch.steps.plan import make_plan
from utrswitch.steps.samples import extracting, sample_files

log = logging.getLogger(__name__)


def run(sheet: Path | None, outdir: Path, settings: RunSettings) -> Summary:
    """Write all the results into `outdir`, in place of those of an earlier run."""
    started = datetime.now(UTC)
    for path in settings.input_files:
        check_readable(path)
    plan = make_plan(sheet, settings)
    inputs = [*filter(None, [sheet]), *settings.input_files, *sample_files(plan), *files_of_counts(plan)]
    if plan.cells:
        from utrswitch.steps.cells import check_cells, refuse_own_matrix

        refuse_own_matrix(outdir, settings)
        check_cells(plan, settings)
    described = list(map(describe_file, inputs))
    folder = ResultsFolder(outdir, inputs)
    with folder.opened():
        folder.check_room([contrast.id for contrast in plan.contrasts])
        write_plan(plan, folder.staging / "plan.json")
        reused = _read_inputs(plan, folder, settings)
        plan, files = _count(plan, folder.staging, settings)
        _test(plan, folder.staging, files, settings)
        _interpret(plan, folder.staging, settings)
        write_run(folder.staging, asdict(settings), described, started, reused)
        folder.publish([contrast.id for contrast in plan.contrasts])
        summary = summarise(outdir)
        log_summary(summary)
        if not settings.skip_report:
            _report(folder, settings)
    log.info("Results are in %s.%s", outdir, "" if settings.skip_report else f" Open {outdir / 'report.html'}.")
    return summary


def _read_inputs(plan: Plan, folder: ResultsFolder, settings: RunSettings) -> list[str]:
    """Read the samples and, meanwhile, all that could still stop the run. Return the samples that needed no reading."""
    with extracting(plan, folder, settings) as pending:
        chroms = check_references(_make_regions(folder.staging, settings), settings)
        importlib.import_module("utrswitch.steps.changepoint")
        reused = []
        for finished in as_completed(pending):
            extracted = finished.result()
            if chroms:
                contigs = read_header(extracted.path).contigs
                require_contigs(chroms, contigs, settings.chrom_aliases, extracted.sample.files[0])
            if extracted.reused:
                reused.append(extracted.sample.name)
    if reused:
        log.info("Used %d of %d samples as an earlier run had read them.", len(reused), len(plan.samples))
    return sorted(reused)


def _make_regions(results: Path, settings: RunSettings) -> Path | None:
    if not settings.annotation:
        return None
    from utrswitch.steps.regions import make_regions

    write_notes(results, "regions", make_regions(settings.annotation, results / "regions.tsv"))
    return results / "regions.tsv"


def check_references(regions_file: Path | None, settings: RunSettings) -> list[str]:
    """Read the files that only later steps need, hold them against the regions, and return the regions' chromosomes."""
    if settings.gene_sets:
        from utrswitch.enrichment.gene_sets import read_gene_sets

        read_gene_sets(settings.gene_sets)
    if settings.wants_motifs:
        from utrswitch.steps.motifs import check_motif_inputs

        check_motif_inputs(settings)
    if settings.sites_from:
        from utrswitch.switching.yardsticks.stored import read_sites

        read_sites(settings.sites_from)
    if not regions_file:
        return []
    regions = read_regions(regions_file)
    chroms = list(dict.fromkeys(region.chrom for region in regions))
    if settings.fasta:
        from utrswitch.reference.genome import Genome

        Genome(settings.fasta, settings.chrom_aliases).check_covers(regions)
    if settings.polya_sites:
        from utrswitch.reference.atlas import read_atlas

        read_atlas(settings.polya_sites, chroms, settings.chrom_aliases)
    return chroms


def _count(plan: Plan, results: Path, settings: RunSettings) -> tuple[Plan, dict[str, Path]]:
    """Bring any input to what is tested. Returns the plan as these steps leave it, and the files for the tests."""
    plan_file, sites = results / "plan.json", results / "sites.tsv"
    regions = results / "regions.tsv" if settings.annotation else None
    files, reads = {"regions": regions} if regions else {}, {}
    if plan.assay != "counts":
        from utrswitch.steps.libraries import inspect_libraries

        reads = {"coverage": results / "coverage", "libraries": results / "libraries.json"}
        inspect_libraries(plan_file, regions, reads["coverage"], results, settings)
        plan = read_plan(plan_file)
    if plan.cells:
        from utrswitch.steps.cells import sum_cells

        sum_cells(plan_file, results, settings, **files, **reads)
        return read_plan(plan_file), files | {"counts": sites}
    if plan.assay == "3prime":
        from utrswitch.steps.sites import call_sites

        call_sites(plan_file, reads["coverage"], regions, results, settings, reads["libraries"])
        files["counts"] = sites
    elif plan.assay == "counts":
        from utrswitch.steps.gather import gather_counts

        given = {"counts": settings.counts, "annotation": settings.annotation}
        files["counts"] = gather_counts(plan_file, results, settings, regions=regions, **given)
    return plan, files | reads


def _test(plan: Plan, results: Path, files: dict[str, Path], settings: RunSettings) -> None:
    from utrswitch.steps.changepoint import changepoint
    from utrswitch.steps.mdfdr import mdfdr

    if "counts" in files:
        from utrswitch.steps.mbeta import mbeta

        if not mbeta(plan, files["counts"], results, settings, skip_unsupported=True).facts["has_sites"]:
            return
    changepoint(results / "plan.json", results, settings, **files)
    if plan.contrasts:
        mdfdr([results / contrast.id / "tests.parquet" for contrast in plan.contrasts], results, settings)


def _interpret(plan: Plan, results: Path, settings: RunSettings) -> None:
    from utrswitch.steps.export import export

    if settings.gene_sets and plan.contrasts:
        from utrswitch.steps.enrich import enrich

        enrich(results, results, settings)
    if len(plan.contrasts) > 1:
        from utrswitch.steps.compare import compare

        compare(results, results, settings)
    if settings.wants_motifs and plan.contrasts:
        from utrswitch.steps.motifs import motifs

        motifs(results, results, settings)
    if settings.phenotypes:
        from utrswitch.steps.phenotypes import phenotypes

        phenotypes([results], results / "qtl", settings)
    export(results, results, settings)


def _report(folder: ResultsFolder, settings: RunSettings) -> None:
    """The tables are in place by now, so no fault here can cost them."""
    log.info("Writing the report.")
    try:
        from utrswitch.steps.report import report

        report(folder.path, folder.staging, settings)
    except Exception as error:
        reason = " ".join(str(error).split())[:300] or type(error).__name__
        raise InputError(
            f"The tables in {folder.path} are complete, but the report failed: {reason.rstrip('.')}. "
            "Try it again with `utrswitch report`."
        ) from error
    folder.add()


def log_summary(summary: Summary) -> None:
    log.info("%s", " ".join(summary.overview))
    for name, sentences in summary.contrasts.items():
        log.info("%s: %s", name, " ".join(sentences))
    for warning in summary.warnings:
        log.warning("%s", warning)
