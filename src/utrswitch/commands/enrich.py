"""`utrswitch enrich`"""

from pathlib import Path

import click

from utrswitch.commands.console import warn
from utrswitch.commands.options import path_option, settings_options
from utrswitch.errors import UsageError
from utrswitch.settings.report import EnrichSettings


@click.command("enrich", short_help="Test gene sets for enrichment among the called genes.")
@path_option("--results", help="Results folder of a run.", required=False)
@path_option("--outdir", help="Where to write, with --results. Default: the results folder.", required=False)
@path_option("--genes", help="Plain list of genes to test, one on each line.", required=False)
@path_option("--background", help="Plain list of all the genes that were tested.", required=False)
@path_option("--output", help="Table to write, with --genes.", required=False)
@settings_options(EnrichSettings)
def command(
    results: Path | None,
    outdir: Path | None,
    genes: Path | None,
    background: Path | None,
    output: Path | None,
    settings: EnrichSettings,
) -> None:
    """Test gene sets for enrichment among the called genes.

    \b
    A run's shortened and lengthened genes, allowing for how easy each gene is to call:
      utrswitch enrich --results results --gene-sets sets.gmt
    Any list, by the hypergeometric test:
      utrswitch enrich --genes hits.txt --background tested.txt --gene-sets sets.gmt --output enrichment.tsv

    Genes match by symbol or ID, in any letter case, with or without a version.
    """
    from utrswitch.steps.enrich import enrich, enrich_list

    if results and not (genes or background or output):
        warn(enrich(results, outdir or results, settings).warnings)
    elif genes and background and output and not (results or outdir):
        enrich_list(genes, background, output, settings)
    else:
        raise UsageError("Give either --results, or all of --genes, --background and --output.")
