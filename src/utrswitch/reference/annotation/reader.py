"""Tells an annotation's format from its content, since Galaxy's files have no suffix, and reads it."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

from utrswitch.errors import InputError
from utrswitch.files.intervals import read_intervals, spelt_out
from utrswitch.files.separators import ragged_separator, split_line
from utrswitch.files.typed_text import is_workbook
from utrswitch.reference.annotation.features import Features, read_features
from utrswitch.reference.annotation.gene_tables import find_layout, has_strand, read_gene_table, unknown_format
from utrswitch.reference.annotation.gff import read_gff
from utrswitch.reference.annotation.lines import is_feature_line, line_blocks
from utrswitch.reference.blocks import total_length
from utrswitch.reference.region import Blocks
from utrswitch.reference.transcripts import Annotation

MAX_EXON = 1_000_000  # nt
LONGEST_UTR = 40_000  # nt
HEAD_LINES = 10_000  # the first gene must lie among these, not counting comments


def read_annotation(path: Path) -> Annotation:
    annotation = _read(path)
    usable = [transcript for transcript in annotation.transcripts if not _has_huge_exon(transcript.exons)]
    if annotation.format == "BED6":
        _refuse_whole_genes(path, annotation)
    annotation.skipped["exon_too_long"] += len(annotation.transcripts) - len(usable)
    annotation.transcripts = usable
    return annotation


def _has_huge_exon(exons: Blocks) -> bool:
    return exons[-1][1] - exons[0][0] > MAX_EXON and any(end - start > MAX_EXON for start, end in exons)


def _refuse_whole_genes(path: Path, annotation: Annotation) -> None:
    """Their splice sites would pass for poly(A) sites."""
    long = sum(total_length(transcript.exons) > LONGEST_UTR for transcript in annotation.transcripts)
    if long > 0.05 * len(annotation.transcripts):
        raise InputError(
            f"{path}: {long:,} of its intervals are over {LONGEST_UTR:,} nt long, so they are genes, not 3'UTRs. "
            "Give whole genes with their exons, as GTF, GFF3 or BED12."
        )


def _read(path: Path) -> Annotation:
    if is_workbook(path):
        return read_gene_table(read_intervals(path))
    blocks = line_blocks(path)
    first_text = None
    for block in blocks:
        lines = ((number, spelt_out(line)) for number, line in block.numbered() if line.strip() and line[0] != "#")
        for _, (number, line) in zip(range(HEAD_LINES), lines, strict=False):
            if is_feature_line(line):
                rest = chain([block.from_line(number)], blocks)
                return read_gff(path, _ahead(read_features(path, block) for block in rest))
            cells = split_line(line, ragged_separator([line], positions=True))
            if find_layout(cells) or find_layout(cells[1:]):  # R's row names may come first
                return read_gene_table(read_intervals(path))
            if has_strand(cells):
                raise unknown_format(path, number, line)
            first_text = first_text or (number, line)
        if first_text:
            raise unknown_format(path, *first_text)
    raise InputError(f"{path}: the file is empty, or holds only comments. Give a GTF, GFF3, BED or genePred file.")


def _ahead(blocks: Iterator[Features]) -> Iterator[Features]:
    """Unpack and split the next block while the caller works on this one."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, blocks, None)
        while (block := coming.result()) is not None:
            coming = pool.submit(next, blocks, None)
            yield block
