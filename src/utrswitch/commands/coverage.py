"""`utrswitch coverage`."""

from pathlib import Path

import click

from utrswitch.commands.options import path_option, settings_options
from utrswitch.settings.coverage import CoverageSettings


@click.command()
@path_option(
    "--bam",
    "--track",
    "files",
    multiple=True,
    required=False,
    help="BAM, CRAM, SAM, bigWig or bedGraph, whatever its name. Repeat it to add up several files of one sample.",
)
@path_option("--plus", multiple=True, required=False, help="Track of the transcripts on the plus strand.")
@path_option("--minus", multiple=True, required=False, help="Track of those on the minus strand. It may be negative.")
@path_option("--output", help="Per-sample file to write, such as sample.parquet.")
@settings_options(CoverageSettings)
def command(
    files: tuple[Path, ...], plus: tuple[Path, ...], minus: tuple[Path, ...], output: Path, settings: CoverageSettings
) -> None:
    """Reduce one sample's alignments or track to a small file.

    One pass counts where fragments end, and notes junctions, poly(A) tails, UMIs and cell barcodes. Alignments need
    no index and no sorting. Secondary, supplementary, failed and multi-mapped reads are left out. The file knows no
    annotation, so any later run can use it: name it in the sample sheet's coverage column.
    """
    from utrswitch.steps.coverage import extract_coverage
    from utrswitch.steps.progress import Progress

    if bool(files) == bool(plus or minus):
        raise click.UsageError("Give --bam or --track, or else --plus and --minus.")
    files = files or plus + minus
    with Progress("Reading", sum(path.stat().st_size for path in files)) as progress:
        extract_coverage(files, output, settings, progress, "+" * len(plus) + "-" * len(minus))
