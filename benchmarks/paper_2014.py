"""The two simulation studies of Wang, Wei and Li (2014), sections 3.1 and 3.2, with their Figures 2 and 3 redrawn.

Each repeat has 500 changed and 500 unchanged 3'UTRs of 1,000 nt, in two libraries of 100 million reads. In a changed
one, the target's coverage before the site is K times the reference's.
"""

import argparse
import itertools
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from utrswitch.stats.fdr import benjamini_hochberg
from utrswitch.switching.published.exact import exact_test
from utrswitch.switching.published.fisher import fisher_greater
from utrswitch.switching.test.directional import directional_calls

LENGTH, CHANGED, UNCHANGED, ALPHA = 1000, 500, 500, 0.05
READS_PER_BASE = 0.1  # at 1 RPKM
RPKMS, SITES, FOLDS, BOUNDS = (1, 2), (250, 500, 750), (2, 2.5, 3, 3.5, 4), (1, 3)
COLOURS = {250: "#0072b2", 500: "#d55e00", 750: "#009e73"}


def scatter_reads(rng, density, start, end):
    """Poisson counts, regions by positions, with each region's density between two positions."""
    region = np.repeat(np.arange(len(density)), rng.poisson(density * (end - start)))
    cell = region * LENGTH + rng.integers(start, end, len(region))
    return np.bincount(cell, minlength=len(density) * LENGTH).reshape(-1, LENGTH)


def examine_regions(rng, rpkm, site, folds):
    """P-values, and the four cells of each region's table at its best cut."""
    flat = np.full(len(folds), rpkm * READS_PER_BASE)
    target = scatter_reads(rng, flat, 0, LENGTH) + scatter_reads(rng, flat * (folds - 1), 0, site)
    reference = scatter_reads(rng, flat, 0, LENGTH)
    _, cuts, p_values = np.array(list(map(exact_test, target, target + reference))).T
    before = np.arange(LENGTH) <= cuts[:, None]
    return p_values, [counts.sum(axis=1, where=part) for part in (before, ~before) for counts in (target, reference)]


def rates(called, real):
    return {"power": called[real].mean(), "false_share": (called & ~real).sum() / max(called.sum(), 1)}


def change_study(setting):
    rpkm, site, fold, repeat = setting
    folds = np.repeat([fold, 1], [CHANGED, UNCHANGED])
    p_values, _ = examine_regions(np.random.default_rng([1, rpkm, site, int(10 * fold), repeat]), rpkm, site, folds)
    return [{"rpkm": rpkm, "site": site, "fold": fold, **rates(benjamini_hochberg(p_values) <= ALPHA, folds > 1)}]


def direction_study(setting):
    """A call is false unless the true odds ratio is above the bound."""
    rpkm, site, repeat = setting
    rng = np.random.default_rng([2, rpkm, site, repeat])
    folds = np.concatenate([rng.uniform(1, 3, CHANGED // 2), rng.uniform(3, 5, CHANGED // 2), np.ones(UNCHANGED)])
    p_values, cells = examine_regions(rng, rpkm, site, folds)
    calls = {bound: directional_calls(p_values, fisher_greater(*cells, bound), ALPHA) for bound in BOUNDS}
    return [{"rpkm": rpkm, "site": site, "bound": bound, **rates(calls[bound], folds > bound)} for bound in BOUNDS]


def averaged(study, settings, keys):
    with ProcessPoolExecutor() as pool:
        rows = pd.DataFrame(itertools.chain.from_iterable(pool.map(study, settings, chunksize=10)))
    groups = rows.groupby(keys)
    return groups.mean().assign(error=groups["false_share"].sem())


def panels(error_name):
    figure = Figure(figsize=(7.5, 3), layout="constrained")
    power, error = figure.subplots(1, 2)
    power.set(ylabel="Power", ylim=(0, 1.02))
    error.set(ylabel=error_name, ylim=(0, 0.1))
    error.axhline(ALPHA, color="grey", linewidth=0.8)
    return figure, {"power": power, "false_share": error}


def draw_change(table, path):
    figure, axes = panels("FDR")
    for (rpkm, site), rows in table.reset_index().groupby(["rpkm", "site"]):
        for column, panel in axes.items():
            style = {"color": COLOURS[site], "label": f"{site} nt, RPKM {rpkm}", "markersize": 3}
            panel.plot(rows["fold"], rows[column], "o-" if rpkm == 2 else "o--", **style)
            panel.set(xlabel="Fold change before the site", xticks=FOLDS)
    axes["false_share"].legend(fontsize=7, ncols=2, frameon=False, handlelength=4)
    figure.savefig(path, dpi=100)


def draw_direction(table, path):
    figure, axes = panels("mdFDR")
    for column, panel in axes.items():
        for offset, site in enumerate(SITES, -1):
            rows = table.xs(site, level="site")
            panel.bar(np.arange(len(rows)) + offset / 4, rows[column], 0.24, color=COLOURS[site], label=f"{site} nt")
        panel.set_xticks(range(len(rows)), [f"d = {bound}\nRPKM {rpkm}" for bound, rpkm in rows.index])
    axes["false_share"].legend(fontsize=7, ncols=3, frameon=False)
    figure.savefig(path, dpi=100)


def print_table(table, across, label):
    cells = table.apply(lambda row: f"{row.power:.3f} / {row.false_share:.3f}", axis=1).unstack(across)
    print("\n| RPKM | Site | " + " | ".join(f"{label} = {value:g}" for value in cells.columns) + " |")
    print("| --- " * (cells.shape[1] + 2) + "|")
    for (rpkm, site), row in cells.iterrows():
        print(f"| {rpkm} | {site} | " + " | ".join(row) + " |")


def print_claims(name, table, rising):
    worst = table.loc[table["false_share"].idxmax()]
    print(f"\nLargest {name}: {worst.false_share:.3f} (standard error {worst.error:.3f}).")
    for key in rising:
        steps = table["power"].unstack(key).diff(axis=1).to_numpy()[:, 1:]
        print(f"Power falls with {key} in {(steps < 0).sum()} of {steps.size} steps; level in {(steps == 0).sum()}.")
    power = table["power"].unstack("site")
    print(f"Another site beats the central one in {(power.max(axis=1) > power[500]).sum()} of {len(power)} settings.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=50)
    figures = Path(__file__).resolve().parents[1] / "docs" / "figures"
    parser.add_argument("--workdir", type=Path, default=figures, help="where the figures go")
    args = parser.parse_args()
    args.workdir.mkdir(parents=True, exist_ok=True)
    repeats = range(args.repeats)

    change = averaged(change_study, itertools.product(RPKMS, SITES, FOLDS, repeats), ["rpkm", "site", "fold"])
    print("Section 3.1: power / FDR")
    print_table(change, "fold", "K")
    print_claims("FDR", change, ["fold", "rpkm"])
    draw_change(change, args.workdir / "paper_2014_figure2.png")

    direction = averaged(direction_study, itertools.product(RPKMS, SITES, repeats), ["bound", "rpkm", "site"])
    print("\nSection 3.2: power / mdFDR")
    print_table(direction, "bound", "d")
    print_claims("mdFDR", direction, ["rpkm"])
    draw_direction(direction, args.workdir / "paper_2014_figure3.png")


if __name__ == "__main__":
    main()
