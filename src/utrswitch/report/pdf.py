"""Sets the report's page as a PDF, for places that show no web page, such as a default Galaxy."""

import base64
import io
from collections.abc import Iterator
from html import escape
from pathlib import Path

import matplotlib
from bs4 import BeautifulSoup, Tag
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase.pdfmetrics import registerFont, stringWidth
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import CondPageBreak, Flowable, Image, Paragraph, SimpleDocTemplate, Spacer, Table

from utrswitch.files.names import safe_name

FIGURES = "report_files"

_MARGIN = 36  # points, as are all sizes here
_WIDTH, _HEIGHT = (side - 2 * _MARGIN - 12 for side in A4)  # the page's frame pads each side by 6
_POINTS_PER_PIXEL = 0.56
_CELL_SIZE, _CELL_PADDING, _WIDEST_CELL = 7, 3, 170
_REGULAR, _BOLD = "DejaVuSans", "DejaVuSans-Bold"  # matplotlib's, as the fonts that PDF readers bring lack Greek


def _style(size: float, font: str = _REGULAR, **details: object) -> ParagraphStyle:
    return ParagraphStyle("", **{"fontName": font, "fontSize": size, "leading": 1.35 * size, "spaceAfter": 6} | details)


_HEADINGS = {f"h{n}": _style(size, _BOLD, spaceBefore=size) for n, size in enumerate((18, 14, 11, 9), 1)}
_TEXTS = {
    "p": _style(9),
    "li": _style(9, leftIndent=12, bulletText="\N{BULLET}", bulletFontName=_REGULAR),
    "blockquote": _style(9, leftIndent=12),
    "figcaption": _style(8, textColor="#555555", spaceAfter=10),
    "lead": _style(11, _BOLD),
}


def as_pdf(page: str) -> tuple[bytes, dict[str, bytes]]:
    """Return the PDF, and each figure as PNG by its path."""
    for font in (_REGULAR, _BOLD):
        registerFont(TTFont(font, Path(matplotlib.get_data_path(), "fonts", "ttf", f"{font}.ttf")))
    [main], pdf = BeautifulSoup(page, "html.parser").select("main"), io.BytesIO()
    margins = dict.fromkeys(("leftMargin", "rightMargin", "topMargin", "bottomMargin"), _MARGIN)
    document = SimpleDocTemplate(pdf, pagesize=A4, title="3'UTR switching report", invariant=True, **margins)
    document.build(list(_flow(main)))
    images = enumerate(main.select("img"), 1)
    return pdf.getvalue(), {f"{FIGURES}/{n:02}_{safe_name(str(image['alt']))}.png": _png(image) for n, image in images}


def _flow(parent: Tag) -> Iterator[Flowable]:
    for element in parent.find_all(True, recursive=False):
        if element.name in _HEADINGS:
            yield CondPageBreak(_HEIGHT / 4)
            yield _text(element, _HEADINGS[element.name])
        elif element.name == "img":
            yield _image(element)
        elif element.name == "table":
            yield from (_table(element), Spacer(0, 6))
        elif element.name in _TEXTS and not element.select("img, p"):
            yield _text(element, _TEXTS["lead" if "lead" in element.get_attribute_list("class") else element.name])
        else:
            yield from _flow(element)


def _text(element: Tag, style: ParagraphStyle) -> Paragraph:
    """A Paragraph obeys markup of its own, so users' text is escaped again."""
    return Paragraph(escape(element.get_text(), quote=False), style)


def _png(image: Tag) -> bytes:
    return base64.b64decode(str(image["src"]).partition(",")[2])


def _image(image: Tag) -> Image:
    width = min(_WIDTH, _POINTS_PER_PIXEL * int(str(image["width"])))
    return Image(io.BytesIO(_png(image)), width, _HEIGHT - 1, kind="proportional")


def _table(table: Tag) -> Table:
    rows = [list(row.select("th, td")) for row in table.select("tr")]
    cells = [[_text(cell, _cell_style(cell)) for cell in row] for row in rows]
    lines = [("LINEBELOW", (0, 0), (-1, -1), 0.3, "#bbbbbb"), ("VALIGN", (0, 0), (-1, -1), "TOP")]
    padding = [(f"{side}PADDING", (0, 0), (-1, -1), _CELL_PADDING) for side in ("LEFT", "RIGHT")]
    return Table(cells, _column_widths(rows), style=lines + padding, repeatRows=1, splitInRow=1, hAlign="LEFT")


def _cell_style(cell: Tag) -> ParagraphStyle:
    right = "number" in cell.get_attribute_list("class")
    return _style(_CELL_SIZE, _BOLD if cell.name == "th" else _REGULAR, alignment=2 if right else 0)


def _column_widths(rows: list[list[Tag]]) -> list[float]:
    """Headings wrap. If the table is still too wide, so do its widest columns, and numbers stay whole."""
    wanted = []
    for head, *cells in zip(*rows, strict=True):
        texts = [(word, _BOLD) for word in head.get_text().split()] + [(cell.get_text(), _REGULAR) for cell in cells]
        widest = max((stringWidth(text, font, _CELL_SIZE) for text, font in texts), default=0)
        wanted.append(widest + 2 * _CELL_PADDING + 1)
    cap = next(cap for cap in range(_WIDEST_CELL, -1, -1) if sum(min(width, cap) for width in wanted) <= _WIDTH)
    return [min(width, cap) for width in wanted]
