"""utrswitch against DEXSeq and diffUTR, which test bins of last exons cut at known poly(A) sites.

    python benchmarks/race_bins.py --seeds 3 --diffutr DIR

Needs featureCounts, and R with DEXSeq and edgeR. DIR is a checkout of ETHZ-INS/diffUTR, whose own test (diffSplice2)
and gene-level p-value (Simes) are run on the same counts as DEXSeq. The peers count a fragment in every bin that it
overlaps, as both do by default, and call genes at an FDR of 5%. They give no direction, so none is scored for them.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import print_table, simulated, timed, timed_run

from utrswitch.files.result_tables import read_table
from utrswitch.simulate.score import read_truth, score

NARROWEST = 20  # diffUTR's own limit
PEERS = """
arguments <- commandArgs(TRUE)
table <- read.delim(arguments[1], comment.char = "#")
gene <- sub(":.*", "", table$Geneid)
several <- gene %in% gene[duplicated(gene)]
counts <- as.matrix(table[several, -(1:6)])
gene <- gene[several]
rownames(counts) <- table$Geneid[several]
samples <- data.frame(condition = factor(grepl("treated_[0-9]+.bam$", colnames(counts))))
if (arguments[3] == "DEXSeq") {
  suppressMessages(library(DEXSeq))
  data <- DEXSeqDataSet(counts, samples, ~ sample + exon + condition:exon, sub(".*:", "", rownames(counts)), gene)
  q <- perGeneQValue(DEXSeqResults(testForDEU(estimateDispersions(estimateSizeFactors(data)))))
} else {
  suppressMessages(library(edgeR))
  for (file in c("diffSplice2.R", "geneLevel.R")) source(file.path(arguments[4], "R", file))
  design <- model.matrix(~condition, samples)
  kept <- filterByExpr(counts, design = design)
  fit <- lmFit(voom(calcNormFactors(DGEList(counts[kept, ])), design), design)
  fit <- diffSplice2(fit, geneid = gene[kept], exonid = rownames(counts)[kept], robust = TRUE)
  q <- p.adjust(simesAggregation(fit$p.value[, 2], sub(":.*", "", rownames(fit$p.value))), "BH")
}
writeLines(names(which(q <= 0.05)), arguments[2])
"""


def write_bins(truth, sites_of, path):
    rows = []
    for gene in truth.itertuples():
        low, high = sorted((gene.last_exon_start, gene.distal_end))
        cuts = sorted(
            site - (gene.strand == "-") for site in sites_of(gene) if low + NARROWEST < site < high - NARROWEST
        )
        edges = [low - 1, *cuts, high]
        for number in range(len(edges) - 1):
            if edges[number + 1] - edges[number] >= NARROWEST:
                rows.append((f"{gene.gene_id}:{number}", gene.chrom, edges[number] + 1, edges[number + 1], gene.strand))
    pd.DataFrame(rows, columns=["GeneID", "Chr", "Start", "End", "Strand"]).to_csv(path, sep="\t", index=False)


def one_race(args, seed):
    """By tool: its true and false calls, and CPU seconds."""
    options = "--genes", args.genes, "--seed", seed, "--scenario", args.scenario, "--read-length", 100
    data, work = simulated(args.workdir / f"{args.scenario}.{seed}", *options), args.workdir
    truth, bams = read_truth(data / "truth.tsv"), [data / name for name in pd.read_csv(data / "samples.csv")["bam"]]
    atlas = pd.read_csv(data / "atlas.bed", sep="\t", header=None).groupby([0, 5])[2].apply(np.array)
    found = {}
    for title, more in (("no atlas", ()), ("atlas", ("--polya-sites", data / "atlas.bed"))):
        cost = timed_run(data / "samples.csv", data / "genes.gtf", work / "results", "--threads", 1, *more)
        result = score(read_table(next((work / "results").glob("*/switches.tsv"))), truth)
        found[f"utrswitch, {title}"] = result.true_calls, result.false_calls, cost.cpu
    (work / "peers.R").write_text(PEERS)
    for title, sites_of, tools in (
        ("true sites", lambda gene: map(int, gene.sites.split(";")) if gene.site_count > 1 else (), ["DEXSeq"]),
        ("atlas", lambda gene: atlas[gene.chrom, gene.strand], ["DEXSeq", *["diffUTR"] * bool(args.diffutr)]),
    ):
        write_bins(truth, sites_of, work / "bins.saf")
        flags = ["-p", "--countReadPairs", "-s", "2", "-O", "-F", "SAF"]
        counting = timed("featureCounts", *flags, "-a", work / "bins.saf", "-o", work / "counts.txt", *bams)
        for tool in tools:
            cost = timed("Rscript", work / "peers.R", work / "counts.txt", work / "genes.txt", tool, args.diffutr)
            called = truth["direction"][truth["gene_id"].isin((work / "genes.txt").read_text().split())]
            found[f"{tool}, {title}"] = (called != "none").sum(), (called == "none").sum(), counting.cpu + cost.cpu
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--diffutr", type=Path)
    parser.add_argument("--genes", type=int, default=1000)
    parser.add_argument("--scenario", default="clean")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--first-seed", type=int, default=401)
    parser.add_argument("--workdir", type=Path, help="keeps the simulations")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        args.workdir = args.workdir or Path(scratch)
        races = [one_race(args, seed) for seed in range(args.first_seed, args.first_seed + args.seeds)]
    rows = []
    for tool in races[0]:
        true, false, seconds = np.mean([race[tool] for race in races], axis=0)
        rows.append([tool, f"{true:.1f}", f"{false:.1f}", f"{false / max(true + false, 1):.3f}", f"{seconds:.1f}"])
    print_table(["Tool", "True calls", "False calls", "False share", "CPU s"], rows)


if __name__ == "__main__":
    main()
