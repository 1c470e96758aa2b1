"""The 16 scenarios of the mBeta paper: true calls, false share and work efficiency, beside edgeR.

The model of the counts and of their artificial noise is in docs/mbeta.md. Needs Rscript with edgeR.
"""

import argparse
import itertools
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from mbeta_common import run_edger, run_mbeta, score
from timing import print_table

from utrswitch.simulate.count_tables import CountScenario, simulate_counts

LEVELS = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2)
METHODS = {"mBeta": {}, "published": {"method": "published"}, "Baggerly": {"mbeta_test": "baggerly"}}
SCENARIOS = list(itertools.product((3, 5), (100, 300), (0.1, 0.3), (0.1, 0.3)))


def measure(features: int, repeats: int, workdir: Path) -> pd.DataFrame:
    tables = []
    for (index, (replicates, effect, changed, noisy)), repeat in itertools.product(
        enumerate(SCENARIOS), range(repeats)
    ):
        scenario = CountScenario(
            features=features, replicates=(replicates, replicates), effect=effect, changed=changed, noisy=noisy
        )
        counts, target, direction = simulate_counts(scenario, seed=1000 * repeat + index)
        kept = counts.mean(axis=1) >= 5  # the paper's filter, so that every method sees the same rows
        tables.append((index, counts[kept], target, direction[kept]))
    rows = []
    for (index, counts, target, direction), edger in zip(
        tables, run_edger([table[1] for table in tables], workdir), strict=True
    ):
        results = {name: run_mbeta(counts, target, **options) for name, options in METHODS.items()} | {"edgeR": edger}
        for (method, result), level in itertools.product(results.items(), LEVELS):
            true, false = score(result, direction, level)
            rows.append((index, method, level, true, false / max(true + false, 1), true / np.count_nonzero(direction)))
    return pd.DataFrame(rows, columns=["scenario", "method", "level", "true", "false_share", "power"])


def efficiency(runs: pd.DataFrame) -> float:
    """The paper's work efficiency: power where the false share is at most 5% on average, and otherwise 0."""
    return runs["power"].mean() if runs["false_share"].mean() <= 0.05 else 0.0


def scenario_row(scenario: tuple[float, ...], runs: pd.DataFrame) -> list[object]:
    methods = dict(list(runs.groupby("method")))
    row: list[object] = [scenario[0], scenario[1], f"{scenario[2]:.0%}", f"{scenario[3]:.0%}"]
    for each in methods["mBeta"], methods["edgeR"]:
        row.append(f"{each['true'].mean():.0f} ± {each['true'].std():.0f}")
        row.append(f"{100 * each['false_share'].mean():.1f} ± {100 * each['false_share'].std():.1f}")
    row.append(f"{methods['mBeta']['true'].mean() / methods['edgeR']['true'].mean():.2f}")
    return row + [f"{efficiency(methods[name]):.2f}" for name in (*METHODS, "edgeR")]


def plot_curves(curves: pd.DataFrame, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5, 4), layout="constrained")
    axes = figure.subplots()
    axes.axline((0, 0), slope=1, color="grey", linestyle=":")
    for method, curve in curves.iterrows():
        axes.plot(curve, marker="o", label=method)
    axes.set(xlabel="Nominal FDR", ylabel="True FDR, mean of all scenarios")
    axes.legend()
    figure.savefig(path, dpi=150)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workdir", type=Path, default=Path(tempfile.gettempdir()) / "utrswitch-mbeta")
    parser.add_argument("--features", type=int, default=18_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    runs = measure(options.features, options.repeats, options.workdir)

    header = ["R", "A", "P", "Q", "mBeta true calls", "false %", "edgeR true calls", "false %", "Ratio"]
    header += [f"Efficiency: {name}" for name in (*METHODS, "edgeR")]
    at_five = runs[runs["level"] == 0.05].groupby("scenario")
    print_table(header, [scenario_row(SCENARIOS[index], each) for index, each in at_five])

    curves = runs.pivot_table("false_share", "method", "level")
    rows = [[method, *(f"{share:.1%}" for share in curve)] for method, curve in curves.iterrows()]
    print_table(["True FDR at a nominal", *(f"{level:.0%}" for level in LEVELS)], rows)
    plot_curves(curves, options.workdir / "fdr_curve.png")


if __name__ == "__main__":
    main()
