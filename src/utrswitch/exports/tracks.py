"""Called sites and segments as BED, and the segments' sequence as FASTA."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from utrswitch.model.palette import CALL_COLOURS
from utrswitch.outputs.files import replacing
from utrswitch.outputs.results import FATES, SWITCHES

if TYPE_CHECKING:
    from utrswitch.inputs.genome import Genome

FASTA_WIDTH = 60
_RGB = {call: ",".join(map(str, bytes.fromhex(CALL_COLOURS[call][1:]))) for call in SWITCHES}


def write_lines(lines: pd.Series | Iterator[str], path: Path) -> None:
    with replacing(path) as scratch:
        text = lines.tolist() if isinstance(lines, pd.Series) else list(lines)
        scratch.write_text("\n".join([*text, ""]), encoding="utf-8")


def joined(*columns: pd.Series | str, separator: str = "\t") -> pd.Series:
    """One line a row. The first column is a Series; a later one may be a constant."""
    first, *others = (column if isinstance(column, str) else column.astype(str) for column in columns)
    for column in others:
        first = first + separator + column
    return first


def one_word(names: pd.Series) -> pd.Series:
    """Browsers split a BED line at any space, and show its name in a web page."""
    return names.str.replace(r"""[\s<>"']""", "_", regex=True)


def called_segments(switches: pd.DataFrame) -> pd.DataFrame:
    """The called rows, with `left` and `right`: the segment from just past the site to the end, 0-based."""
    called = switches[switches["call"].isin(SWITCHES) & switches["site"].notna()]
    plus = called["strand"] == "+"
    end = called["end_used"].fillna(called["end"].where(plus, called["start"]))
    called = called.assign(site=called["site"].astype(int), end_used=end.astype(int))
    return called.assign(
        left=called["site"].where(plus, called["end_used"] - 1),
        right=called["end_used"].where(plus, called["site"] - 1),
    )


def write_tracks(called: pd.DataFrame, folder: Path) -> None:
    site, segments = called["site"], called[called["right"] > called["left"]]
    low, high = (called[name].fillna(site).astype(int) for name in ("site_low", "site_high"))
    _write_bed(called, site - 1, site, called["call"], folder / "sites.bed")
    _write_bed(called, low - 1, high, called["call"], folder / "site_intervals.bed")
    _write_bed(segments, segments["left"], segments["right"], segments["call"].map(FATES), folder / "segments.bed")


def _write_bed(rows: pd.DataFrame, start: pd.Series, end: pd.Series, word: pd.Series, path: Path) -> None:
    score = np.minimum(1000, -10 * np.log10(rows["q_value"].astype(float).clip(1e-300))).round().astype(int)
    name = one_word(joined(rows["gene_name"], word, separator="|"))
    lines = joined(rows["chrom"], start, end, name, score, rows["strand"], start, end, rows["call"].map(_RGB))
    write_lines(lines[rows.assign(start=start).sort_values(["chrom", "start"], kind="stable").index], path)


def write_sequences(called: pd.DataFrame, genome: "Genome", path: Path) -> None:
    """In the transcript's sense. Past a site of any other event, the genome is not what the RNA lost or gained."""
    rows = called[called["event"].isin(["tandem", "unclassified"]) & (called["right"] > called["left"])]

    def lines() -> Iterator[str]:
        for row in rows.assign(
            region_id=one_word(rows["region_id"]), gene_name=one_word(rows["gene_name"])
        ).itertuples():
            place = f"{row.chrom}:{row.left + 1}-{row.right}({row.strand})"
            yield f">{row.region_id} {row.gene_name} {FATES[row.call]} {place}"
            sequence = genome.fetch(row.chrom, row.left, row.right, row.strand).decode("ascii")
            yield from (sequence[start : start + FASTA_WIDTH] for start in range(0, len(sequence), FASTA_WIDTH))

    write_lines(lines(), path)
