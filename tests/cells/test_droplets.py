"""From BAMs and a cell table to calls."""

import json
from collections import Counter

import anndata
import numpy as np
import pandas as pd
import pysam
import pytest
from bams import read, write_bam

from utrswitch.commands.main import main
from utrswitch.files.result_tables import read_table
from utrswitch.sites.catchment import Catchment, site_of_ends
from utrswitch.sites.clusters import Candidates
from utrswitch.sites.ends import EndCounts
from utrswitch.sites.spread import Spread


@pytest.fixture(scope="module")
def droplets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("droplets")
    options = "--genes 40 --depth 1500 --cells 120 --cell-types 2 --replicates 2 --copies 2 --switching 0.5"
    options += " --min-change 0.3 --priming 0 --strays 0 --multimapped 0 --protocol droplets --skip-genome"
    assert main(["simulate", "--outdir", str(folder), *options.split()]) == 0
    return folder


def run(folder, cells, outdir, *options):
    inputs = ["--input", folder / "samples.csv", "--cells", cells, "--annotation", folder / "genes.gtf"]
    return main(["run", *map(str, [*inputs, "--outdir", outdir, "--skip-report", *options])])


@pytest.fixture(scope="module")
def results(droplets):
    assert run(droplets, droplets / "cells.csv", droplets / "results") == 0
    return droplets / "results"


def test_each_cell_has_the_molecules_that_pysam_counts(tmp_path):
    """Piles overlap, PCR copies lie apart, barcodes recur between samples, and some are of empty droplets."""
    rng, plain = np.random.default_rng(1), Counter()
    barcodes, umis = (["".join(row) for row in rng.choice(list("ACGT"), (size, 16))] for size in (60, 4000))
    for sample in "ab":
        reads = []
        for umi in umis:
            site, tags = rng.choice([3000, 3250, 4500]), {"CB": rng.choice(barcodes) + "-1", "UB": umi[:12]}
            for offset in rng.integers(-60, 300, rng.integers(1, 4)).tolist():
                cigar, bases = ("40M10S", "CG" * 20 + "A" * 10) if offset < 0 else ("40M", "CG" * 20)
                reads.append(read(site - 40 - max(offset, 0), cigar, sequence=bases, **tags))
        with pysam.AlignmentFile(write_bam(tmp_path / f"{sample}.bam", sorted(reads, key=lambda x: x.pos))) as file:
            plain.update((sample, cell) for cell, _ in {(each.get_tag("CB"), each.get_tag("UB")) for each in file})
    listed = [f"{sample.upper()}_{cell},T{at % 2}" for sample in "ba" for at, cell in enumerate(barcodes[:50])]
    (tmp_path / "cells.csv").write_text("\n".join(["barcode,cell_type", *listed]))
    (tmp_path / "samples.csv").write_text("sample,bam\na,a.bam\nb,b.bam\n")
    (tmp_path / "genes.gtf").write_text('chr1\tx\texon\t1001\t4500\t.\t+\t.\tgene_id "G"; transcript_id "T";\n')
    assert run(tmp_path, tmp_path / "cells.csv", tmp_path / "out") == 0
    cells = anndata.read_h5ad(tmp_path / "out" / "cells.h5ad")
    assert (cells.n_obs, cells.var["position"].tolist()) == (100, [3000, 3250, 4500])
    expected = [plain[cell] for cell in zip(cells.obs["sample"], cells.obs["barcode"], strict=True)]
    assert np.asarray(cells.X.sum(1)).ravel().tolist() == expected


def test_cells_have_their_true_counts_and_their_places(droplets, results):
    cells, true = (anndata.read_h5ad(path) for path in (results / "cells.h5ad", droplets / "true_cells.h5ad"))
    assert cells.obs_names.tolist() == true.obs_names.tolist()
    assert np.asarray(cells.X.sum(1)) == pytest.approx(np.asarray(true.X.sum(1)), rel=0.02, abs=3)
    assert cells.obsm["X_umap"].tolist() == true.obs[["umap_1", "umap_2"]].to_numpy().tolist()


def test_the_calls_are_true_and_the_matrix_gives_them_again(droplets, results, tmp_path):
    options = ["--counts", results / "cells.h5ad", "--annotation", droplets / "genes.gtf", "--outdir", tmp_path]
    assert main(["run", *map(str, options), "--skip-report"]) == 0
    for contrast, truth in read_table(droplets / "true_contrasts.tsv").groupby("contrast"):
        if contrast != "pseudotime_trend":
            calls = read_table(results / contrast / "switches.tsv")
            pd.testing.assert_frame_equal(calls, read_table(tmp_path / contrast / "switches.tsv"))
            called = calls[calls["call"] != "none"].merge(truth, how="left")
            assert len(called) >= 3
            assert (called["call"] != called["direction"]).sum() <= 1


def test_barcodes_that_only_number_their_samples_are_traced_by_the_reads(droplets, results, tmp_path):
    cells = pd.read_csv(droplets / "cells.csv")
    number = cells.pop("sample").map({"control_1": "3", "control_2": "1", "treated_1": "4", "treated_2": "2"})
    cells.assign(barcode=cells["barcode"].str[:-1] + number).to_csv(tmp_path / "aggr.csv", index=False)
    assert run(droplets, tmp_path / "aggr.csv", tmp_path / "out", "--variable", "cell_type", "--target", "type1") == 0
    assert (
        json.loads((tmp_path / "out/notes/cells.json").read_text())["facts"]["samples_by_ending"]["-3"] == "control_1"
    )
    assert (tmp_path / "out/cells/scores.tsv").read_text() == (results / "cells/scores.tsv").read_text()


def test_empty_droplets_that_are_listed_as_cells_stop_the_run(droplets, tmp_path, capsys):
    cells = pd.read_csv(droplets / "cells.csv")
    own = cells["sample"] == "control_1"
    with pysam.AlignmentFile(droplets / "samples/control_1.bam") as reads:
        empty = {read.get_tag("CB") for read in reads if read.has_tag("CB")} - set(cells["barcode"][own])
    cells.loc[own, "barcode"] = sorted(empty)[:120]
    cells.to_csv(tmp_path / "cells.csv", index=False)
    assert run(droplets, tmp_path / "cells.csv", tmp_path / "out") == 1
    assert "empty droplets" in capsys.readouterr().err
    assert not (tmp_path / "out/cells.h5ad").exists()


@pytest.mark.parametrize("longest", [150, 400])
def test_overlapping_piles_are_dealt_out_in_the_shares_of_the_library(longest):
    rng, sites = np.random.default_rng(1), np.array([1000, 1200, 5000])
    profile = np.where(np.arange(450) < longest, 1 / longest, 1e-9)
    spread, true = Spread(0, 225, False, profile, profile[None]), np.array([3000, 9000, 100])
    position, reads = np.unique(np.repeat(sites, true) - rng.integers(longest, size=true.sum()), return_counts=True)
    catchment = Catchment(Candidates(sites, sites - 225, sites), true.astype(float), np.array([0, 1, -1]))
    site = site_of_ends(catchment, EndCounts(position, reads), spread, 0)
    assert np.bincount(site + 1, reads) == pytest.approx([100, 3000, 9000], rel=0.04)


def test_cxcl12_switches_between_endothelial_cells_and_fibroblasts(data, tmp_path):
    folder = data / "sierra_10x"
    inputs = (
        "--input",
        folder / "samples.csv",
        "--cells",
        folder / "cell_types.tsv",
        "--gtf",
        next(folder.glob("*.gtf")),
    )
    pair = "--variable", "cell_type", "--reference", "EC1", "--target", "F-SL"
    assert main(["run", *map(str, inputs), *pair, "--outdir", str(tmp_path), "--skip-report"]) == 0
    rows = read_table(tmp_path / "F-SL_vs_EC1" / "switches.tsv").query("gene_name == 'Cxcl12'")
    assert "shortened" in set(rows["call"])
