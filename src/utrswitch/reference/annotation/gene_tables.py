"""Formats with one transcript a line: BED12, BED6, genePred and refFlat."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, dropwhile
from pathlib import Path

from utrswitch.errors import InputError
from utrswitch.files.bed_lines import REMARK
from utrswitch.files.intervals import bed12_blocks, integer, integers, spelt_out
from utrswitch.files.user_tables import UserTable
from utrswitch.reference.annotation.lines import MAX_POSITION
from utrswitch.reference.blocks import merge
from utrswitch.reference.transcripts import Annotation, Transcript

STRANDS = ("+", "-", ".")


@dataclass(frozen=True)
class Layout:
    format: str
    columns: int
    parse: Callable[[list[str]], Transcript]


def find_layout(cells: list[str]) -> Layout | None:
    """Recognise a file by its first row."""
    numeric = [cell.isdecimal() and len(cell) < 20 for cell in cells]
    if len(cells) >= 6 and numeric[1] and numeric[2] and cells[5] in STRANDS:
        return Layout("BED12", 12, _bed12) if _has_blocks(cells) else Layout("BED6", 6, _bed6)
    for shift in (0, 1):
        if len(cells) >= 10 + shift and cells[2 + shift] in STRANDS and all(numeric[3 + shift : 8 + shift]):
            # A refFlat file may number its genes, but has no more than 11 columns.
            if shift and not (numeric[0] and (len(cells) > 11 or int(cells[0]) == _ucsc_bin(*map(int, cells[4:6])))):
                return Layout("refFlat", 11, partial(_gene_pred, 1, 0))
            # The extended form goes on with a score and the gene; knownGene has protein ids there.
            if len(cells) >= 12 + shift and numeric[10 + shift]:
                return Layout("genePred", 12 + shift, partial(_gene_pred, shift, 11 + shift))
            return Layout("genePred", 10 + shift, partial(_gene_pred, shift, None))
    return None


def _has_blocks(cells: list[str]) -> bool:
    """Either sign will do, so that blocks which a spreadsheet has made into decimals are refused, not overlooked."""
    if len(cells) < 12 or not cells[9].isdecimal():
        return False
    has_thick_part = all(cell.isdecimal() and len(cell) < 20 for cell in (*cells[1:3], *cells[6:8]))
    if has_thick_part and int(cells[1]) <= int(cells[6]) <= int(cells[7]) <= int(cells[2]):
        return True
    return all(cell.replace(",", "").isdecimal() for cell in cells[10:12])


def read_gene_table(table: UserTable) -> Annotation:
    rows = dropwhile(lambda row: not find_layout(row[1]) and not has_strand(row[1]), _rows(table))
    first = next(rows, None)
    if first is None or not (layout := find_layout(first[1])):
        raise unknown_format(table.path, first[0] if first else 1, " ".join(first[1]) if first else "")
    annotation, path = Annotation(layout.format), table.path
    for number, cells in chain([first], rows):
        try:
            transcript = _checked(layout, cells)
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error} in this {layout.format} file. Mend the line.") from None
        if transcript.strand == ".":
            annotation.skipped["no_strand"] += 1
        elif not transcript.exons:
            annotation.skipped["no_length"] += 1
        else:
            annotation.transcripts.append(transcript)
    return annotation


def _rows(table: UserTable) -> Iterator[tuple[int, list[str]]]:
    for number, *cells in zip(table.cells.index, *(column.tolist() for _, column in table.cells.items()), strict=True):
        while cells and not cells[-1]:
            cells.pop()
        if cells and not REMARK.match(cells[0]):
            yield number, [*cells[:1], *map(spelt_out, cells[1:])]


def has_strand(cells: list[str]) -> bool:
    """Whether this is a gene's line, which must not pass for a title."""
    return len(cells) >= 6 and not {"+", "-"}.isdisjoint(cells)


def unknown_format(path: Path, number: int, line: str) -> InputError:
    return InputError(
        f"{path}, line {number}: {line[:60].strip()!r} does not begin a GTF, GFF3, BED, genePred or refFlat file. "
        "Each has columns, whole numbers as positions, and a strand."
    )


def _checked(layout: Layout, cells: list[str]) -> Transcript:
    if len(cells) < layout.columns:
        raise ValueError(f"there are {len(cells)} columns instead of {layout.columns}")
    transcript = layout.parse(cells)
    if transcript.strand not in STRANDS:
        raise ValueError(f"the strand is {transcript.strand[:20]!r} instead of + or -")
    if not all(0 <= start <= end <= MAX_POSITION for start, end in transcript.exons):
        raise ValueError(f"an exon ends before it starts, or lies outside 0 to {MAX_POSITION:,},")
    transcript.exons = merge(exon for exon in transcript.exons if exon[0] < exon[1])
    if transcript.name in ("", ".") and transcript.exons:
        transcript.name = f"{transcript.chrom}:{transcript.exons[0][0] + 1}-{transcript.exons[-1][1]}"
    if layout.format == "BED6":
        name, gene, *place = [*transcript.name.split("|"), ""]
        from_dapars = place == [transcript.chrom, transcript.strand, ""] and gene not in ("", "NA")
        transcript.name, transcript.gene_id = (name, gene) if from_dapars else (transcript.name, transcript.name)
    return transcript


def _bed6(cells: list[str]) -> Transcript:
    if _has_blocks(cells):
        raise ValueError("a whole gene in 12 columns stands among the 3'UTRs")
    return Transcript(cells[3], "", "", cells[0], cells[5], ((integer(cells[1]), integer(cells[2])),))


def _bed12(cells: list[str]) -> Transcript:
    return Transcript(cells[3], "", "", cells[0], cells[5], tuple(bed12_blocks(cells)), _cds(cells[6], cells[7]))


def _gene_pred(shift: int, gene_column: int | None, cells: list[str]) -> Transcript:
    name, chrom, strand, _, end, cds_start, cds_end, count, starts, ends = cells[shift : shift + 10]
    gene = "" if gene_column is None or cells[gene_column] == name else cells[gene_column]
    exons = tuple(zip(integers(starts, count), integers(ends, count), strict=True))
    if max(last for _, last in exons) != integer(end):
        raise ValueError("the last exon does not end where the transcript ends")
    return Transcript(name, gene, "", chrom, strand, exons, _cds(cds_start, cds_end))


def _cds(start: str, end: str) -> tuple[int, int] | None:
    span = integer(start), integer(end)
    return span if span[0] < span[1] else None


def _ucsc_bin(start: int, end: int) -> int:
    """The index that UCSC's tables have in their first column, where refFlat has the gene."""
    levels = ((17, 585), (20, 73), (23, 9), (26, 1))
    return next((first + (start >> bits) for bits, first in levels if start >> bits == (end - 1) >> bits), 0)
