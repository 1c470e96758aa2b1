"""Options of the change-point test and of the calls made from it."""

from dataclasses import dataclass

from utrswitch.errors import UsageError
from utrswitch.settings.base import (
    AlphaSettings,
    AtlasSettings,
    FixedSiteSettings,
    GenomeSettings,
    MethodSettings,
    option,
)
from utrswitch.settings.coverage import LibrarySettings
from utrswitch.settings.hidden import HiddenFactorSettings

EVENTS = ("tandem", "last_exon", "intronic")


@dataclass(frozen=True, kw_only=True)
class ChangepointSettings(
    MethodSettings, HiddenFactorSettings, GenomeSettings, AtlasSettings, FixedSiteSettings, LibrarySettings
):
    events: tuple[str, ...] = option(
        EVENTS, "Kinds of switch to test, separated by commas. Each has its own false discovery rate.", choices=EVENTS
    )
    min_reads: int = option(20, "Fewest fragments that a region needs on each side of a contrast.", minimum=1)
    max_extension: int = option(
        5000, "How far to follow coverage past a gene's annotated end, in nt.", minimum=0, maximum=20_000
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.events:
            raise UsageError("--events is empty: choose from tandem, last_exon and intronic.")
        if self.method == "published" and set(self.events) == set(EVENTS):  # all the kinds that it has
            object.__setattr__(self, "events", ("tandem",))
        if self.method == "published" and set(self.events) != {"tandem"}:
            raise UsageError("--method published tests tandem sites only: leave out --events, or --method.")


@dataclass(frozen=True, kw_only=True)
class CallSettings(AlphaSettings):
    min_odds_ratio: float = option(1.0, "Call only changes in odds shown to be above this fold.", minimum=1)
    min_delta_usage: float = option(0.0, "Call only changes in usage at least this large.", minimum=0, maximum=1)
    direction: str = option("both", "Which way a call may point.", choices=("both", "shortening", "lengthening"))
