"""The simulator's files, read by other programs."""

import struct
from collections import defaultdict
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pysam
import pytest
from bams import library_of

from utrswitch.commands.main import main
from utrswitch.coverage.sample_file import read_header
from utrswitch.errors import InputError, UsageError
from utrswitch.reference.regions_file import read_regions
from utrswitch.settings.coverage import CoverageSettings
from utrswitch.settings.scenarios import SCENARIOS
from utrswitch.settings.simulation import SimulationSettings
from utrswitch.simulate.score import read_truth
from utrswitch.steps.coverage import extract_coverage
from utrswitch.steps.regions import make_regions
from utrswitch.steps.simulate import simulate

BUSY = {"scenario": "events,unspliced,dna", "neighbours": 0.5, "copies": (1.3,), "mark_duplicates": True, "depth": 200}
LIBRARIES = [
    BUSY,
    {"single_end": True, "library_type": "unstranded"},
    {"protocol": "3prime_reverse"},
    {"protocol": "3prime_forward"},
    {"genes": 260, "depth": 10, "library_type": "forward"},
]


def records(folder):
    with pysam.AlignmentFile(folder / "samples/treated_1.bam") as bam:
        return list(bam.fetch())


@pytest.mark.parametrize("library", LIBRARIES)
def test_direct_files_equal_a_scan_of_the_bams(simulation, library, tmp_path):
    direct = simulation(**library, format="coverage") / "samples/treated_1.parquet"
    scanned = tmp_path / "scanned.parquet"
    extract_coverage([simulation(**library) / "samples/treated_1.bam"], scanned, CoverageSettings(threads=1))
    assert pq.read_table(direct).equals(pq.read_table(scanned))
    for strand in "+-":
        np.testing.assert_equal(*(library_of(path, "forward").junctions("chr1", strand) for path in (direct, scanned)))
    ours, theirs = read_header(direct), read_header(scanned)
    for field in ("contigs", "paired", "read_length", "fragment_length"):
        assert getattr(ours, field) == getattr(theirs, field)


@pytest.mark.parametrize("library", LIBRARIES[:4])
def test_reads_match_the_genome_and_tails_are_clipped(simulation, library):
    folder = simulation(**library)
    genome = pysam.FastaFile(str(folder / "genome.fa")).fetch("chr1")
    reads = records(folder)
    assert [read.reference_start for read in reads] == sorted(read.reference_start for read in reads)
    for read in reads[::5]:
        expected = "".join(genome[start:end] for start, end in read.get_blocks())
        assert sum(a != b for a, b in zip(expected, read.query_alignment_sequence, strict=True)) == read.get_tag("nM")
        assert set(read.query_sequence[: read.query_alignment_start]) <= {"T"}
        assert set(read.query_sequence[read.query_alignment_end :]) <= {"A"}
    assert any("S" in read.cigarstring for read in reads)


def test_mates_agree_and_gaps_are_introns(simulation):
    folder = simulation(**BUSY)
    genome = pysam.FastaFile(str(folder / "genome.fa")).fetch("chr1")
    pairs, splice_sites = defaultdict(list), set()
    for read in records(folder):
        pairs[read.query_name].append(read)
        blocks = read.get_blocks()
        splice_sites |= {genome[a[1] : a[1] + 2] + genome[b[0] - 2 : b[0]] for a, b in pairwise(blocks)}
    assert splice_sites == {"GTAG", "CTAC"}
    for one, other in pairs.values():
        forward, reverse = (other, one) if one.is_reverse else (one, other)
        assert (forward.is_read1, forward.mate_is_reverse, reverse.is_reverse) == (reverse.is_read2, True, True)
        assert (one.next_reference_start, other.next_reference_start) == (other.reference_start, one.reference_start)
        assert forward.template_length == -reverse.template_length == reverse.reference_end - forward.reference_start


def test_htslib_would_write_the_same_records(simulation, tmp_path):
    """Going through SAM text makes htslib work out each record's bin and sizes afresh."""

    def record_bytes(path):
        with pysam.BGZFile(str(path)) as bam:
            data = bam.read()
        at = data.index(b"SIM01") - 36
        while at < len(data):
            (size,) = struct.unpack_from("<i", data, at)
            yield data[at + 4 : data.index(b"NHC", at + size - 20)]
            at += 4 + size

    ours, text, theirs = simulation(**BUSY) / "samples/treated_1.bam", tmp_path / "text.sam", tmp_path / "theirs.bam"
    pysam.view("-h", "-o", str(text), str(ours), catch_stdout=False)
    pysam.view("-b", "-o", str(theirs), str(text), catch_stdout=False)
    assert list(record_bytes(ours)) == list(record_bytes(theirs))


def test_tracks_are_the_scaled_coverage_of_the_bams(simulation):
    values = pytest.importorskip("pyBigWig").open(
        str(simulation(format="bigwig", track_scale=(1, 0.04)) / "samples/treated_1.bw")
    )
    depth, from_text = np.zeros((2, values.chroms("chr1")))
    for read in records(simulation()):
        for start, end in read.get_blocks():
            depth[start:end] += read.get_tag("NH") == 1
    text = simulation(format="bedgraph") / "samples/treated_1.bedgraph"
    for _, start, end, value in pd.read_csv(text, sep="\t", header=None).to_numpy():
        from_text[start:end] = value
    assert (from_text == depth).all()
    assert np.allclose(np.nan_to_num(values.values("chr1", 0, len(depth))), 0.04 * depth)


def test_the_annotation_gives_each_gene_its_last_exon(simulation, tmp_path):
    folder = simulation(genes=60, short_ends=0.5, long_ends=0.3, format="counts")
    make_regions(folder / "genes.gtf", tmp_path / "regions.tsv")
    found = {region.gene_id: (region.start + 1, region.end) for region in read_regions(tmp_path / "regions.tsv")}
    truth = read_truth(folder / "truth.tsv")
    assert found == {row.gene_id: tuple(sorted((row.last_exon_start, row.annotated_end))) for row in truth.itertuples()}


def test_real_gene_models_keep_their_places(simulation, data, tmp_path):
    models = data / "annotation/refGene_hg19_chr21.genePred"
    truth = read_truth(simulation(gene_models=models, genes=100, format="coverage", skip_genome=True) / "truth.tsv")
    make_regions(models, tmp_path / "regions.tsv")
    real = {
        (each.gene_id, each.end if each.strand == "+" else each.start + 1)
        for each in read_regions(tmp_path / "regions.tsv")
    }
    assert len(truth) == 100
    assert {(row.gene_id, row.distal_end) for row in truth.itertuples()} <= real


def test_the_seed_decides_everything_and_threads_nothing(simulation):
    def contents(folder):
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    assert contents(simulation(threads=1)) == contents(simulation(threads=2)) != contents(simulation(seed=2))


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_every_scenario_gives_reads_for_every_sample(simulation, scenario):
    folder = simulation(scenario=scenario, genes=4, format="coverage", skip_genome=True)
    sheet = pd.read_csv(folder / "samples.csv")
    assert sorted(sheet["condition"]) == ["control", "treated"]
    assert all(read_header(folder / name).qc["fragments"] > 200 for name in sheet["coverage"])


def test_the_command_writes_the_design_into_the_sheet(tmp_path):
    options = "--genes 3 --format counts --scenario swapped,donors --replicates 2 --conditions 3"
    assert main(["simulate", "--outdir", str(tmp_path), *options.split()]) == 0
    rows = (tmp_path / "samples.csv").read_text().splitlines()
    assert rows[:4] == [
        "sample,condition,donor,dose",
        "control_1,treated,donor1,0",
        "control_2,control,donor2,0",
        "step1_1,step1,donor1,0.5",
    ]


@pytest.mark.parametrize("name", ["samples.csv", "genome.fa", "genome.fa.fai", "true_sites.tsv", "simulation.json"])
def test_real_data_is_never_overwritten(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=name):
        simulate(tmp_path, SimulationSettings(genes=2))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_an_earlier_simulation_is_replaced_whole(simulation):
    folder = simulation(replicates=(2,))
    simulate(folder, SimulationSettings(genes=2, replicates=(1,), format="coverage", skip_genome=True))
    assert sorted(path.name for path in folder.glob("samples/*")) == ["control_1.parquet", "treated_1.parquet"]
    assert not list(folder.glob("genome*"))


@pytest.mark.parametrize(
    "settings",
    [
        {"decay": (0, 1, 2)},
        {"last_exons": 0.6, "utr_introns": 0.6},
        {"long_ends": 0.6, "short_ends": 0.6},
        {"min_change": 0.6},
        {"scenario": "nonsense"},
        {"genes": 200_000, "depth": 1e7},
    ],
)
def test_impossible_settings_are_refused(settings):
    with pytest.raises(UsageError):
        SimulationSettings(**settings)
