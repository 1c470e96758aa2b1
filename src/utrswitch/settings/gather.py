"""Options of the step that makes a table of sites from other counts."""

from dataclasses import dataclass

from utrswitch.settings.base import AliasSettings, option
from utrswitch.settings.sites import SiteReachSettings


@dataclass(frozen=True, kw_only=True)
class GatherSettings(SiteReachSettings, AliasSettings):
    transcript_counts: str = option(
        "auto",
        "What transcript counts are of: fragments (short reads, so length is allowed for) or molecules (long reads).",
        choices=("auto", "fragments", "molecules"),
    )
