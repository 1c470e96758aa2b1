"""Options of the steps that say what the calls mean: enrichment, comparison, exports, plots and the report."""

from dataclasses import dataclass
from pathlib import Path

from utrswitch.settings.base import AlphaSettings, AtlasSettings, GenomeSettings, Group, option


@dataclass(frozen=True, kw_only=True)
class EnrichSettings(AlphaSettings):
    gene_sets: tuple[Path, ...] = option(
        (), "GMT file of gene sets to test the called genes against. Repeat it, or separate several by commas."
    )
    enrichment_test: str = option(
        "corrected",
        "corrected allows for deep and long 3'UTRs being easier to call. hypergeometric takes all genes as equal.",
        choices=("corrected", "hypergeometric"),
    )
    min_set_size: int = option(1, "Skip gene sets with fewer tested genes than this.", minimum=1)
    max_set_size: int | None = option(None, "Skip gene sets with more tested genes than this.", minimum=1)


@dataclass(frozen=True, kw_only=True)
class ExportSettings(GenomeSettings, AtlasSettings):
    apaeval_samples: int = option(
        24, "Write APAeval's files for each sample only in runs of at most this many samples.", minimum=0
    )


@dataclass(frozen=True, kw_only=True)
class ReportSettings(Group):
    report_genes: int = option(
        8, "Top genes to draw in the report, shared among the contrasts.", minimum=0, maximum=100
    )
    pdf_report: bool = option(False, "Also write the report as report.pdf, and its figures as PNG files.")


@dataclass(frozen=True, kw_only=True)
class PlotSettings(Group):
    contrast: str | None = option(None, "Contrast to draw. Default: the one in which the gene changes most surely.")
    dpi: int = option(200, "Resolution of a PNG file, in dots per inch.", minimum=30, maximum=1200)
