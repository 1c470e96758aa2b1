"""Tells an annotation's format from its content, since Galaxy's files have no suffix, and reads it."""

from itertools import chain
from pathlib import Path

from utrswitch.errors import InputError
from utrswitch.inputs.annotation.features import read_features
from utrswitch.inputs.annotation.gene_tables import find_layout, read_gene_table
from utrswitch.inputs.annotation.gff import read_gff
from utrswitch.inputs.annotation.lines import is_feature_line, line_blocks, split_cells
from utrswitch.model.transcripts import Annotation

HEAD_LINES = 10_000  # the first gene must lie among these, not counting comments


def read_annotation(path: Path) -> Annotation:
    blocks = line_blocks(path)
    first_text = None
    for block in blocks:
        lines = ((number, line) for number, line in block.numbered() if line.strip() and not line.startswith("#"))
        for _, (number, line) in zip(range(HEAD_LINES), lines, strict=False):
            rest = chain([block.from_line(number)], blocks)
            if is_feature_line(line):
                return read_gff(path, (read_features(path, block) for block in rest))
            if layout := find_layout(split_cells(line)):
                return read_gene_table(path, layout, chain.from_iterable(block.numbered() for block in rest))
            first_text = first_text or (number, line)
        if first_text:
            raise InputError(
                f"{path}, line {first_text[0]}: {first_text[1][:60]!r} does not begin a GTF, GFF3, BED12, BED6, "
                "genePred or refFlat file. Each has tabs between its columns, and a strand."
            )
    raise InputError(f"{path}: the file is empty, or holds only comments. Give a GTF, GFF3, BED or genePred file.")
