"""Small gene models, written out in every format."""

from collections import Counter
from dataclasses import replace

from hypothesis import strategies as st

from utrswitch.reference.regions.builder import build_regions
from utrswitch.reference.regions_file import read_regions
from utrswitch.reference.transcripts import Transcript
from utrswitch.steps.regions import make_regions


def transcript(gene, *exons, cds=None, strand="+", defect="", name="t", chrom="1"):
    return Transcript(name, gene, "", chrom, strand, exons, cds, defect)


def regions_of(*transcripts):
    return build_regions(transcripts, Counter())


def regions_from(folder, content):
    """The file has no suffix, as in Galaxy."""
    (folder / "dataset").write_bytes(content.encode() if isinstance(content, str) else content)
    make_regions(folder / "dataset", folder / "regions.tsv")
    return read_regions(folder / "regions.tsv")


@st.composite
def annotations(draw):
    """Edges lie on a coarse grid, so that genes and isoforms often share them, or overlap."""
    transcripts = []
    for gene in range(draw(st.integers(1, 4))):
        strand, origin = draw(st.sampled_from("+-")), draw(st.sampled_from([10, 60, 150]))
        for _ in range(draw(st.integers(1, 4))):
            edges = sorted(origin + 10 * edge for edge in draw(st.sets(st.integers(0, 14), min_size=2, max_size=8)))
            exons = tuple(zip(edges[::2], edges[1::2], strict=False))
            cds = (exons[0][0] + 1, exons[-1][1] - 1) if draw(st.booleans()) else None
            transcripts.append(transcript(f"g{gene}", *exons, cds=cds, strand=strand, name=f"t{len(transcripts)}"))
    return transcripts


def without_genes(transcripts):
    return [replace(one, gene_id=one.name) for one in transcripts]


def _line(one, kind, start, end, attributes):
    return f"{one.chrom}\tsource\t{kind}\t{start + 1}\t{end}\t.\t{one.strand}\t.\t{attributes}\n"


def _within(one, low, high):
    return [(max(start, low), min(end, high)) for start, end in one.exons if start < high and end > low]


def as_gtf(transcripts):
    """The stop codon has its own line, outside the CDS."""
    lines = []
    for one in transcripts:
        parts = [("exon", exon) for exon in one.exons]
        if one.cds:
            low, high = one.cds
            body, stop = ((low, high - 3), (high - 3, high)) if one.strand == "+" else ((low + 3, high), (low, low + 3))
            parts += [("CDS", part) for part in _within(one, *body)] + [("stop_codon", stop)]
        lines += [
            _line(one, kind, *part, f'gene_id "{one.gene_id}"; transcript_id "{one.name}";') for kind, part in parts
        ]
    return "".join(lines)


def as_gff3(transcripts, exon_lines=True):
    lines = ["##gff-version 3\n"]
    for one in transcripts:
        span = one.exons[0][0], one.exons[-1][1]
        lines.append(_line(one, "gene", *span, f"ID={one.gene_id}"))
        lines.append(_line(one, "mRNA", *span, f"ID={one.name};Parent={one.gene_id}"))
        parts = [("exon", exon) for exon in one.exons if exon_lines or not one.cds]
        if one.cds:
            left, right = ("five_prime_UTR", "three_prime_UTR")[:: 1 if one.strand == "+" else -1]
            pieces = {left: (span[0], one.cds[0]), "CDS": one.cds, right: (one.cds[1], span[1])}
            parts += [(kind, part) for kind, piece in pieces.items() for part in _within(one, *piece)]
        lines += [_line(one, kind, *part, f"Parent={one.name}") for kind, part in parts]
    return "".join(lines)


def _row(*cells):
    texts = ("".join(f"{item}," for item in cell) if isinstance(cell, list) else str(cell) for cell in cells)
    return "\t".join(texts) + "\n"


def as_bed12(transcripts):
    rows = []
    for one in transcripts:
        low, high = one.exons[0][0], one.exons[-1][1]
        blocks = len(one.exons), [end - start for start, end in one.exons], [start - low for start, _ in one.exons]
        rows.append(_row(one.chrom, low, high, one.name, 0, one.strand, *(one.cds or (high, high)), 0, *blocks))
    return "".join(rows)


def as_gene_pred(transcripts, before=lambda one: (), after=lambda one: ()):
    rows = []
    for one in transcripts:
        low, high = one.exons[0][0], one.exons[-1][1]
        exons = len(one.exons), *map(list, zip(*one.exons, strict=True))
        place = one.chrom, one.strand, low, high, *(one.cds or (high, high))
        rows.append(_row(*before(one), one.name, *place, *exons, *after(one)))
    return "".join(rows)


def as_ref_flat(transcripts):
    return as_gene_pred(transcripts, before=lambda one: [one.gene_id])


def as_ucsc_table(transcripts):
    return as_gene_pred(transcripts, lambda one: [585], lambda one: [0, one.gene_id, "cmpl", "cmpl", "0,"])
