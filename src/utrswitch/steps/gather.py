"""Makes a table of sites from counts that are not one yet: by transcript, in a file a sample, or with no gene."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from utrswitch.design.plan_file import read_plan
from utrswitch.design.sample_files import files_of_counts
from utrswitch.errors import InputError, UsageError, counted
from utrswitch.files.notes import Notes, write_notes
from utrswitch.files.result_tables import write_table
from utrswitch.reference.annotation.reader import read_annotation
from utrswitch.reference.bulk import collector_paused
from utrswitch.reference.region import Region
from utrswitch.reference.regions_file import read_regions
from utrswitch.reference.transcripts import Transcript
from utrswitch.results.run_file import refuse_finished_run
from utrswitch.settings.gather import GatherSettings
from utrswitch.sites.count_table import CountTable, read_counts, refuse_copies, with_counts
from utrswitch.sites.placing import place_sites
from utrswitch.sites.sample_beds import join_beds
from utrswitch.sites.transcript_counts import (
    TranscriptIndex,
    is_quantification,
    read_quantification,
)
from utrswitch.sites.transcript_sites import merged_quantifications, sites_of_transcripts

log = logging.getLogger(__name__)

DIGITS = 9
_NO_ANNOTATION = (
    "The rows of the counts could not be placed in genes, so only their expression was tested. "
    "What to do: give --annotation, to test for switching too."
)


def gather_counts(
    plan_file: Path,
    outdir: Path,
    settings: GatherSettings,
    *,
    counts: Path | None = None,
    files: Path | None = None,
    regions: Path | None = None,
    annotation: Path | None = None,
) -> Path:
    """Return the table to test: `counts` if it will do as it is, or else a new sites.tsv in `outdir`.

    Without `counts` each sample's file is read, from the folder `files` if that is given.
    """
    plan = read_plan(plan_file)
    if plan.assay != "counts" or bool(counts) == any(sample.files for sample in plan.samples):
        raise UsageError("Give either --counts with the plan that was made for it, or a plan of a sheet with `quant`.")
    if bool(regions) != bool(annotation):
        raise UsageError("Give both --annotation and the --regions that were made from it, or neither.")
    refuse_finished_run(outdir)
    samples, notes, output = [sample.name for sample in plan.samples], Notes(), outdir / "sites.tsv"
    reference = (annotation, regions) if annotation and regions else None
    if counts:
        table = _from_table(counts, samples, reference, settings, notes)
        if table is None:
            if notes.warnings:
                write_notes(outdir, "gather", notes)
            return counts
        if output.exists() and output.samefile(counts):
            raise InputError(f"{counts}: the results would take the place of this table. Give another --outdir.")
    else:
        table = _from_files(files_of_counts(plan, files), reference, settings, notes)
    refuse_copies(counts or "The samples' files", table.counts, samples)
    in_genes = int(table.features["gene_id"].notna().sum()) if "gene_id" in table.features else 0
    notes.facts |= {"sites": len(table.features), "sites_in_genes": in_genes}
    notes.warnings += table.warnings
    write_table(with_counts(table.features, table.counts, samples), output, DIGITS)
    write_notes(outdir, "gather", notes)
    log.info("Counts: %s, of which %s lie in genes.", counted(len(table.features), "site"), f"{in_genes:,}")
    return output


def _from_table(
    path: Path, samples: list[str], reference: tuple[Path, Path] | None, settings: GatherSettings, notes: Notes
) -> CountTable | None:
    table = read_counts(path, samples)
    if table.has_sites or table.features.empty:
        return None
    if not reference:
        if "position" in table.features or table.of_transcripts:
            notes.warnings.append(_NO_ANNOTATION)
        return None
    regions = read_regions(reference[1])
    if "position" in table.features:
        notes.facts["kind"] = "sites"
        return _placed(table, regions, path, settings, notes)
    transcripts = _transcripts(reference[0])
    index, ids = TranscriptIndex(transcripts), table.features["feature_id"]
    genes = {name for region in regions for name in (region.gene_id, region.gene_name)}
    if not table.of_transcripts and (index.find(ids) >= 0).sum() <= max(ids.isin(genes).sum(), len(ids) / 10):
        notes.warnings.append(
            f"The rows of {path.name} are neither sites with coordinates nor transcripts of the annotation, so only "
            "their expression was tested. What to do: to test for switching, add chrom, strand and position."
        )
        return None
    each = merged_quantifications(path, table, transcripts, index, settings.transcript_counts, notes)
    return sites_of_transcripts(((path, one) for one in each), transcripts, index, regions, settings, notes)


def _from_files(
    paths: list[Path], reference: tuple[Path, Path] | None, settings: GatherSettings, notes: Notes
) -> CountTable:
    regions = read_regions(reference[1]) if reference else []
    if not is_quantification(paths[0]):
        notes.facts["kind"] = "sample_beds"
        table = join_beds(paths, settings.cluster_radius)
        if not reference:
            notes.warnings.append(_NO_ANNOTATION)
        return _placed(table, regions, paths[0], settings, notes) if reference else table
    if not reference:
        raise UsageError("Transcript counts need --annotation: the gene models that they were made with.")
    transcripts = _transcripts(reference[0])
    each = ((path, read_quantification(path)) for path in paths)
    return sites_of_transcripts(each, transcripts, TranscriptIndex(transcripts), regions, settings, notes)


def _transcripts(annotation: Path) -> list[Transcript]:
    with collector_paused():
        return read_annotation(annotation).transcripts


def _placed(
    table: CountTable, regions: Sequence[Region], source: Path, settings: GatherSettings, notes: Notes
) -> CountTable:
    features = place_sites(table.features, regions, settings.max_downstream, settings.chrom_aliases, source)
    reads, named = table.counts.sum(axis=1), features["gene_id"].notna().to_numpy()
    if not named.any():
        raise InputError(f"{source}: none of its sites lies in a gene of the annotation. Use files of one assembly.")
    if reads[named].sum() < reads.sum() / 2:
        notes.warnings.append(
            f"Only {reads[named].sum() / reads.sum():.0%} of the counts are at sites in the annotation's genes. "
            "What to do: check that both are of one assembly, and that the strand is the transcript's."
        )
    if table.is_pile_edge is not None:  # a sites.tsv that was called with no annotation
        features["evidence"] = np.where(table.is_pile_edge, "pile_edge", "NA")
    return replace(table, features=features)
