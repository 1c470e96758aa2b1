"""QTL genes found from utrswitch's phenotypes and from DaPars2's usage, through the same real QTLtools.

Reads are simulated over real genotypes and gene models. A third of the genes have a variant that moves their usage, a
third have one that moves their expression, and the libraries differ in degradation. DaPars2's usage is filtered,
imputed and normalised by `utrswitch phenotypes` too, with and without hidden factors.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from race import write_config, write_gene_models
from timing import UTRSWITCH, print_table, simulated, timed, timed_run

from utrswitch.files.result_tables import read_table, write_table
from utrswitch.stats.fdr import benjamini_hochberg

ALPHA = 0.05
LIBRARIES = "--decay", 0.3, "--decay-noise", 0.25, "--library-effect", 0.1, "--unspliced", 0.02


def cohort(args, form):
    sources = "--genotypes", args.vcf, "--gene-models", args.gene_models, "--genes", args.genes, "--seed", args.seed
    options = "--replicates", args.people // 2, "--switching", 0.33, "--format", form
    return simulated(args.workdir / f"qtl_{form}", *sources, *options, *LIBRARIES)


def dapars2_usage(args, ours):
    """DaPars2's values, laid out as a results folder."""
    data, folder = cohort(args, "bedgraph"), args.workdir / "qtl_dapars2"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    write_gene_models(data / "genes.gtf", folder)
    script = args.dapars2 / "DaPars_Extract_Anno.py"
    timed(args.python, script, "-b", "genes.bed", "-s", "symbols.txt", "-o", "utrs.bed", cwd=folder)
    sheet = pd.read_csv(data / "samples.csv").sort_values("sample")
    tracks = [str(data / name) for name in sheet["coverage"]]
    steps = (pd.read_table(track, header=None) for track in tracks)
    depths = [int(((step[2] - step[1]) * step[3]).sum() / 75) for step in steps]
    pd.Series(depths, tracks).to_csv(folder / "depths.txt", sep="\t", header=False)
    options = {"sequencing_depth_file": "depths.txt", "Coverage_threshold": 10, "Num_Threads": args.threads}
    config = write_config(folder / "dapars2.config", Aligned_Wig_files=",".join(tracks), **options)
    tables = []
    for chrom in pd.read_table(folder / "utrs.bed", header=None)[0].unique():
        timed(args.python, args.dapars2 / "Dapars2_Multi_Sample.py", config, chrom, cwd=folder)
        tables.append(pd.read_table(folder / f"dapars2_{chrom}" / f"result_result_temp.{chrom}.txt"))
    table = pd.concat(tables, ignore_index=True)
    _, gene, chrom, strand = table["Gene"].str.split("|", expand=True).T.to_numpy()
    names = {"region_id": gene + ":1", "gene_id": gene, "gene_name": gene, "chrom": chrom, "strand": strand}
    sites = pd.DataFrame(names | {"site": table["Predicted_Proximal_APA"], "site_probability": 1})
    write_table(sites.join(table.filter(like="_PDUI").set_axis(sheet["sample"], axis=1)), folder / "usage.tsv")
    shutil.copy(ours / "plan.json", folder)
    return folder


def mapped_genes(args, results, *options):
    """The genes tested, and those with a QTL."""
    qtl = results.with_name(f"{results.name}_phenotypes")
    timed(UTRSWITCH, "phenotypes", "--results", results, "--outdir", qtl, *options)
    files = "--vcf", args.vcf, "--bed", qtl / "phenotypes.qtltools.bed.gz", "--cov", qtl / "covariates.tsv"
    options = "--permute", args.permutations, "--window", args.window, "--grp-best", "--seed", 1
    timed("QTLtools", "cis", *files, *options, "--out", qtl / "permutations.txt")
    found = pd.read_csv(qtl / "permutations.txt", sep=" ", header=None, dtype={0: str})
    return set(found[0]), set(found[0][benjamini_hochberg(found.iloc[:, -1].to_numpy(float)) <= ALPHA])


def moved_when_alone(data, results):
    """Six samples run alone at the cohort's sites: the sites kept, and how far their values move."""
    sheet = data / "six.csv"
    pd.read_csv(data / "samples.csv").head(6).to_csv(sheet, index=False)
    alone = results.with_name("qtl_six")
    timed_run(sheet, data / "genes.gtf", alone, "--sites-from", results)
    whole, six = (
        read_table(folder / "usage.tsv").dropna(subset="site").set_index(["region_id", "site"])
        for folder in (results, alone)
    )
    names = six.columns[-6:]
    moves = (six[names] - whole[names]).abs().stack().dropna()
    return [
        f"{whole.index.isin(six.index).sum()} of {len(whole)}",
        f"{np.mean(moves < 0.02):.3f}",
        f"{moves.max():.3f}",
    ]


def compare(args):
    data, ours = cohort(args, "coverage"), args.workdir / "qtl_utrswitch"
    timed_run(data / "samples.csv", data / "genes.gtf", ours, "--threads", args.threads)
    truth = read_table(data / "truth.tsv")
    true = set(truth["gene_id"][(truth["direction"] != "none") & truth["variant"].notna()])
    found = {"utrswitch": mapped_genes(args, ours)}
    if args.dapars2:
        theirs = dapars2_usage(args, ours)
        found["DaPars2, no covariates"] = mapped_genes(args, theirs, "--phenotype-factors", 0)
        found["DaPars2, with our hidden factors"] = mapped_genes(args, theirs)
    rows = [[name, len(tested), len(called & true), len(called - true)] for name, (tested, called) in found.items()]
    print_table([f"{len(true)} of {len(truth)} genes have a QTL", "Tested", "True", "False"], rows)
    print_table(["Sites kept by six samples", "Values within 0.02", "Largest move"], [moved_when_alone(data, ours)])


def main():
    def path(text):
        return Path(text).absolute()

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--vcf", type=path, required=True, help="indexed genotypes, such as QTLtools' example")
    parser.add_argument("--gene-models", type=path, required=True, help="annotation of the VCF's chromosomes")
    parser.add_argument("--dapars2", type=path, help="folder that holds Dapars2_Multi_Sample.py")
    parser.add_argument("--python", type=path, default=sys.executable, help="its interpreter")
    parser.add_argument("--people", type=int, default=120)
    parser.add_argument("--genes", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--window", type=int, default=100_000)
    parser.add_argument("--permutations", type=int, default=1000)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--workdir", type=path, help="keeps the data and each tool's results")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        args.workdir = args.workdir or Path(scratch)
        compare(args)


if __name__ == "__main__":
    main()
