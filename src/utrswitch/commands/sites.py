"""`utrswitch sites`."""

from pathlib import Path

import click

from utrswitch.commands.console import warn
from utrswitch.commands.options import path_option, settings_options
from utrswitch.settings.sites import SiteSettings


@click.command("sites")
@path_option("--plan", help="plan.json, from `utrswitch plan --assay 3prime`.")
@path_option("--coverage", help="Folder of per-sample files, from `utrswitch coverage`.")
@path_option("--regions", required=False, help="regions.tsv. Without it, sites are called but given no gene.")
@path_option("--libraries", required=False, help="libraries.json. Without it, the libraries are inspected here.")
@path_option("--outdir", help="Folder for sites.tsv and notes/sites.json.")
@settings_options(SiteSettings)
def command(
    plan: Path, coverage: Path, regions: Path | None, libraries: Path | None, outdir: Path, settings: SiteSettings
) -> None:
    """Call poly(A) sites from 3'-end or long reads, and count each sample's reads at them.

    Sites are called once, on all samples together. Whether reads end at the site or stop short of it is found from the
    data. Give --fasta, or internal priming cannot be removed. sites.tsv is valid as --counts.

    \b
    utrswitch sites --plan plan.json --coverage coverage --regions regions.tsv --fasta genome.fa --outdir results
    """
    from utrswitch.steps.sites import call_sites

    warn(call_sites(plan, coverage, regions, outdir, settings, libraries).warnings)
