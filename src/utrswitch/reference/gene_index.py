"""Finds a gene under the names that people use for it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

_VERSION = re.compile(r"\.\d+(?:_\d+)?$")
_ACCESSION = re.compile(r"ens[a-z]*\d+|[nx][mrp]_\d+")


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def without_version(name: str) -> str:
    """An Ensembl or RefSeq accession without its version, and any other name as it is."""
    bare = _VERSION.sub("", name)
    return bare if _ACCESSION.fullmatch(bare.casefold()) else name


class GeneIndex:
    """Numbers genes in the order given, each with any number of names (its ID, its symbol).

    A name is looked up as written, then in any letter case, then without a version. The first way that finds a
    gene decides, so the fly's `dl` and `Dl` stay apart. Two versions are one gene only in Ensembl and RefSeq
    accessions: `RP11-34P13.7` and `RP11-34P13.8` are two genes.
    """

    def __init__(self, genes: Iterable[Iterable[str]]) -> None:
        self._exact: dict[str, list[int]] = defaultdict(list)
        self._folded: dict[str, list[int]] = defaultdict(list)
        self._unversioned: dict[str, list[int]] = defaultdict(list)
        for number, names in enumerate(genes):
            for name in set(names):
                folded = _folded(name)
                self._exact[name].append(number)
                self._folded[folded].append(number)
                if _VERSION.search(folded):
                    self._unversioned[_VERSION.sub("", folded)].append(number)

    def find(self, name: str) -> list[int]:
        """The genes of this name: several where genes share a symbol, none if it is unknown."""
        folded = _folded(name)
        if found := self._exact.get(name) or self._folded.get(folded):
            return sorted(set(found))
        bare = _VERSION.sub("", folded)
        if _ACCESSION.fullmatch(bare):
            return sorted({*self._folded.get(bare, ()), *self._unversioned.get(bare, ())})
        found = (self._unversioned if bare == folded else self._folded).get(bare, [])
        return sorted(set(found)) if len(set(found)) == 1 else []
