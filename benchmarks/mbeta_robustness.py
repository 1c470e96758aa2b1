"""The default mBeta p-value on tables that its null model does not describe.

Each case is run with nothing changed, where any call is false, and with 10% of the features changed.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from mbeta_common import run_mbeta, score
from timing import print_table

from utrswitch.simulate.count_tables import CountScenario, simulate_counts

CASES = {
    "3 v 3": {},
    "2 v 2": {"replicates": (2, 2)},
    "12 v 12": {"replicates": (12, 12)},
    "Heavy-tailed dispersions (t, 3 df)": {"dispersion_df": 3, "dispersion_spread": 1.0},
    "Heavy-tailed dispersions, 2 v 2": {"dispersion_df": 3, "dispersion_spread": 1.0, "replicates": (2, 2)},
    "Log-normal replicates, dispersion 0.3": {"lognormal": True, "dispersion": 0.3},
    "Log-normal replicates, dispersion 0.3, 12 v 12": {"lognormal": True, "dispersion": 0.3, "replicates": (12, 12)},
    "Counting noise alone": {"dispersion": 1e-6},
    "One count up to 20-fold off in 10% of rows": {"noisy": 0.1, "noise_fold": 20},
    "One count up to 20-fold off, 6 v 6": {"noisy": 0.1, "noise_fold": 20, "replicates": (6, 6)},
    "One count up to 20-fold off, 2 v 8": {"noisy": 0.1, "noise_fold": 20, "replicates": (2, 8)},
    "One outlier library": {"library_noise": (0, 0, 0, 0, 0, 0.8)},
    "One outlier library, 2 v 2": {"library_noise": (0, 0, 0, 0.8), "replicates": (2, 2)},
    "2 v 8": {"replicates": (2, 8)},
    "2 v 8, the 2 far more variable": {"replicates": (2, 8), "library_noise": (0.5, 0.5) + (0,) * 8},
    "One group 10 times as deep": {"depths": (0.2, 0.2, 0.2, 2, 2, 2)},
    "Depths from 0.05 to 3, 2 v 4": {"depths": (0.05, 1, 0.1, 3, 0.5, 2), "replicates": (2, 4)},
    "30% change, all upward": {"changed": 0.3, "upward": 1},
    "4 pairs, blocked": {"replicates": (4, 4), "pair_effect": 0.8},
    "2 pairs, blocked": {"replicates": (2, 2), "pair_effect": 0.8},
    "A hidden batch in 10% of rows": {"batched": 0.1},
    "A hidden batch in 33% of rows": {"batched": 0.33},
    "A hidden batch in 25% of rows, 4 v 4": {"batched": 0.25, "replicates": (4, 4)},
    "A hidden batch in 25% of rows, 10 v 10": {"batched": 0.25, "replicates": (10, 10)},
    "200 features": {"features": 200},
    "30 features": {"features": 30},
    "30 features, 2 v 2, dispersion 0.3": {"features": 30, "replicates": (2, 2), "dispersion": 0.3},
    "5 features": {"features": 5},
}


def measure(name: str, scenario: CountScenario, repeats: int) -> list[object]:
    blocks = np.tile(np.arange(scenario.replicates[0]), 2) if scenario.pair_effect else None
    null_p, null_calls, calls = [], [], []
    for seed in range(repeats):
        counts, target, direction = simulate_counts(replace(scenario, changed=0), 2 * seed)
        result = run_mbeta(counts, target, blocks)
        null_p.append(result["p_value"].dropna())
        null_calls.append(score(result, direction)[1])
        counts, target, direction = simulate_counts(scenario, 2 * seed + 1)
        calls.append((*score(run_mbeta(counts, target, blocks), direction), np.count_nonzero(direction)))
    true, false, changed = np.array(calls).T
    p_values = np.concatenate(null_p)
    return [
        name,
        *(f"{np.mean(p_values <= level):.2%}" for level in (0.05, 0.001)),
        f"{np.count_nonzero(null_calls)} of {repeats} ({sum(null_calls)})",
        f"{np.mean(false / np.maximum(true + false, 1)):.1%}",
        f"{true.sum() / max(changed.sum(), 1):.0%}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workdir", type=Path, help="not used: this benchmark writes no files")
    parser.add_argument("--repeats", type=int, default=5, help="tables of 10,000 features; small ones get 8 times more")
    parser.add_argument("--only", default="", help="run the cases whose name holds this text")
    options = parser.parse_args()
    rows = [
        measure(name, CountScenario(**{"features": 10_000, **case}), options.repeats * (8 if "features" in case else 1))
        for name, case in CASES.items()
        if options.only in name
    ]
    header = ["Case", "Null p ≤ 5%", "Null p ≤ 0.1%", "Null tables with a call (calls)", "False share", "Power"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
