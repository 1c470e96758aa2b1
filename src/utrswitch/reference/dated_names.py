"""Gene names that a spreadsheet has made into dates. MARCH1 and MARC1 both become 1-Mar."""

import re
from collections.abc import Iterable

from utrswitch.errors import listed

# The months that genes are named like, as they begin in the languages of western Europe.
_MONTH = r"(?:jan|feb|f[eé]v|m[aä]r|mrz|mrt|a[pbv]r|ma[iy]|jun|jul|aug|se[pt]|o[ckut]t|nov|d[eéi][cz])[^\W\d]{0,6}\.?"
_DATE = re.compile(
    rf"\d{{1,2}}(?:[-/]|\. ?){_MONTH}(?:-\d{{2,4}})?|(?:jan|feb|mar|apr|sep|oct|nov|dec)-(?:0\d|\d{{4}})"
    r"|(?:mar|sep)-1\d|\d{1,2}([/.])\d{1,2}\1(?:19|20)?\d\d|\d{4}-\d\d-\d\d(?:[ T]00:00:00)?",
    re.IGNORECASE,
)
_DAY_NUMBER = re.compile(r"3[6-9]\d{3}|4\d{4}")  # what a date becomes when its format is lost


def dates_among(names: Iterable[str]) -> set[str]:
    starting = {name for name in set(names) if isinstance(name, str)}
    dates = set(filter(_DATE.fullmatch, starting))
    numbers = {name for name in starting if name.isdecimal()}
    if 10 * len(numbers) < len(starting) and all(map(_DAY_NUMBER.fullmatch, numbers)):  # or else they are Entrez IDs
        dates |= numbers
    return dates


def dates_warning(source: object, dates: Iterable[str], handling: str) -> str:
    return (
        f"{source}: a spreadsheet has made dates of some gene names ({listed(sorted(dates), 4)}), and one date may "
        f"stand for two genes. {handling} What to do: restore the names, and import that column as text."
    )
