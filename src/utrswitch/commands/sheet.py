"""`utrswitch sheet`."""

from pathlib import Path

import click

from utrswitch.commands.options import path_option
from utrswitch.errors import UsageError


@click.command("sheet", short_help="Make a sample sheet from named files, as Galaxy holds them.")
@path_option("--files", help='JSON list of groups: {"condition": ..., "files": [{"name", "path", "suffix"}, ...]}.')
@path_option("--input", "sheet", required=False, help="Sheet whose samples the files are matched to, by name.")
@click.option(
    "--pairs",
    type=click.Choice(["none", "name", "order"]),
    default="none",
    show_default=True,
    help="Add a column `pair`, from the files' names or from their order in each condition.",
)
@click.option(
    "--strandedness",
    type=click.Choice(["auto", "forward", "reverse", "unstranded"]),
    default="auto",
    show_default=True,
    help="Strandedness of every sample.",
)
@path_option("--links", help="Folder in which to link each file under its sample's safe name.")
@path_option("--output", help="The sample sheet to write.")
def command(files: Path, sheet: Path | None, pairs: str, strandedness: str, links: Path, output: Path) -> None:
    """Make a sample sheet from files whose names are kept apart from their paths, as Galaxy's are.

    Without --input, each group of files is a condition. With it, the design is that sheet's, and any files that it
    names are ignored. A file with the suffix of a table, such as tabular or bed, holds counts. One with "minus", the
    path of a second track, is a pair of tracks by strand.
    """
    if sheet and (pairs, strandedness) != ("none", "auto"):
        raise UsageError("--pairs and --strandedness do not go with --input. Put them in columns of the sheet.")
    from utrswitch.steps.sheet import sheet_of_conditions, sheet_with_files

    if sheet:
        sheet_with_files(files, sheet, links, output)
    else:
        sheet_of_conditions(files, links, output, pairs=pairs, strandedness=strandedness)
