"""The switches of each contrast: overview, top genes, and the table."""

from collections.abc import Iterator

import pandas as pd
from markupsafe import Markup

from utrswitch.design.plan import Contrast
from utrswitch.errors import counted
from utrswitch.plots.gene import plot_gene
from utrswitch.plots.groups import sample_groups, side_names
from utrswitch.plots.switches import plot_checks, plot_switches, plot_trends
from utrswitch.report.html import code, figure, formatted, p_text, paragraph, table, tag
from utrswitch.results.reader import SET_ASIDE, SWITCHES, Results, tested_rows
from utrswitch.results.wording import status_words

# A page must stay small enough to send. The folder's files always hold everything.
MAX_TABLE_ROWS = 30_000
MAX_DRAWN_CONTRASTS = 6
FEWEST_FOR_HISTOGRAMS = 20
SURE_SITE = 0.9

_READING = {
    "rnaseq": "Each lane is the density of fragment ends, scaled to its own peak. It steps down at a poly(A) site, and "
    "the deeper the step, the more transcripts end there. Thin lines mark the mean on each side.",
    "3prime": "Each lane shows where reads end, scaled to its own peak. A spike is a poly(A) site.",
    "counts": "Each bar is a poly(A) site of the count table, as its share of the gene's reads in that sample.",
}


def contrast_heading(run: Results, contrast: str) -> Iterator[Markup]:
    if len(run.plan.contrasts) > 1:
        yield tag("h3", contrast)


def overview(run: Results) -> Iterator[Markup]:
    for place, (name, switches) in enumerate(run.switch_tables.items()):
        yield from contrast_heading(run, name)
        tested = len(tested_rows(switches))
        if tested and place < MAX_DRAWN_CONTRASTS:
            yield figure(plot_switches(run, name), f"Switches in {name}", _overview_caption(run, run.contrast(name)))
            if tested >= FEWEST_FOR_HISTOGRAMS:
                yield figure(plot_checks(run, name), f"p-values and global shift in {name}", _checks_caption(run, name))
        yield from _statuses(switches)
    if len(run.switch_tables) > MAX_DRAWN_CONTRASTS:
        yield paragraph(f"Figures are drawn for the first {MAX_DRAWN_CONTRASTS} contrasts.", css="note")


def _overview_caption(run: Results, contrast: Contrast) -> str:
    reference, target = side_names(contrast)
    words = (
        "Each point is a tested region. Left: points left of zero have less of the long isoform in "
        f"{target} than in {reference}, and higher points are surer. Right: points under the diagonal are shorter."
    )
    if contrast.kind == "interaction":
        groups = sample_groups(run.plan, contrast).of_sample
        for name, side in (reference, -1), (target, 1):
            own = {groups[sample] for sample, its in zip(contrast.samples, contrast.side, strict=True) if its == side}
            words += f" The samples of {name} are {' and '.join(f'({group})' for group in sorted(own))}."
    return words


def _checks_caption(run: Results, contrast: str) -> str:
    words = (
        "Left: true switches pile up near 0. With none, the bars stay at or under the dashed line, apart from a hump "
        "further right where the test is cautious. Right: the change in every tested region, called or not."
    )
    shift = run.shift(contrast)
    if "shift" in shift:
        words += f" The line is the mean, {100 * shift['shift']:+z.1f} points"
        if "shift_low" in shift:
            low, high = 100 * shift["shift_low"], 100 * shift["shift_high"]
            words += f", and the band its 95% interval, {low:+z.1f} to {high:+z.1f}"
        words += "."
    return words


def _statuses(switches: pd.DataFrame) -> Iterator[Markup]:
    aside = switches["status"].isin(SET_ASIDE)
    counts = switches["status"][~aside].value_counts()
    counts = counts.reindex(["tested", *counts.index.drop("tested", errors="ignore")], fill_value=0)
    words = [(words.label, words.why) for words in map(status_words, counts.index)]
    cells = pd.DataFrame(words, columns=["Outcome", "Why"])
    cells.insert(1, "Regions", [f"{count:,}" for count in counts])
    yield table(cells) if len(cells) > 1 else paragraph(f"Every region was tested ({counts['tested']:,}).")
    if len(others := switches[switches["status"] == "event_not_requested"]):
        events = ",".join(sorted(set(others["event"])))
        yield paragraph(
            f"The annotation also has {counted(len(others), 'end')} of a kind that was not asked for.",
            "To test that kind, add",
            code(events),
            "to",
            code("--events") + ".",
            css="note",
        )


def top_genes(run: Results, most: int) -> Iterator[Markup]:
    tables = {name: tested for name, rows in run.switch_tables.items() if len(tested := tested_rows(rows))}
    if not most or not (tables or len(_most_variable(run))):
        return
    yield how_to_read(run)
    if not tables:
        yield paragraph(
            "With no comparison to rank them, these regions have the clearest sites and the most varied usage."
        )
        yield from (gene_figure(run, region) for region in _most_variable(run)[: min(most, 3)])
    yield from _across_conditions(run, tables)
    drawn = list(tables)[:MAX_DRAWN_CONTRASTS]
    for name in drawn:
        yield from contrast_heading(run, name)
        rows = ranked(tables[name]).drop_duplicates("gene_id")
        called = rows[rows["call"].isin(SWITCHES)]
        if called.empty:
            yield paragraph("Nothing was called. The strongest candidate is drawn only to show the data.", css="note")
        chosen = (called[: max(1, most // len(drawn))] if len(called) else rows[:1])["region_id"].tolist()
        if run.contrast(name).kind != "two_groups" and (run.folder / name / "sample_usage.tsv").is_file():
            caption = f"The long isoform's share in each sample, by {run.contrast(name).variable}."
            yield figure(plot_trends(run, chosen[:12], name), f"Usage of the top genes in {name}", caption)
        yield from (gene_figure(run, region, name) for region in chosen)
    yield paragraph(
        "To draw any other gene:", code("utrswitch plot GENE --results FOLDER --output GENE.pdf"), css="note"
    )


def _across_conditions(run: Results, tables: dict[str, pd.DataFrame]) -> Iterator[Markup]:
    """A series of times or doses is often tested pair by pair, and no one contrast then shows its course."""
    usage, conditions = run.usage_overview, {sample.condition for sample in run.plan.samples}
    if (
        usage is None
        or not tables
        or len(conditions) < 3
        or any(one.kind != "two_groups" for one in run.plan.contrasts)
    ):
        return
    called = pd.concat(rows[rows["call"].isin(SWITCHES)] for rows in tables.values()).sort_values("p_value")
    called = called[called["event"].isin(["tandem", "unclassified"])].drop_duplicates("gene_id")
    if len(called):
        caption = "The surest calls across all conditions, each at a site chosen blind to the labels."
        yield figure(plot_trends(run, called["region_id"][:8].tolist()), "Usage across conditions", caption)


def how_to_read(run: Results) -> Markup:
    return paragraph(
        _READING[run.plan.assay],
        "The dashed line is where the short isoform ends, and the band is the 95% interval of that position.",
        "The gene model is thick where it codes, with a tick at each annotated end." if run.regions else "",
    )


def gene_figure(run: Results, gene: str, contrast: str | None = None) -> Markup:
    chart = plot_gene(run, gene, contrast)
    return figure(chart, f"{chart.get_label()} {contrast or ''}".strip())


def _most_variable(run: Results) -> list[str]:
    usage = run.usage_overview
    if usage is None or run.switch_tables:
        return []
    spread = pd.DataFrame(run.sample_values(usage)).var(axis=1, ddof=0)
    unsure = usage.get("site_probability", 1) < SURE_SITE  # shallow regions vary most, and show nothing
    return usage.assign(unsure=unsure, steady=-spread).sort_values(["unsure", "steady"])["region_id"].tolist()


def ranked(switches: pd.DataFrame) -> pd.DataFrame:
    keys = switches.assign(uncalled=~switches["call"].isin(SWITCHES), size=-switches["delta_usage"].abs())
    return switches.loc[keys.sort_values(["uncalled", "p_value", "size", "gene_name"]).index]


def gene_tables(run: Results) -> Iterator[Markup]:
    for name, switches in run.switch_tables.items():
        yield from contrast_heading(run, name)
        covered = switches["gene_id"].isin(switches["gene_id"][~switches["status"].isin(SET_ASIDE)])
        switches = switches[~(covered & switches["status"].isin(SET_ASIDE))]
        rows = ranked(switches)[: MAX_TABLE_ROWS // len(run.switch_tables)]
        yield table(switch_cells(rows, run.contrast(name)), searchable=True, keywords=rows["region_id"])
        extent = "Every column is" if len(rows) == len(switches) else f"All {counted(len(switches), 'region')} are"
        yield paragraph(
            "Long is the share of transcripts that reach past the site,",
            "and change is in percentage points.",
            "q is the false discovery rate of any change in the region; a call also needs a sure direction and size.",
            f"{extent} in",
            code(f"{name}/switches.tsv") + ".",
            css="note",
        )


def switch_cells(rows: pd.DataFrame, contrast: Contrast) -> pd.DataFrame:
    untested = "not tested: " + rows["status"].str.replace("_", " ")
    reference, target = side_names(contrast)
    cells = {
        "Gene": rows["gene_name"],
        "Call": rows["call"].replace("none", "no call").where(rows["status"] == "tested", untested),
        "Event": rows["event"].str.replace("_", " "),
        f"Long in {reference}": formatted(rows["usage_reference"], "{:.0%}"),
        f"Long in {target}": formatted(rows["usage_target"], "{:.0%}"),
        "Change": formatted(100 * rows["delta_usage"], "{:+z.0f}"),
        "q": p_text(rows["q_value"]),
        "Site": rows["chrom"] + formatted(rows["site"], ":{:,.0f}").astype("string"),
        "Reads": formatted(rows["reads_reference"] + rows["reads_target"], "{:,.0f}"),
    }
    if rows["event"].nunique() < 2:
        del cells["Event"]
    return pd.DataFrame(cells)
