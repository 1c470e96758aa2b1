"""Sets the report's sections as a PDF, for places that show no web page, such as a default Galaxy."""

import io
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path

import matplotlib
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase.pdfmetrics import registerFont, stringWidth
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import CondPageBreak, Flowable, Image, Paragraph, SimpleDocTemplate, Spacer, Table

from utrswitch.files.names import safe_name
from utrswitch.report.charts import chart_of
from utrswitch.report.content import Bullets, Caution, Figure, GeneFigure, Heading, StillBlock, Text, still
from utrswitch.report.content import Table as ContentTable
from utrswitch.report.section import Section

FIGURES = "report_files"

_MARGIN = 36  # points, as are all sizes here
_WIDTH, _HEIGHT = (side - 2 * _MARGIN - 12 for side in A4)  # the page's frame pads each side by 6
_CELL_SIZE, _CELL_PADDING, _WIDEST_CELL = 7, 3, 170
_REGULAR, _BOLD = "DejaVuSans", "DejaVuSans-Bold"  # matplotlib's, as the fonts that PDF readers bring lack Greek


def _style(size: float, font: str = _REGULAR, **details: object) -> ParagraphStyle:
    return ParagraphStyle("", **{"fontName": font, "fontSize": size, "leading": 1.35 * size, "spaceAfter": 6} | details)


_HEADINGS = {level: _style(size, _BOLD, spaceBefore=size) for level, size in enumerate((18, 14, 11, 9), 1)}
_TEXTS = {
    "plain": _style(9),
    "lead": _style(11, _BOLD),
    "note": _style(8, textColor="#555555", spaceAfter=10),
    "quote": _style(9, leftIndent=12),
}
_BULLET = _style(9, leftIndent=12, bulletText="\N{BULLET}", bulletFontName=_REGULAR)
_CAUTION = _style(9, backColor="#fff8e6", borderPadding=4, leftIndent=4, rightIndent=4, spaceBefore=6, spaceAfter=12)


def as_pdf(sections: Sequence[Section], name: str, byline: str) -> tuple[bytes, dict[str, bytes]]:
    """Return the PDF, and each figure as PNG by its path."""
    for font in (_REGULAR, _BOLD):
        registerFont(TTFont(font, Path(matplotlib.get_data_path(), "fonts", "ttf", f"{font}.ttf")))
    title = f"3'UTR switching: {name}"
    figures: dict[str, bytes] = {}
    flow: list[Flowable] = [_text(title, _HEADINGS[1]), _text(byline, _TEXTS["note"])]
    for section in (one for one in sections if one.blocks):
        flow += _heading(section.title, 2)
        for block in still(section.blocks):
            if isinstance(block, Figure | GeneFigure):
                chart, figure_name = chart_of(block)
                png = figures[f"{FIGURES}/{len(figures) + 1:02}_{safe_name(figure_name)}.png"] = chart.png()
                flow.append(Image(io.BytesIO(png), _WIDTH, _HEIGHT - 1, kind="proportional"))
            flow += _words(block)
    pdf, margins = io.BytesIO(), dict.fromkeys(("leftMargin", "rightMargin", "topMargin", "bottomMargin"), _MARGIN)
    SimpleDocTemplate(pdf, pagesize=A4, title=title, invariant=True, **margins).build(flow)
    return pdf.getvalue(), figures


def _words(block: StillBlock) -> Iterator[Flowable]:
    match block:
        case Text(words, role):
            yield _text(words, _TEXTS[role])
        case Heading(words, level):
            yield from _heading(words, level)
        case Bullets(items):
            yield from (_text(item, _BULLET) for item in items)
        case Caution(problems, advice, more):
            lines = [*problems, *[f"{len(more):,} more like these are in report.html."] * bool(more)]
            yield _text("\n".join([*lines, *[f"What to do: {advice}"] * bool(advice)]), _CAUTION)
        case Figure(caption=caption):
            yield _text(caption, _TEXTS["note"])
        case ContentTable():
            yield from (_table(block), Spacer(0, 6), _text(block.still_note(), _TEXTS["note"]))


def _heading(words: str, level: int) -> list[Flowable]:
    return [CondPageBreak(_HEIGHT * (0.4 if level < 4 else 0.15)), _text(words, _HEADINGS[level])]


def _text(words: str, style: ParagraphStyle) -> Paragraph:
    """A Paragraph obeys markup of its own, so the text is escaped."""
    return Paragraph(escape(words, quote=False).replace("\n", "<br/>"), style)


def _table(table: ContentTable) -> Table:
    rows = [[column.heading for column in table.columns], *table.still_cells()]
    cells = [
        [
            _text(cell, _style(_CELL_SIZE, _REGULAR if depth else _BOLD, alignment=2 if column.number else 0))
            for cell, column in zip(row, table.columns, strict=True)
        ]
        for depth, row in enumerate(rows)
    ]
    lines = [("LINEBELOW", (0, 0), (-1, -1), 0.3, "#bbbbbb"), ("VALIGN", (0, 0), (-1, -1), "TOP")]
    padding = [(f"{side}PADDING", (0, 0), (-1, -1), _CELL_PADDING) for side in ("LEFT", "RIGHT")]
    return Table(cells, _column_widths(rows), style=lines + padding, repeatRows=1, splitInRow=1, hAlign="LEFT")


def _column_widths(rows: list[list[str]]) -> list[float]:
    """Headings wrap. If the table is still too wide, so do its widest columns, and numbers stay whole."""
    wanted = []
    for head, *cells in zip(*rows, strict=True):
        texts = [(word, _BOLD) for word in head.split()] + [(cell, _REGULAR) for cell in cells]
        widest = max((stringWidth(text, font, _CELL_SIZE) for text, font in texts), default=0)
        wanted.append(widest + 2 * _CELL_PADDING + 1)
    cap = next(cap for cap in range(_WIDEST_CELL, -1, -1) if sum(min(width, cap) for width in wanted) <= _WIDTH)
    return [min(width, cap) for width in wanted]
