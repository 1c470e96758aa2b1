"""`utrswitch motifs`"""

from pathlib import Path

import click

from utrswitch.commands.console import warn
from utrswitch.commands.options import results_options, settings_options
from utrswitch.settings.motifs import MotifSettings


@click.command("motifs", short_help="Find the microRNA sites, motifs and features that switches lose or gain.")
@results_options
@settings_options(MotifSettings)
def command(results: Path, outdir: Path | None, settings: MotifSettings) -> None:
    """Find the microRNA sites, motifs and features that switches lose or gain.

    \b
      utrswitch motifs --results results --fasta genome.fa --mirnas mature.fa --mirna-species hsa

    CONTRAST/motifs.tsv lists each hit in a called segment, as sure if it lies past the whole interval of the site.
    CONTRAST/motif_enrichment.tsv tests each motif against uncalled segments of like length and composition.
    """
    from utrswitch.steps.motifs import motifs

    warn(motifs(results, outdir or results, settings).warnings)
