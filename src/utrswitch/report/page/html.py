"""A section's content as HTML: live for the page, and still for a notebook. Markup escapes all text put into it."""

import base64
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict

from markupsafe import Markup

from utrswitch.report.content import (
    SIDE_BY_SIDE,
    Block,
    Bullets,
    Caution,
    Figure,
    GeneBrowser,
    GeneFigure,
    Heading,
    PerContrast,
    Table,
    Text,
    still,
)
from utrswitch.report.genes.browser import browser_data
from utrswitch.report.page.figures import figure_height, plotly_figure
from utrswitch.report.page.packing import packed_json, table_columns

_BROWSER = Markup("""<div id="gene-browser">{data}{chunks}
<form class="controls" role="search" hidden>
<label>Gene <input name="gene" list="gene-names" placeholder="Symbol or ID" autocomplete="off"></label>
<button>Show</button><datalist id="gene-names"></datalist><span class="top-genes"></span>
</form>
<div id="gene-view" tabindex="-1"></div>
{limits}</div>""")


def page_html(title: str, blocks: Sequence[Block]) -> str:
    return _section(title, map(_live, blocks))


def notebook_html(title: str, blocks: Sequence[Block], pictures: bool) -> str:
    def html(block: Block) -> Markup:
        if not isinstance(block, Figure | GeneFigure):
            return _plain(block)
        if pictures:
            return _picture(block)
        return _tag("p", f"Run this cell to draw {block.name if isinstance(block, Figure) else block.gene}.", "note")

    return _section(title, map(html, still(blocks)))


def _section(title: str, parts: Iterable[Markup]) -> str:
    frame = Markup('<section class="tex2jax_ignore mathjax_ignore">\n<h2 id="{}">{}</h2>\n{}\n</section>')
    body = _joined(parts)
    return str(frame.format(re.sub(r"\W+", "-", title.lower()), title, body)) if body else ""


def _tag(name: str, content: object, css: str = "") -> Markup:
    return Markup("<{0}{1}>{2}</{0}>").format(name, Markup(' class="{}"').format(css) if css else "", content)


def _joined(parts: Iterable[Markup]) -> Markup:
    return Markup("\n").join(parts)


def _data(content: object) -> Markup:
    return _script(packed_json(content), "data")


def _script(packed: str, css: str) -> Markup:
    return Markup(f'<script type="application/gzip" class="{css}">{packed}</script>')


def _plain(block: Block) -> Markup:
    match block:
        case Text(words, "quote"):
            return _tag("blockquote", words)
        case Text(words, role):
            return _tag("p", words, "" if role == "plain" else role)
        case Heading(words, level):
            return _tag(f"h{level}", words)
        case Bullets(items, terms=True):
            parts = (item.partition(". ") for item in items)
            return _tag("ul", _joined(_tag("li", _tag("b", term + stop) + rest) for term, stop, rest in parts), "note")
        case Bullets(items):
            return _tag("ul", _joined(_tag("li", item) for item in items))
        case Caution(problems, advice, more):
            folded = _tag("summary", f"{len(more):,} more like these") + _joined(_tag("p", one) for one in more)
            shown = _joined(_tag("p", one) for one in problems) + (_tag("details", folded) if more else "")
            what_to_do = _tag("p", _tag("b", "What to do: ") + advice, "advice") if advice else ""
            return _tag("div", shown + what_to_do, "warning")
        case Table():
            return _still_table(block)
    raise TypeError(f"{type(block).__name__} has no plain form")


def _still_table(table: Table) -> Markup:
    def line(kind: str, cells: Iterable[str]) -> Markup:
        pairs = zip(cells, table.columns, strict=True)
        return _tag("tr", Markup("").join(_tag(kind, cell, "number" * bool(column.number)) for cell, column in pairs))

    head = _tag("thead", line("th", (column.heading for column in table.columns)))
    body = _tag("tbody", _joined(line("td", cells) for cells in table.still_cells()))
    cut = _tag("p", table.still_note(), "note") if table.still_note() else ""
    return Markup('<div class="scroll" tabindex="0"><table>{}{}</table></div>{}').format(head, body, cut)


def _picture(figure: Figure | GeneFigure) -> Markup:
    from utrswitch.report.charts import chart_of

    chart, name = chart_of(figure)
    image = Markup('<img src="data:image/png;base64,{}" alt="{}" width="{}">').format(
        base64.b64encode(chart.png()).decode(), name, round(chart.get_figwidth() * 100)
    )
    return _tag("figure", image + (_tag("figcaption", figure.caption) if isinstance(figure, Figure) else ""))


def _live(block: Block) -> Markup:
    match block:
        case Figure():
            return _live_figure(block)
        case Table(name=name) if name:
            return _live_table(block)
        case PerContrast():
            return _contrasts(block)
        case GeneBrowser():
            index, chunks, limits = browser_data(block)
            views = _joined(_script(chunk, "views") for chunk in chunks)
            return _BROWSER.format(data=_data(index), chunks=views, limits=_joined(map(_plain, limits)))
    return _plain(block)


def _live_figure(figure: Figure) -> Markup:
    frame = Markup('<div class="plot" role="group" aria-label="{}" style="min-height: {}px">{}</div>')
    plots = []
    for plot in figure.plots:
        name = figure.name if len(figure.plots) == 1 else f"{figure.name}: {plot.title}"
        plots.append(
            frame.format(name, figure_height(plot, figure.columns), _data(plotly_figure(plot, figure.columns)))
        )
    caption = _tag("figcaption", figure.caption) if figure.caption else ""
    return _tag("figure", _tag("div", _joined(plots), f"plots columns-{figure.columns}") + caption)


def _live_table(table: Table) -> Markup:
    description = {
        "name": table.name,
        "columns": [asdict(column) for column in table.columns],
        "searched": list(table.searched),
        "searchLabel": table.search_label,
        "inWords": table.in_words,
        "filters": [asdict(one) for one in table.filters],
        "together": table.together,
        "length": len(table.rows),
        "values": table_columns(table.rows),
    }
    frame = Markup('<div class="live-table" data-name="{}">{}{}</div>')
    return frame.format(table.name, _data(description), _still_table(table))


def _contrasts(block: PerContrast) -> Markup:
    one_at_a_time = len(block.parts) > SIDE_BY_SIDE
    parts = []
    for place, (name, blocks) in enumerate(block.parts.items()):
        heading = _tag("h3", name) if block.headed and not one_at_a_time else ""
        hidden = " hidden" if one_at_a_time and place else ""
        content = heading + _joined(map(_live, blocks))
        parts.append(Markup('<div data-contrast="{}"{}>{}</div>').format(name, hidden, content))
    if not one_at_a_time:
        return _joined(parts)
    options = _joined(Markup('<option value="{0}">{0}</option>').format(name) for name in block.parts)
    menu = Markup('<label class="contrast-menu">Contrast (one of {}) <select>{}</select></label>')
    return _tag("div", menu.format(len(parts), options) + _joined(parts), "one-at-a-time")
