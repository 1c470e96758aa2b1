"""Real and simulated experiments, from their sample sheets."""

import numpy as np
import pandas as pd
import pysam
import pytest

from utrswitch.commands.main import main
from utrswitch.files.notes import read_notes
from utrswitch.files.result_tables import read_table

MITO_ENDS = (1601, 3229, 4262, 5511, 8294, 9207, 9990, 10404, 12137, 14747, 15887)


def utrswitch(*arguments):
    assert main(list(map(str, arguments))) == 0


def run(sheet, outdir, *options):
    utrswitch("run", "--assay", "3prime", "--skip-report", "--input", sheet, "--outdir", outdir, *options)
    return read_table(outdir / "sites.tsv")


@pytest.mark.parametrize(
    "protocol", ["3seq_mayr", "aseq", "3reads", "3pseq", "passeq", "polyaseq", "sapas", "quantseq_rev"]
)
def test_mitochondrial_ends_are_found_with_no_annotation(data, tmp_path, protocol):
    folder = data / "mito_3seq"
    orientation = pd.read_csv(folder / "samples.csv", index_col="sample").loc[protocol, "read_orientation"]
    (tmp_path / "samples.csv").write_text(f"sample,condition,bam\none,only,{folder / protocol}.bam\n")
    sites = run(tmp_path / "samples.csv", tmp_path / "out", "--fasta", folder / "chrM.fa").query("strand == '+'")
    assert read_notes(tmp_path / "out")["sites"].facts["samples"]["one"]["orientation"] == orientation
    with pysam.AlignmentFile(folder / f"{protocol}.bam") as reads:
        ends = np.array(
            [r.reference_end for r in reads if not r.is_unmapped and r.is_reverse != (orientation == "sense")]
        )
    for end in MITO_ENDS:
        assert (abs(ends - end) <= 10).sum() < 20 or abs(sites["position"] - end).min() <= 10


def test_vma21_has_two_sites_despite_pcr_stacks_and_shortens(data, tmp_path):
    folder = data / "polyaminer_3seq"
    sites = run(folder / "samples.csv", tmp_path, "--annotation", folder / "VMA21.hg38.gtf")
    assert np.allclose(sites["position"], [151_405_161, 151_409_364], atol=25, rtol=0)
    assert read_table(tmp_path / "treatment_vs_control/switches.tsv")["delta_usage"].item() < -0.2


def test_10x_tails_place_mrpl15(data, tmp_path):
    sites = run(data / "polyapipe_10x/samples.csv", tmp_path)
    assert sites.query("strand == '-' and abs(position - 4776383) <= 10")["evidence"].item() == "tails"


def test_long_reads_end_after_poly_a_signals(data, tmp_path):
    folder = data / "ont_directrna"
    sites = run(
        folder / "samples.csv", tmp_path, "--annotation", *folder.glob("*.gtf.gz"), "--fasta", *folder.glob("*.fa")
    )
    assert len(sites) >= 5
    assert set(sites["signal"]) == {"AATAAA"}


@pytest.mark.parametrize("protocol", ["3prime_reverse", "3prime_forward"])
def test_simulated_sites_are_found_without_decoys_on_any_number_of_threads(tmp_path, protocol):
    utrswitch("simulate", "--outdir", tmp_path, "--genes", 150, "--protocol", protocol, "--format", "coverage")
    references = "--annotation", tmp_path / "genes.gtf", "--fasta", tmp_path / "genome.fa"
    sites = run(tmp_path / "samples.csv", tmp_path / "one", *references, "--threads", 1)
    assert sites.equals(run(tmp_path / "samples.csv", tmp_path / "three", *references, "--threads", 3))
    true = read_table(tmp_path / "true_sites.tsv").query("not is_decoy")
    matches = sites.merge(true, on=["gene_id", "strand"]).query("abs(position_x - position_y) <= 10")
    assert len(matches) >= 0.95 * max(len(sites), len(true))
