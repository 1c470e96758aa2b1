"""`utrswitch compare`"""

from pathlib import Path

import click

from utrswitch.commands.console import warn
from utrswitch.commands.options import results_options, settings_options
from utrswitch.settings.report import EnrichSettings


@click.command("compare", short_help="List the genes common to and particular to each contrast.")
@results_options
@settings_options(EnrichSettings)
def command(results: Path, outdir: Path | None, settings: EnrichSettings) -> None:
    """List the genes common to and particular to each contrast.

    Writes comparison/. Each pair of contrasts is compared over the genes that both tested. With --gene-sets, each
    list is also tested for enrichment.
    """
    from utrswitch.steps.compare import compare

    warn(compare(results, outdir or results, settings).warnings)
