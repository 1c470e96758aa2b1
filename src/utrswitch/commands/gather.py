"""`utrswitch gather`."""

import logging
from pathlib import Path

import click

from utrswitch.commands.console import warn
from utrswitch.commands.options import path_option, settings_options
from utrswitch.settings.gather import GatherSettings


@click.command("gather")
@path_option("--plan", help="plan.json, of a count table or of a sheet with the column quant.")
@path_option("--counts", required=False, help="One table for all samples: of transcripts, or of sites with no gene.")
@path_option("--files", required=False, help="Folder with each sample's file, under the plan's file name for it.")
@path_option("--annotation", required=False, help="Gene models. Transcript counts need those they were made with.")
@path_option("--regions", required=False, help="regions.tsv, made from that annotation.")
@path_option("--outdir", help="Folder for sites.tsv and notes/gather.json.")
@settings_options(GatherSettings)
def command(plan: Path, outdir: Path, settings: GatherSettings, **inputs: Path | None) -> None:
    """Make a table of sites from transcript counts, from a BED of counts for each sample, or from sites with no gene.

    Transcripts are added up by their 3' ends, and sites get their genes from the annotation. sites.tsv is valid as
    --counts. A table that can be tested as it is gives no sites.tsv.

    \b
    utrswitch gather --plan plan.json --annotation genes.gtf --regions regions.tsv --outdir results
    """
    from utrswitch.files.notes import read_notes
    from utrswitch.steps.gather import gather_counts

    if gather_counts(plan, outdir, settings, **inputs) == inputs["counts"]:
        logging.getLogger(__name__).info("The table can be tested as it is, so no sites.tsv was written.")
    if notes := read_notes(outdir).get("gather"):
        warn(notes.warnings)
