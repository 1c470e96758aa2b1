"""`utrswitch regions`"""

import logging
from pathlib import Path

import click

from utrswitch.commands.console import warn
from utrswitch.commands.options import path_option

log = logging.getLogger(__name__)


@click.command("regions")
@path_option("--annotation", "--gtf", help="Gene models: GTF, GFF3, BED12, genePred, refFlat, or a BED6 of 3'UTRs.")
@path_option("--output", help="The table of regions to write.")
@path_option("--outdir", required=False, help="Results folder in which to keep notes/regions.json for the report.")
def command(annotation: Path, output: Path, outdir: Path | None) -> None:
    """List the 3' ends of an annotation's genes.

    Each last exon gives one region, from after its last splice site to its furthest annotated end, with the upstream
    exons, introns and neighbouring genes that the test needs. Where a gene has a complete coding transcript, its
    retained-intron, NMD, non-coding and truncated ones are ignored. The file may be gzipped, and its format is told
    from its content.
    """
    from utrswitch.files.notes import write_notes
    from utrswitch.steps.regions import make_regions

    notes = make_regions(annotation, output)
    if skipped := notes.facts["skipped"]:
        log.info("Not used: %s.", ", ".join(f"{count:,} {reason}" for reason, count in skipped.items()))
    warn(notes.warnings)
    if outdir:
        write_notes(outdir, "regions", notes)
