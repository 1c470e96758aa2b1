"""The option that the switching test and mBeta share for hidden batches."""

from dataclasses import dataclass

from utrswitch.settings.base import Group, option


@dataclass(frozen=True, kw_only=True)
class HiddenFactorSettings(Group):
    hidden_factors: int = option(
        5, "Most hidden batches to learn from the data and allow for. 0 allows for none.", minimum=0, maximum=50
    )
