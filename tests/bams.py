"""Small alignment files for tests, and a plain pysam count to hold the fast path to."""

import re
from collections import Counter

import pysam

from utrswitch.coverage.library import Contig, Library
from utrswitch.coverage.sample_file import read_header
from utrswitch.settings.coverage import CoverageSettings
from utrswitch.steps.coverage import extract_coverage

CONTIGS = {"chr1": 5_000_000, "chr2": 100_000}


def read(start, cigar="50M", flag=0, *, contig=0, name="r", mapq=60, sequence=None, mate=None, **tags):
    record = pysam.AlignedSegment()
    record.query_name, record.flag, record.mapping_quality = name, flag, mapq
    record.reference_id, record.reference_start, record.cigarstring = contig, start, cigar
    record.query_sequence = sequence
    record.next_reference_id, record.next_reference_start = mate or (-1, -1)
    record.set_tags(list(tags.items()))
    return record


def pair(start, end, first_on_minus=False, **details):
    left, right = (163, 83) if first_on_minus else (99, 147)
    return [
        read(start, flag=left, mate=(0, end - 50), **details),
        read(end - 50, flag=right, mate=(0, start), **details),
    ]


def write_bam(path, records, contigs=CONTIGS, program=None, mode="wb"):
    text = "".join(f"@SQ\tSN:{name}\tLN:{length}\n" for name, length in contigs.items())
    header = pysam.AlignmentHeader.from_text(text + (f"@PG\tID:{program}\n" if program else ""))
    with pysam.AlignmentFile(str(path), mode, header=header) as file:
        for record in records:
            file.write(record)
    return path


def library_of(path, strandedness="unstranded"):
    header = read_header(path)
    contigs = {name: Contig(number, length) for number, (name, length) in enumerate(header.contigs.items())}
    described = header.paired, header.read_length, header.fragment_length, header.umis, header.read_area, header.qc
    return Library("sample", path, contigs, strandedness, *described, header.junctions, header.cells, header.form)


def scanned(folder, *files, strandedness="unstranded", **options):
    extract_coverage(files, folder / "sample.parquet", CoverageSettings(**options))
    return library_of(folder / "sample.parquet", strandedness)


def as_dict(columns):
    return dict(zip(columns[0].tolist(), columns[1].tolist(), strict=True))


def all_ends(library):
    ends = Counter()
    for chrom in library.contigs:
        reads = library.read(chrom)
        for strand in "+-":
            for position, count, exact in zip(
                *(column.tolist() for column in reads.fragment_ends(strand)), strict=True
            ):
                assert (chrom, strand, position, exact) not in ends
                ends[chrom, strand, position, exact] = count
    return ends


def plain_ends(path):
    """What `all_ends` should give under each strandedness, worked out a read at a time."""
    ends = {"forward": Counter(), "reverse": Counter()}
    with pysam.AlignmentFile(str(path)) as file:
        programs = " ".join(re.findall(r"\t(?:ID|PN):(\S+)", str(file.header))).lower()
        lowest = 4 if "star" in programs else 2 if "bowtie2" in programs else 1
        records = list(file.fetch(until_eof=True))
        has_barcodes = any(record.has_tag("CB") for record in records)
        for record in records:
            if record.is_unmapped or record.is_secondary or record.is_supplementary or record.is_qcfail:
                continue
            rescued = record.mapping_quality == 255 and (record.has_tag("mm") or record.has_tag("MM"))
            if (record.get_tag("NH") > 1 if record.has_tag("NH") else record.mapping_quality < lowest) and not rescued:
                continue
            if has_barcodes and not record.has_tag("CB"):
                continue
            has_mate = record.is_paired and not record.mate_is_unmapped
            facing = record.next_reference_id == record.reference_id and record.is_reverse != record.mate_is_reverse
            if has_mate and not facing and record.is_read2:
                continue
            for strand, position in ("+", record.reference_end - 1), ("-", record.reference_start):
                antisense = record.is_reverse == (strand == "+")
                if antisense or not (has_mate and facing):
                    strandedness = "forward" if antisense == record.is_read2 else "reverse"
                    ends[strandedness][record.reference_name, strand, position, antisense] += 1
    return ends | {"unstranded": ends["forward"] + ends["reverse"]}
