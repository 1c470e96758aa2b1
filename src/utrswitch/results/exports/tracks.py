"""Called sites and segments as BED, and the segments' sequence as FASTA."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from utrswitch.files.writing import write_lines
from utrswitch.reference.region import Blocks, Region
from utrswitch.results.isoforms import SPLICED_EVENTS, long_isoforms, past_site
from utrswitch.results.palette import CALL_COLOURS
from utrswitch.results.reader import FATES, SWITCHES

if TYPE_CHECKING:
    from utrswitch.reference.genome import Genome

FASTA_WIDTH = 60
_RGB = {call: ",".join(map(str, bytes.fromhex(CALL_COLOURS[call][1:]))) for call in SWITCHES}


def joined(*columns: pd.Series | str, separator: str = "\t") -> pd.Series:
    """One line a row. The first column is a Series; a later one may be a constant."""
    first, *others = (column if isinstance(column, str) else column.astype(str) for column in columns)
    for column in others:
        first = first + separator + column
    return first


def one_word(names: pd.Series) -> pd.Series:
    """Browsers split a BED line at any space, and show its name in a web page."""
    return names.str.replace(r"""[\s<>"']""", "_", regex=True)


def bed_name(names: pd.Series) -> pd.Series:
    """BED allows up to 255 printable ASCII characters. The end of a name says what the feature is."""
    return one_word(names).str.replace("[^!-~]", "_", regex=True).str[-255:]


def called_segments(switches: pd.DataFrame, regions: Mapping[str, Region]) -> pd.DataFrame:
    """The called rows, with `blocks`: what only the longer isoform has past the site, 0-based."""
    called = switches[switches["call"].isin(SWITCHES) & switches["site"].notna()]
    end = called["end_used"].fillna(called["end"].where(called["strand"] == "+", called["start"]))
    called = called.assign(site=called["site"].astype(int), end_used=end.astype(int))
    isoforms = long_isoforms(called, switches, regions)
    blocks = []
    for row in called.itertuples():
        unspliced = ((min(row.site, row.end_used) - 1, max(row.site, row.end_used)),)
        isoform = isoforms.get(row.region_id, ()) if row.event in SPLICED_EVENTS else unspliced
        blocks.append(past_site(isoform, row.site, row.strand))
    return called.assign(blocks=pd.Series(blocks, called.index, object))


def write_tracks(called: pd.DataFrame, folder: Path) -> None:
    site, segments = called["site"], called[called["blocks"].astype(bool)]
    low, high = (called[name].fillna(site).astype(int) for name in ("site_low", "site_high"))
    _write_bed(called, site - 1, site, called["call"], folder / "sites.bed")
    _write_bed(called, low - 1, high, called["call"], folder / "site_intervals.bed")
    blocks = segments["blocks"]
    left, right = blocks.map(lambda own: own[0][0]), blocks.map(lambda own: own[-1][1])
    _write_bed(segments, left, right, segments["call"].map(FATES), folder / "segments.bed", blocks.map(_bed_blocks))


def _bed_blocks(blocks: Blocks) -> str:
    """The last three columns of BED12."""
    sizes, starts = zip(*((str(end - start), str(start - blocks[0][0])) for start, end in blocks), strict=True)
    return f"{len(blocks)}\t{','.join(sizes)}\t{','.join(starts)}"


def _write_bed(
    rows: pd.DataFrame, start: pd.Series, end: pd.Series, word: pd.Series, path: Path, *more: pd.Series
) -> None:
    score = np.minimum(1000, -10 * np.log10(rows["q_value"].astype(float).clip(1e-300))).round().astype(int)
    name = bed_name(joined(rows["gene_name"], word, separator="|"))
    lines = joined(rows["chrom"], start, end, name, score, rows["strand"], start, end, rows["call"].map(_RGB), *more)
    write_lines(lines[rows.assign(start=start, end=end).sort_values(["chrom", "start", "end"]).index], path)


def write_sequences(called: pd.DataFrame, genome: "Genome", path: Path) -> None:
    """Spliced, and in the transcript's sense."""
    rows = called[called["blocks"].astype(bool)]
    rows = rows.assign(region_id=one_word(rows["region_id"]), gene_name=one_word(rows["gene_name"]))

    def lines() -> Iterator[str]:
        for row in rows.itertuples():
            spans = ",".join(f"{start + 1}-{end}" for start, end in row.blocks)
            yield f">{row.region_id} {row.gene_name} {FATES[row.call]} {row.chrom}:{spans}({row.strand})"
            blocks = row.blocks if row.strand == "+" else row.blocks[::-1]
            sequence = b"".join(genome.fetch(row.chrom, start, end, row.strand) for start, end in blocks).decode()
            yield from (sequence[start : start + FASTA_WIDTH] for start in range(0, len(sequence), FASTA_WIDTH))

    write_lines(lines(), path)
