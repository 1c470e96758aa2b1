"""Transcript counts from real Salmon, beside the same reads' BAMs and LABRAT's usage with a t-test.

    python benchmarks/salmon.py --genes 600 --scenarios clean,events,degraded

The simulated alignments are given the bases of a random genome, which does not repeat, and every end is annotated.
Each splicing is annotated with each end of its last exon, unless --incomplete is given.
"""

import argparse
import logging
import subprocess
import tempfile
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pysam
from scipy.stats import false_discovery_control, ttest_ind

import utrswitch
from utrswitch.reference.annotation.reader import read_annotation
from utrswitch.reference.blocks import mirror
from utrswitch.reference.genome import reverse_complement
from utrswitch.simulate.score import read_truth, score

MIN_GENE_TPM = 5  # LABRAT's


def random_genome(bam):
    rng = np.random.default_rng(1)
    with pysam.AlignmentFile(bam) as reads:
        sizes = dict(zip(reads.references, reads.lengths, strict=True))
    return {chrom: rng.choice(np.frombuffer(b"ACGT", np.uint8), size).tobytes() for chrom, size in sizes.items()}


def bases(sequence, blocks, reverse):
    joined = b"".join([sequence[start:end] for start, end in blocks])
    return reverse_complement(joined) if reverse else joined


def write_reads(bam, genome, mates):
    """In random order, as Salmon expects."""
    waiting, pairs = {}, []
    with pysam.AlignmentFile(bam) as reads:
        for read in reads:
            sequence = bases(genome[read.reference_name], read.get_blocks(), read.is_reverse)
            if (mate := waiting.pop(read.query_name, None)) is None:
                waiting[read.query_name] = sequence
            else:
                pairs.append((sequence, mate) if read.is_read1 else (mate, sequence))
    order = np.random.default_rng(1).permutation(len(pairs)).tolist()
    for side, path in enumerate(mates):
        path.write_bytes(b"".join([b">r\n" + pairs[at][side] + b"\n" for at in order]))


def annotate_all_pairings(gtf):
    """The simulator annotates a gene's second splicing with its last end only, though it has them all."""
    genes = defaultdict(list)
    for one in read_annotation(gtf).transcripts:
        genes[one.gene_id, one.chrom, one.strand].append(one.exons if one.strand == "+" else mirror(one.exons))
    with gtf.open("a") as lines:
        for (gene, chrom, strand), known in genes.items():
            pairs = {(*one[:-1], other[-1]) for one in known for other in known if one[-1][0] == other[-1][0]}
            for number, exons in enumerate(sorted(pairs - set(known))):
                names = f'gene_id "{gene}"; transcript_id "{gene}.paired{number}";'
                for start, end in exons if strand == "+" else mirror(exons):
                    lines.write(f"{chrom}\tsimulated\texon\t{start + 1}\t{end}\t.\t{strand}\t.\t{names}\n")


def salmon(*arguments):
    subprocess.run(["salmon", "--no-version-check", *map(str, arguments), "-p", "1"], check=True, capture_output=True)


def quantify(folder, sheet, transcripts):
    genome = random_genome(folder / sheet["bam"][0])
    with (folder / "transcripts.fa").open("wb") as fasta:
        for one in transcripts:
            fasta.write(f">{one.name}\n".encode() + bases(genome[one.chrom], one.exons, one.strand == "-") + b"\n")
    salmon("index", "-t", folder / "transcripts.fa", "-i", folder / "index")
    mates = [folder / "1.fa", folder / "2.fa"]
    for sample, bam in zip(sheet["sample"], sheet["bam"], strict=True):
        write_reads(folder / bam, genome, mates)
        salmon("quant", "-i", folder / "index", "-l", "A", "-1", mates[0], "-2", mates[1], "-o", folder / sample)
    sheet[["sample", "condition"]].assign(quant=sheet["sample"]).to_csv(folder / "quant.csv", index=False)


def merged(folder, sheet, column):
    files = {name: pd.read_table(folder / name / "quant.sf", index_col=0)[column] for name in sheet["sample"]}
    return pd.DataFrame(files).rename_axis("tx")


def labrat_calls(tpm, transcripts, is_target):
    """Its psi ranks a gene's ends from 0 to 1, and averages the ranks by TPM."""
    ends = {one.name: one.exons[-1][1] if one.strand == "+" else -one.exons[0][0] for one in transcripts}
    gene = tpm.index.map({one.name: one.gene_id for one in transcripts})
    rank = pd.Series(tpm.index.map(ends), tpm.index).groupby(gene).rank("dense") - 1
    factor = rank / rank.groupby(gene).transform("max")
    total = tpm.groupby(gene).sum()
    psi = (tpm.mul(factor, axis=0).groupby(gene).sum(min_count=1) / total.where(total >= MIN_GENE_TPM)).dropna()
    test = ttest_ind(psi.loc[:, is_target], psi.loc[:, ~is_target], axis=1)
    called = false_discovery_control(np.nan_to_num(test.pvalue, nan=1)) <= 0.05
    calls = pd.DataFrame({"gene_id": psi.index, "call": np.where(test.statistic > 0, "lengthened", "shortened")})
    return calls[called]


def compare(folder, scenario, genes, seed, incomplete):
    if not (folder / "samples.csv").exists():
        utrswitch.simulate_data(folder, scenario=scenario, genes=genes, seed=seed, annotated_sites=1, skip_genome=True)
        if not incomplete:
            annotate_all_pairings(folder / "genes.gtf")
    sheet, transcripts = pd.read_csv(folder / "samples.csv"), read_annotation(folder / "genes.gtf").transcripts
    if not (folder / "quant.csv").exists():
        quantify(folder, sheet, transcripts)

    def calls(name, sheet_name, **options):
        common = {"annotation": folder / "genes.gtf", "skip_report": True, "threads": 1}
        return utrswitch.run(folder / sheet_name, folder / name, **common, **options).switches()

    is_target = (sheet["condition"] != "control").to_numpy()
    found = {
        "BAMs": calls("from_bams", "samples.csv"),
        "quant.sf": calls("from_quant", "quant.csv"),
        "merged table": calls("from_merged", "quant.csv", counts=merged(folder, sheet, "NumReads")),
        "LABRAT's psi, t-test": labrat_calls(merged(folder, sheet, "TPM"), transcripts, is_target),
    }
    truth = read_truth(folder / "truth.tsv")
    for name, table in found.items():
        result = score(table, truth)
        yield scenario, name, result.switching, result.true_calls, result.false_calls, result.delta_error


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--genes", type=int, default=600)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scenarios", default="clean,events,degraded")
    parser.add_argument("--incomplete", action="store_true")
    parser.add_argument("--workdir", type=Path, help="keep the simulations here, and use them again")
    options = parser.parse_args()
    warnings.simplefilter("ignore", RuntimeWarning)  # of genes whose psi is the same in all samples
    logging.basicConfig(level=logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch:
        rows = []
        for name in options.scenarios.split(","):
            folder = Path(options.workdir or scratch, f"{name}_{options.seed}" + "_incomplete" * options.incomplete)
            rows += compare(folder, name, options.genes, options.seed, options.incomplete)
    columns = ["scenario", "from", "switching", "true", "false", "usage_error"]
    print(pd.DataFrame(rows, columns=columns).round(3).to_string(index=False))


if __name__ == "__main__":
    main()
