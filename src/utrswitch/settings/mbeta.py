"""Options of the mBeta t-test."""

from dataclasses import dataclass

from utrswitch.settings.base import AlphaSettings, MethodSettings, SeedSettings, ThreadSettings, option
from utrswitch.settings.design import DesignSettings
from utrswitch.settings.hidden import HiddenFactorSettings


@dataclass(frozen=True, kw_only=True)
class MbetaSettings(MethodSettings, HiddenFactorSettings, AlphaSettings, SeedSettings, ThreadSettings):
    mbeta_level: str = option(
        "site", "Test each row of the count table, or the sum of each gene's rows.", choices=("site", "gene")
    )
    mbeta_test: str = option(
        "mbeta",
        "mbeta is the test that --method selects. baggerly is the plain beta t-test, and bootstrap takes the "
        "p-value of t* from resampled libraries. Those two are for comparison, and may not hold the FDR.",
        choices=("mbeta", "baggerly", "bootstrap"),
    )
    normalisation: str = option(
        "robust",
        "How mBeta evens out library sizes. robust follows the features that do not change, total uses column sums, "
        "and none leaves the counts as they are, with column sums as the library sizes.",
        choices=("robust", "total", "none"),
        aliases=("normalization",),
    )
    min_mean_count: float = option(5.0, "Lowest mean normalised count at which mBeta tests a feature.", minimum=0)
    null_simulations: int | None = option(
        None,
        "Null tables that mBeta simulates or resamples, up to 10 million features in all. "
        "Default: enough for 100,000 null features.",
        minimum=1,
        maximum=1000,
    )


@dataclass(frozen=True, kw_only=True)
class MbetaCommandSettings(MbetaSettings, DesignSettings):
    """With the options that make a plan, for use straight from a sample sheet."""
