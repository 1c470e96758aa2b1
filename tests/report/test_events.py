"""Switches between last exons and in introns: what is lost is spliced."""

import re
import shutil

import pandas as pd
import pysam
import pytest

from utrswitch.commands.main import main
from utrswitch.files.result_tables import read_table, write_table
from utrswitch.plots.gene_view import gene_view
from utrswitch.reference.genome import reverse_complement
from utrswitch.results.reader import Results
from utrswitch.results.summary import summarise

CONTRAST = "treated_vs_control"


@pytest.fixture(scope="module")
def events(make_run):
    return make_run(
        "--genes 120 --switching 0.6 --last-exons 0.25 --utr-introns 0.2 --intronic-sites 0.3 --min-change 0.4 "
        "--max-change 0.6 --depth 2000",
        "--events tandem,last_exon,intronic --fasta DATA/genome.fa",
    )


@pytest.fixture(scope="module")
def lost_bases(events):
    """For each spliced call, its row and the 1-based bases past its site in the GTF's furthest-reaching transcript."""
    gtf = pd.read_csv(events.parent / "data" / "genes.gtf", sep="\t", header=None, comment="#")
    exons = gtf[gtf[2] == "exon"].join(gtf[8].str.extract(r'gene_id "(?P<gene>.*?)".*transcript_id "(?P<rna>.*?)"'))
    called = Results(events).switches().query("call != 'none' and event != 'tandem'")
    assert len(called.groupby(["event", "strand"])) == 4
    found = {}
    for row in called.itertuples():
        sign = 1 if row.strand == "+" else -1
        transcripts = [
            sorted(sign * base for first, last in zip(rna[3], rna[4], strict=True) for base in range(first, last + 1))
            for _, rna in exons[exons["gene"] == row.gene_id].groupby("rna")
        ]
        longest = max(transcripts, key=max)
        longest += range(longest[-1] + 1, sign * int(row.end_used) + 1)
        found[row.region_id] = row, [abs(base) for base in longest if sign * row.site < base <= sign * row.end_used]
    return found


def test_sequences_tracks_and_plots_hold_the_exons_past_the_site(events, lost_bases):
    genome, run = pysam.FastaFile(str(events.parent / "data" / "genome.fa")), Results(events)
    sequences = {entry.name: entry.sequence for entry in pysam.FastxFile(str(events / CONTRAST / "segments.fa"))}
    tracks = []
    for line in (events / CONTRAST / "segments.bed").read_text().splitlines():
        cells = line.split("\t")
        blocks = zip(*(map(int, cell.split(",")) for cell in cells[10:]), strict=True)
        tracks.append([int(cells[1]) + start + base + 1 for size, start in blocks for base in range(size)])
    for name, (row, bases) in lost_bases.items():
        text = genome.fetch(row.chrom).upper()
        forward = "".join(text[base - 1] for base in sorted(bases))
        assert sequences[name] == (forward if row.strand == "+" else reverse_complement(forward.encode()).decode())
        assert sorted(bases) in tracks
        drawn = gene_view(run, name).spliced_segment
        assert [base + 1 for block in drawn for base in range(*block)] == sorted(bases)


def test_motifs_are_listed_in_exons_alone_and_tested_in_tandem_calls(events, lost_bases, tmp_path):
    (tmp_path / "motifs.txt").write_text("word\tACGT\n")  # its own reverse complement
    fasta = events.parent / "data" / "genome.fa"
    options = ["--results", events, "--outdir", tmp_path, "--motifs", tmp_path / "motifs.txt", "--fasta", fasta]
    assert main(["motifs", *map(str, options)]) == 0
    hits, genome = read_table(tmp_path / CONTRAST / "motifs.tsv"), pysam.FastaFile(str(fasta))
    for row, bases in lost_bases.values():
        inside = set(bases) - set(range(int(row.site_low), int(row.site_high) + 1))
        starts = [match.start() + 1 for match in re.finditer("ACGT", genome.fetch(row.chrom).upper())]
        listed = hits.query("region_id == @row.region_id and certainty == 'sure'")["start"]
        assert sorted(listed) == [start for start in starts if inside >= set(range(start, start + 4))]
    tandem = Results(events).switches().query("call != 'none' and event == 'tandem'")
    assert read_table(tmp_path / CONTRAST / "motif_enrichment.tsv")["segments"].sum() == len(tandem)


def test_summary_counts_each_kind_and_no_unwanted_row(events, tmp_path):
    switches = Results(events).switches()
    inner = switches["event"] == "intronic"
    called = (switches["call"] == "shortened") & inner
    assert f"{called.sum()} intronic sites used more" in " ".join(summarise(events).contrasts[CONTRAST])
    copy = shutil.copytree(events, tmp_path / "copy")
    unwanted = switches.assign(status=switches["status"].mask(inner, "event_not_requested"))
    write_table(unwanted, copy / CONTRAST / "switches.tsv")
    words = " ".join(summarise(copy).contrasts[CONTRAST])
    assert f" of {(~inner).sum()} regions" in words and "requested" not in words
