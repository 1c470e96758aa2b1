"""The lines of a file that was typed, or saved from a spreadsheet in any of its forms."""

import csv
import io
import logging
from collections.abc import Collection, Iterator
from datetime import date
from pathlib import Path

from utrswitch.errors import InputError, listed
from utrswitch.files.separators import loose_key
from utrswitch.files.text import checked_lines, open_bytes

log = logging.getLogger(__name__)

MAX_BYTES = 4_000_000_000
MAX_WORKBOOK_BYTES = 200_000_000

_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx and .ods; .xls
_HEAD_ROWS = 20
_BLOCK = 2**22


def typed_lines(path: Path, max_bytes: int = MAX_BYTES, expect: Collection[str] = ()) -> Iterator[str]:
    """Each line with its newline. A workbook's rows come as lines with tabs between the cells.

    Of several sheets, the first is read that has the most of the column names in `expect`.
    """
    content = _content(path, max_bytes)
    if content.startswith(_WORKBOOK_MAGIC):
        content = _best_sheet(path, content, set(map(loose_key, expect))).encode()
    else:
        from bs4.dammit import UnicodeDammit

        text = UnicodeDammit(content or b"\n", user_encodings=["utf-8", "windows-1252"]).unicode_markup
        content = (text or "").encode(errors="replace")
    return checked_lines(path, io.TextIOWrapper(io.BytesIO(content), encoding="utf-8"))


def is_workbook(path: Path) -> bool:
    with open_bytes(path) as stream:
        return stream.read(4) in _WORKBOOK_MAGIC


def _content(path: Path, max_bytes: int) -> bytes:
    content = io.BytesIO()
    with open_bytes(path) as stream:
        block = stream.read(_BLOCK)
        if block.startswith(_WORKBOOK_MAGIC):
            max_bytes = min(max_bytes, MAX_WORKBOOK_BYTES)
        elif b"\0\0\0" in block:  # so that alignments given by mistake are not unpacked whole
            raise InputError(f"{path}: this is neither text nor a workbook. Is it the right file?")
        while block:
            content.write(block)
            if content.tell() > max_bytes:
                raise InputError(f"{path}: it is larger than the limit of {max_bytes:,} bytes. Is it the right file?")
            block = stream.read(_BLOCK)
    return content.getvalue()


def _best_sheet(path: Path, content: bytes, expected: set[str]) -> str:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [about.name for about in book.sheets_metadata if about.visible == SheetVisibleEnum.Visible]
        sheets = [sheet for sheet in map(book.get_sheet_by_name, names) if sheet.height]
        heads = [sheet.to_python(nrows=_HEAD_ROWS) for sheet in sheets]
        found = [len(expected & {loose_key(_cell(cell)) for row in head for cell in row}) for head in heads]
        sheets = [sheet for sheet, count in zip(sheets, found, strict=True) if count == max(found)]
        rows = sheets[0].to_python(skip_empty_area=False) if sheets else []
    except CalamineError as error:
        reason = " ".join(str(error).split())[:100]
        raise InputError(f"{path}: this is no workbook that can be read ({reason}). Save the table as CSV.") from None
    if len(sheets) > 1:
        log.warning(
            "%s: only the sheet %r is read, not %s. What to do: if that is wrong, move the right one to the front.",
            *(path, sheets[0].name, listed(sheet.name for sheet in sheets[1:])),
        )
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def plain_number(value: float) -> str:
    """A stored 1.234 is a fraction beyond doubt, so it is written in a way that cannot be taken for 1,234."""
    text = f"{value:.15g}"
    return text + "0" if text[-4:-3] == "." and "e" not in text else text


def _cell(value: object) -> str:
    if isinstance(value, float):
        return plain_number(value)
    if isinstance(value, date):
        return value.isoformat().removesuffix("T00:00:00")
    return str(value).upper() if isinstance(value, bool) else " ".join(str(value).splitlines())
