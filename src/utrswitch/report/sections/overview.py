"""Each contrast at a glance, and the checks of its test."""

from collections.abc import Iterator

import pandas as pd

from utrswitch.design.plan import Contrast
from utrswitch.errors import counted
from utrswitch.plots.groups import sample_groups, side_names
from utrswitch.plots.points import points_allowed
from utrswitch.plots.switches import p_value_histogram, shift_histogram, switch_plots, trend_plots
from utrswitch.plots.variance import variance_plot
from utrswitch.report.content import COUNT, Block, Column, Figure, Table, note, per_contrast, said
from utrswitch.report.genes.rows import gene_rows
from utrswitch.report.section import section
from utrswitch.results.reader import SET_ASIDE, SWITCHES, UTR_EVENTS, Results, tested_rows
from utrswitch.results.wording import KINDS, status_words

MOST_DRAWN_CONTRASTS = 100
FEWEST_FOR_HISTOGRAMS = 20
TRENDS = 8


def drawn_contrasts(run: Results) -> list[Contrast]:
    return [run.contrast(name) for name in list(run.switch_tables)[:MOST_DRAWN_CONTRASTS]]


@section("Overview")
def switches(run: Results) -> Iterator[Block]:
    yield from per_contrast(run, {contrast.id: _glance(run, contrast) for contrast in drawn_contrasts(run)})
    if len(run.switch_tables) > MOST_DRAWN_CONTRASTS:
        yield note(f"Plots are drawn for the first {MOST_DRAWN_CONTRASTS} contrasts.")
    yield from _across_conditions(run)


def _glance(run: Results, contrast: Contrast) -> Iterator[Block]:
    if (tested := tested_rows(run.switches(contrast.id))).empty:
        return
    most = points_allowed(len(run.switch_tables))
    caption = _caption(run, contrast, tested) + " Of points that overlap, one is drawn." * (len(tested) > most)
    yield Figure(f"Switches in {contrast.id}", switch_plots(run, contrast, most), caption)
    called = tested[tested["call"].isin(SWITCHES)]
    if contrast.kind != "two_groups" and (
        plots := trend_plots(run, _surest(called if len(called) else tested), contrast)
    ):
        caption = (
            f"The long isoform's share in each sample, by {contrast.variable}."
            + " No switch was called." * called.empty
        )
        yield Figure(f"Usage of the top genes in {contrast.id}", plots, caption, columns=4)


def _surest(called: pd.DataFrame) -> dict[str, str]:
    best = called.sort_values("p_value").drop_duplicates("gene_id")[:TRENDS]
    return dict(zip(best["region_id"], best["gene_name"], strict=True))


def _caption(run: Results, contrast: Contrast, tested: pd.DataFrame) -> str:
    reference, target = side_names(contrast)
    words = (
        "Each point is a tested region. In the first plot, points left of zero have less of the long isoform in "
        f"{target} than in {reference}, and higher points are surer. In the second, they lie under the diagonal."
    )
    if set(tested["event"]) != {"tandem"}:
        words += " The long isoform is the one that ends later along the gene, which need not have the longer 3'UTR."
    if contrast.kind == "interaction":
        groups = sample_groups(run.plan, contrast).of_sample
        for name, side in (reference, -1), (target, 1):
            own = {groups[sample] for sample, its in zip(contrast.samples, contrast.side, strict=True) if its == side}
            words += f" The samples of {name} are {' and '.join(f'({group})' for group in sorted(own))}."
    return words


def _across_conditions(run: Results) -> Iterator[Block]:
    """A series of times or doses is often tested pair by pair, and no one contrast then shows its course."""
    pairwise = all(contrast.kind == "two_groups" for contrast in run.plan.contrasts)
    if len({sample.condition for sample in run.plan.samples}) < 3 or not pairwise or run.plan.assay == "cells":
        return
    rows = gene_rows(run).rows
    if plots := trend_plots(run, _surest(rows[rows["call"].isin(SWITCHES) & rows["event"].isin(UTR_EVENTS)]), None):
        caption = "The surest calls across all conditions, each at a site chosen blind to the labels."
        yield Figure("Usage across conditions", plots, caption, columns=4)


@section("Checks of the test")
def checks(run: Results) -> Iterator[Block]:
    yield from per_contrast(run, {contrast.id: _checks(run, contrast) for contrast in drawn_contrasts(run)})


def _checks(run: Results, contrast: Contrast) -> Iterator[Block]:
    table = run.switch_tables[contrast.id]
    yield from _outcomes(table)
    if len(tested := tested_rows(table)) < FEWEST_FOR_HISTOGRAMS:
        return
    by_kind = {kind: own for kind in KINDS if len(own := tested[tested["event"] == kind]) >= FEWEST_FOR_HISTOGRAMS}
    several = tested["event"].nunique() > 1
    plots = [p_value_histogram(own, KINDS[kind].label if several else "") for kind, own in by_kind.items()]
    plots.append(shift_histogram(tested[tested["event"].isin(UTR_EVENTS)], shift := run.shift(contrast.id)))
    yield Figure(f"p-values and global shift in {contrast.id}", plots, _checks_caption(shift))
    if plot := variance_plot(run, contrast, points_allowed(2 * len(run.switch_tables))):
        caption = (
            "How much the balance of isoforms varies from one library to the next, in each region. With few reads, "
            "counting explains most of it. The fit adds the variation between libraries that is learnt across genes. "
            "The test moves each region's own estimate toward the fit, so that chance agreement makes no call."
        )
        yield Figure(f"Variation in {contrast.id}", [plot], caption, columns=1)


def _checks_caption(shift: dict[str, float]) -> str:
    words = (
        "True switches pile up near p = 0. With none, the bars stay at or under the dashed line, apart from a hump "
        "further right where the test is cautious. The global shift shows the change in regions, called or not."
    )
    if "shift" in shift:
        words += f" Its line is the mean, {100 * shift['shift']:+z.1f} points"
        if "shift_low" in shift:
            low, high = 100 * shift["shift_low"], 100 * shift["shift_high"]
            words += f", and the band its 95% interval, {low:+z.1f} to {high:+z.1f}"
        words += "."
    return words


def _outcomes(table: pd.DataFrame) -> Iterator[Block]:
    wanted = table[~table["status"].isin(SET_ASIDE)]
    order = ["tested", *wanted["status"].value_counts().index.drop("tested", errors="ignore")]
    if len(order) > 1:
        counts = wanted.groupby(["status", "event"]).size().unstack(fill_value=0).reindex(order, fill_value=0)
        kinds = [kind for kind in KINDS if kind in counts]
        rows = counts.assign(
            outcome=[status_words(one).label for one in order], why=[status_words(one).why for one in order]
        )
        numbers = [Column(kind, KINDS[kind].label if len(kinds) > 1 else "Regions", COUNT) for kind in kinds]
        yield Table(rows, [Column("outcome", "Outcome"), *numbers, Column("why", "Why")])
    elif len(wanted):
        yield said(f"Every region was tested ({len(wanted):,}).")
    if len(others := table[table["status"] == "event_not_requested"]):
        yield note(
            f"The annotation also has {counted(len(others), 'end')} of a kind that was not asked for.",
            f"To test that kind, add {','.join(sorted(set(others['event'])))} to --events.",
        )
