"""Hidden factors in words and facts, for the notes of a step."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from utrswitch.errors import listed
from utrswitch.switching.hidden.factors import HiddenFactor


def factor_facts(factor: HiddenFactor, samples: Sequence[str]) -> dict[str, Any]:
    """`samples` is the smaller of the two sets that the factor parts the libraries into."""
    few = factor.high if 2 * factor.high.sum() < len(samples) else ~factor.high
    names = np.array(samples, object)
    return {"samples": list(names[few]), "others": list(names[~few]), "share_of_regions": round(factor.share, 3)}


def factor_warning(factor: HiddenFactor, samples: Sequence[str], rows: str) -> str:
    facts = factor_facts(factor, samples)
    moved = f"{max(factor.share, 0.01):.0%} of the {rows}"
    if factor.is_response:
        return (
            f"The samples differ along one pattern, in {moved}, that also sets the groups apart. It was taken for the "
            "strength of each sample's response, and was not removed. What to do: if the groups were prepared or "
            "sequenced separately, it may be a batch, and these data cannot tell."
        )
    return (
        f"{listed(facts['samples'])} go together against {listed(facts['others'])} in {moved}, which looks like a "
        "hidden batch. The test allows for it, as it does for a blocking factor. What to do: check what these samples "
        "share, such as a day, a kit, a donor or a swapped label, and name it with --blocking."
    )
