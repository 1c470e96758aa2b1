"""Results for other programs: genome browsers, motif finders, APAeval and MultiQC."""

from pathlib import Path

import numpy as np
import pandas as pd

from utrswitch.files.notes import Notes, write_notes
from utrswitch.files.result_tables import write_table
from utrswitch.results.exports.apaeval import write_differential_usage, write_sample_sites
from utrswitch.results.exports.multiqc import write_multiqc
from utrswitch.results.exports.tracks import called_segments, write_sequences, write_tracks
from utrswitch.results.reader import COUNTS, KNOWN_SITES, Results
from utrswitch.settings.report import ExportSettings

KNOWN_SITE_MARGIN = 5000  # nt each side of a region, or of a gene's sites, that a plot may show


def export(results: Path, outdir: Path, settings: ExportSettings) -> Notes:
    """Write each contrast's BED and FASTA files, apaeval/, multiqc/, and the known sites that plots show."""
    run = Results(results)
    called = {contrast: called_segments(table, run.regions) for contrast, table in run.switch_tables.items()}
    if settings.fasta:
        from utrswitch.reference.genome import Genome

        genome = Genome(settings.fasta, settings.chrom_aliases)
        for contrast, rows in called.items():
            write_sequences(rows, genome, outdir / contrast / "segments.fa")
    for contrast, rows in called.items():
        write_tracks(rows, outdir / contrast)
    if settings.polya_sites:
        write_table(_known_sites(run, settings.polya_sites, settings.chrom_aliases), outdir / KNOWN_SITES)
    write_differential_usage(run, outdir / "apaeval")
    by_sample = len(run.plan.samples) <= settings.apaeval_samples
    if by_sample:
        write_sample_sites(run, outdir / "apaeval")
    write_multiqc(run, outdir / "multiqc")
    notes = Notes(facts={"sequences": settings.fasta is not None, "apaeval_by_sample": by_sample})
    write_notes(outdir, "export", notes)
    return notes


def _known_sites(run: Results, path: Path, aliases: Path | None) -> pd.DataFrame:
    """The part of the atlas near the run's genes, so that the folder can be plotted without it."""
    from utrswitch.reference.atlas import read_atlas

    columns = ["chrom", "strand", "start", "end"]
    tables = [run.table("regions.tsv"), *run.switch_tables.values()]
    if (counts := run.table(COUNTS)) is not None and "position" in counts:
        tables.append(counts.assign(start=counts["position"], end=counts["position"]))
    found = [pd.DataFrame(columns=["chrom", "position", "strand"])]
    tables = [table[columns].dropna() for table in tables if table is not None and set(columns) <= set(table.columns)]
    if not tables:
        return found[0]
    spans = pd.concat(tables)
    atlas = read_atlas(path, spans["chrom"].unique().tolist(), aliases)
    for (chrom, strand), group in spans.groupby(["chrom", "strand"]):
        sites = atlas.get((chrom, strand), np.empty(0, int)) + 1
        opened = np.searchsorted(np.sort(group["start"]), sites + KNOWN_SITE_MARGIN, "right")
        closed = np.searchsorted(np.sort(group["end"]), sites - KNOWN_SITE_MARGIN)
        found.append(pd.DataFrame({"chrom": chrom, "position": sites[opened > closed], "strand": strand}))
    return pd.concat(found)
