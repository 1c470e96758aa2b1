"""Pieces of a page. Anything that is not already `Markup` is escaped on its way in."""

import base64
import json
import re
from collections.abc import Iterable

import pandas as pd
from markupsafe import Markup, escape

from utrswitch.plots.style import Chart

SHOWN_ROWS = 40  # what a reader without scripts sees
MISSING = "\N{EN DASH}"
_NUMBER = re.compile(rf"[-+]?[\d,.]+(e[-+]\d+)?%?|{MISSING}")


class Section:
    """A part of the report, which shows itself in a notebook. With no content, it shows nothing."""

    def __init__(self, title: str, content: Iterable[Markup]) -> None:
        self.title, self._body = title, Markup("\n").join(content)

    def _repr_html_(self) -> str:
        if not self._body:
            return ""
        page = Markup('<section class="tex2jax_ignore mathjax_ignore">\n<h2 id="{}">{}</h2>\n{}\n</section>')
        return str(page.format(_slug(self.title), self.title, self._body))

    def __repr__(self) -> str:
        return self.title if self._body else ""


def tag(name: str, content: object, css: str = "") -> Markup:
    return Markup("<{0}{1}>{2}</{0}>").format(name, Markup(' class="{}"').format(css) if css else "", content)


def paragraph(*sentences: str, css: str = "") -> Markup:
    return tag("p", Markup(" ").join(filter(None, sentences)), css)


def bullets(items: Iterable[object], css: str = "") -> Markup:
    return tag("ul", Markup("\n").join(tag("li", item) for item in items), css)


def figure(chart: Chart, name: str, caption: object = "") -> Markup:
    """`name` is the image's alternative text, and its file name when saved."""
    image = Markup('<img src="data:image/png;base64,{}" alt="{}" width="{}">').format(
        base64.b64encode(chart.png()).decode(), name, round(chart.get_figwidth() * 100)
    )
    return tag("figure", tag("p", image) + (tag("figcaption", caption) if caption else ""))


def table(cells: pd.DataFrame, *, searchable: bool = False, keywords: pd.Series | None = None) -> Markup:
    """`cells` holds text. A searchable table carries all its rows as data, and a search also reads `keywords`."""
    rows = cells.astype(object).where(cells.notna(), MISSING).astype(str).to_numpy().tolist()
    shown = rows[:SHOWN_ROWS] if searchable else rows
    numeric = [all(_NUMBER.fullmatch(row[column]) for row in shown) for column in range(cells.shape[1])]

    def line(kind: str, row: Iterable[object]) -> Markup:
        pairs = zip(row, numeric, strict=True)
        return tag("tr", Markup("").join(tag(kind, cell, "number" * is_number) for cell, is_number in pairs))

    body = tag("thead", line("th", cells.columns)) + tag("tbody", Markup("\n").join(line("td", row) for row in shown))
    html = tag("div", Markup('<table class="table" cellpadding="4">{}</table>').format(body), "scroll")
    if len(shown) < len(rows):
        html += paragraph(f"The first {len(shown)} of {len(rows):,} rows.", css="cut")
    if not searchable:
        return html
    if keywords is not None:
        rows = [[*row, words] for row, words in zip(rows, keywords.tolist(), strict=True)]
    data = json.dumps(rows, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    return tag("div", html + Markup(f'<script type="application/json">{data}</script>'), "searchable")


def formatted(values: pd.Series, pattern: str) -> pd.Series:
    return values.astype(float).map(pattern.format, na_action="ignore")


def p_text(values: pd.Series) -> pd.Series:
    return values.astype(float).map(lambda p: f"{p:.1e}" if 0 < p < 0.001 else f"{p:.2g}", na_action="ignore")


def code(text: str) -> Markup:
    return tag("code", escape(text))


def _slug(title: str) -> str:
    return re.sub(r"\W+", "-", title.lower())
