"""One gene's figure, as a file."""

import logging
import re
from pathlib import Path

from utrswitch.errors import UsageError
from utrswitch.files.writing import replacing
from utrswitch.plots.gene import plot_gene
from utrswitch.results.reader import Results
from utrswitch.settings.report import PlotSettings

log = logging.getLogger(__name__)

FORMATS = ("png", "svg", "pdf")


def plot(gene: str, results: Path, output: Path | None, settings: PlotSettings) -> Path:
    output = output or Path(re.sub(r"^[.-]|[^\w.-]", "_", gene) + ".png")
    kind = output.suffix[1:].lower()
    if kind not in FORMATS:
        raise UsageError(f"--output cannot be {output}: end the name in .png, .svg or .pdf.")
    chart = plot_gene(Results(results), gene, settings.contrast)
    with replacing(output) as scratch:
        chart.savefig(scratch, format=kind, dpi=settings.dpi)
    log.info("Wrote %s", output)
    return output
