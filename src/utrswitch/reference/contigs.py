"""Reconciles the names that different files give to one chromosome."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from utrswitch.errors import InputError, listed
from utrswitch.files.user_tables import read_user_table

_MITOCHONDRION = frozenset({"m", "mt", "mito", "mtdna", "mitochondria", "mitochondrion", "mitochondrion_genome"})
_PREFIX = re.compile(r"^(?:chromosome|chrom|chr)[-_]?(?=.)")
_UCSC_SCAFFOLD = re.compile(r"[a-z0-9]+_([a-z]{2,4}\d{6,})v(\d+)(?:_random|_alt|_fix)?")


def match_contigs(wanted: Iterable[str], available: Iterable[str], aliases: Path | None = None) -> dict[str, str]:
    """Map each wanted name to the available name of the same chromosome. Names with no match are left out.

    The same name comes first, then the alias table, then the same name but for `chr`, letter case and the like.
    No available name is given twice, and a name that could mean several is not matched.
    """
    wanted, free = list(dict.fromkeys(wanted)), set(available)
    matches = {name: name for name in wanted if name in free}
    free.difference_update(matches)
    keys: list[Callable[[str], object]] = [_plain_name]
    if aliases:
        rows = _read_aliases(aliases)
        plain_rows = {_plain_name(name): row for name, row in rows.items()}
        keys = [lambda name: rows.get(name, name), lambda name: plain_rows.get(_plain_name(name), name), *keys]
    for key in keys:
        offers, requests = _by_key(free, key), _by_key((name for name in wanted if name not in matches), key)
        for shared in offers.keys() & requests.keys():
            if len(offers[shared]) == len(requests[shared]) == 1:
                matches[requests[shared][0]] = offers[shared][0]
                free.remove(offers[shared][0])
    return {name: matches[name] for name in wanted if name in matches}


def require_contigs(
    wanted: Iterable[str],
    available: Iterable[str],
    aliases: Path | None,
    source: object,
    wanted_by: str = "the annotation",
) -> dict[str, str]:
    """As `match_contigs`, but no match at all is an error that shows both sides. `source` has the available names."""
    wanted, available = list(dict.fromkeys(wanted)), list(dict.fromkeys(available))
    matches = match_contigs(wanted, available, aliases)
    if wanted and not matches:
        raise InputError(
            f"{source}: none of its chromosomes ({listed(available)}) is among those of {wanted_by} "
            f"({listed(wanted)}). Use files of one assembly, or pair the names in a table given as --chrom-aliases."
        )
    return matches


def _plain_name(name: str) -> str:
    plain = _PREFIX.sub("", name.casefold())
    if scaffold := _UCSC_SCAFFOLD.fullmatch(plain):  # chr1_KI270706v1_random is KI270706.1
        return f"{scaffold[1]}.{scaffold[2]}"
    if plain.isdecimal():
        return plain.lstrip("0") or "0"
    return "mt" if plain in _MITOCHONDRION else plain


def _by_key(names: Iterable[str], key: Callable[[str], object]) -> dict[object, list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[key(name)].append(name)
    return groups


def _read_aliases(path: Path) -> dict[str, frozenset[str]]:
    """All the names of each chromosome, under each of them. Rows with a name in common are joined."""
    groups: dict[str, set[str]] = {}
    rows = list(read_user_table(path, header=False).cells.itertuples(index=False))
    uses = Counter(name for row in rows for name in set(row[2:]))
    labels = {name for name, count in uses.items() if count > 1}  # UCSC's third column says "refseq" or "ensembl"
    for row in rows:
        names = {name for name in row if name.casefold() not in ("", "na", ".", "-")} - labels.difference(row[:2])
        if len(names) > 1 and not row[0].startswith("#"):
            names.update(*(groups[name] for name in names if name in groups))
            groups.update(dict.fromkeys(names, names))
            if len(names) > 20:
                raise InputError(f"{path}: {listed(sorted(names))} would all be one chromosome. List only names.")
    if not groups:
        raise InputError(f"{path}: no row has two names. Write the names of one chromosome on each row.")
    return {name: frozenset(names) for name, names in groups.items()}
