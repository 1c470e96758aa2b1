"""Options for reading alignments and tracks."""

from dataclasses import dataclass

from utrswitch.settings.base import AliasSettings, GenomeSettings, ThreadSettings, option

READING_OPTIONS = ("drop_duplicates", "keep_multimapped", "ignore_umis")  # these change the per-sample file


@dataclass(frozen=True, kw_only=True)
class CoverageSettings(GenomeSettings, ThreadSettings):
    drop_duplicates: bool = option(False, "Leave out reads that are marked as duplicates.")
    keep_multimapped: bool = option(False, "Count a read that maps to several places, at its primary alignment.")
    ignore_umis: bool = option(False, "Count every read of 3'-end data, even where reads share a UMI.")


@dataclass(frozen=True, kw_only=True)
class LibrarySettings(AliasSettings, ThreadSettings):
    """Options for checking libraries against the annotation and the design."""

    skip_assembly_check: bool = option(False, "Go on even if the samples and the annotation seem not to match.")
    force_assay: bool = option(False, "Take the reads for what --assay says, even if they look like something else.")
    force_strandedness: bool = option(False, "Follow the sheet's strandedness, even if the reads contradict it.")
    ignore_library_types: bool = option(False, "Do not adjust for a mix of library types or reading options, or stop.")
