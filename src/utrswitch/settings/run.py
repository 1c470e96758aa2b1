"""Options of a whole run: those of every step."""

from dataclasses import dataclass, fields
from pathlib import Path

from utrswitch.errors import UsageError
from utrswitch.settings.base import ThreadSettings, is_list, option, value_type
from utrswitch.settings.cells import CellSettings
from utrswitch.settings.cohorts import PhenotypeSettings
from utrswitch.settings.coverage import CoverageSettings, LibrarySettings
from utrswitch.settings.gather import GatherSettings
from utrswitch.settings.mbeta import MbetaSettings
from utrswitch.settings.motifs import MotifSettings
from utrswitch.settings.report import EnrichSettings, ExportSettings, ReportSettings
from utrswitch.settings.switching import CallSettings, ChangepointSettings


@dataclass(frozen=True, kw_only=True)
class DemoSettings(ThreadSettings):
    skip_report: bool = option(False, "Write the tables only.")


@dataclass(frozen=True, kw_only=True)
class RunSettings(
    GatherSettings,
    CellSettings,
    CallSettings,
    ChangepointSettings,
    MbetaSettings,
    EnrichSettings,
    MotifSettings,
    ExportSettings,
    PhenotypeSettings,
    CoverageSettings,
    LibrarySettings,
    ReportSettings,
    DemoSettings,
):
    annotation: Path | None = option(
        None, "Gene models: GTF, GFF3, BED12, genePred or a BED6 of 3'UTRs. RNA-seq needs them.", aliases=("gtf",)
    )
    phenotypes: bool = option(False, "Also write usage as phenotypes for mapping QTLs, in qtl/.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.assay != "3prime" and not (self.annotation or self.counts):
            raise UsageError("Give --annotation to test alignments or tracks, or --counts to test a count table.")

    @property
    def input_files(self) -> list[Path]:
        files = [
            setting for setting in fields(self) if value_type(setting) is Path and not setting.metadata["option"].folder
        ]
        given = [(setting, getattr(self, setting.name)) for setting in files]
        return [path for setting, value in given if value for path in (value if is_list(setting) else [value])]
