"""utrswitch against DaPars and DaPars2, from BAM to table, on a simulation or on your own two-condition data.

Give the folders that hold their scripts, and a Python with numpy, scipy and statsmodels. Their settings:

- Both: regions from DaPars_Extract_Anno.py; `bedtools genomecov -bga -split`, with BAMs shared out over the threads;
  coverage of at least 10 and a PDUI difference of at least 0.1. These are looser than DaPars's defaults (30 and 0.2,
  with a 1.5-fold change), which would miss the smaller switches.
- DaPars: FDR 0.05, no fold-change filter, one covered sample a group.
- DaPars2 has no test, so its PDUIs get Student's t-test and Benjamini-Hochberg at 0.05.

"Best cut-off" is the most true calls that any p-value cut-off gives with at most 5% false, with or without the
0.1 filter. It uses the truth, and so shows how well a tool ranks genes whatever its test's calibration.
"""

import argparse
import re
import shutil
import tempfile
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pysam
from scipy import stats
from timing import in_turn, print_table, simulated, timed, timed_genomecov, timed_run

from utrswitch.files.result_tables import read_table
from utrswitch.settings.base import ThreadSettings
from utrswitch.simulate.score import judge_calls, read_truth, score
from utrswitch.stats.fdr import benjamini_hochberg

ALPHA, COVERAGE, PDUI_DIFFERENCE = 0.05, 10, 0.1


def write_gene_models(gtf, folder):
    """The BED12 and the table of symbols that the peers start from. Their users download these, so it is not timed."""
    transcripts = {}
    for fields in (line.split("\t") for line in gtf.read_text().splitlines() if not line.startswith("#")):
        if fields[2] == "exon":
            names = dict(re.findall(r'(\w+) "([^"]*)"', fields[8]))
            key = names["transcript_id"], names["gene_id"], fields[0], fields[6]
            transcripts.setdefault(key, []).append((int(fields[3]) - 1, int(fields[4])))
    with (folder / "genes.bed").open("w") as bed, (folder / "symbols.txt").open("w") as symbols:
        print("#name", "symbol", sep="\t", file=symbols)
        for (transcript, gene, chrom, strand), exons in transcripts.items():
            starts, ends = np.array(sorted(exons)).T
            blocks = (",".join(map(str, column)) for column in (ends - starts, starts - starts[0]))
            span = starts[0], ends[-1]
            print(chrom, *span, transcript, 0, strand, *span, 0, len(exons), *blocks, sep="\t", file=bed)
            print(transcript, gene, sep="\t", file=symbols)


def prepare_peers(sheet, args, folder):
    """Regions and coverage, which both peers need."""
    write_gene_models(args.annotation, folder)
    script = (args.dapars or args.dapars2) / "DaPars_Extract_Anno.py"
    regions = timed(args.python, script, "-b", "genes.bed", "-s", "symbols.txt", "-o", "utrs.bed", cwd=folder)
    began = time.perf_counter()
    with ThreadPoolExecutor(args.threads) as pool:
        coverage = in_turn(*pool.map(timed_genomecov, sheet["bam"], [folder / name for name in sheet["track"]]))
    return in_turn(regions, coverage._replace(wall=time.perf_counter() - began))


def write_config(path, **values):
    values |= {"Annotated_3UTR": "utrs.bed", "Output_directory": path.stem, "Output_result_file": "result"}
    path.write_text("".join(f"{name}={value}\n" for name, value in values.items()))
    return path


def run_dapars(sheet, args, folder):
    config = write_config(
        folder / "dapars.config",
        Group1_Tophat_aligned_Wig=",".join(sheet["track"][sheet["is_target"]]),
        Group2_Tophat_aligned_Wig=",".join(sheet["track"][~sheet["is_target"]]),
        Coverage_cutoff=COVERAGE,
        FDR_cutoff=ALPHA,
        PDUI_cutoff=PDUI_DIFFERENCE,
        Fold_change_cutoff=0,
    )
    cost = timed(args.python, args.dapars / "DaPars_main.py", config, cwd=folder)
    table = pd.read_csv(folder / "dapars" / "result_All_Prediction_Results.txt", sep="\t")
    return cost, as_switches(table, table["PDUI_Group_diff"], table["P_val"], table["Pass_Filter"] == "Y")


def run_dapars2(sheet, args, folder):
    depths = [pysam.AlignmentFile(bam).mapped for bam in sheet["bam"]]
    sheet.assign(depth=depths).to_csv(
        folder / "depths.txt", sep="\t", columns=["track", "depth"], header=False, index=False
    )
    config = write_config(
        folder / "dapars2.config",
        Aligned_Wig_files=",".join(sheet["track"]),
        sequencing_depth_file="depths.txt",
        Coverage_threshold=COVERAGE,
        Num_Threads=args.threads,
    )
    chroms = pd.read_csv(folder / "utrs.bed", sep="\t", header=None, dtype=str)[0].unique()
    script = args.dapars2 / "Dapars2_Multi_Sample.py"
    cost = in_turn(*(timed(args.python, script, config, chrom, cwd=folder) for chrom in chroms))
    files = [folder / f"dapars2_{chrom}" / f"result_result_temp.{chrom}.txt" for chrom in chroms]
    table = pd.concat([pd.read_csv(file, sep="\t") for file in files], ignore_index=True)
    usage = table.filter(like="_PDUI").astype(float)
    target, reference = (usage.loc[:, side.to_numpy()] for side in (sheet["is_target"], ~sheet["is_target"]))
    with warnings.catch_warnings(action="ignore"):  # rows with too few values give NaN
        p_values = stats.ttest_ind(target, reference, axis=1, nan_policy="omit").pvalue
    delta = target.mean(axis=1) - reference.mean(axis=1)
    return cost, as_switches(
        table, delta, p_values, (benjamini_hochberg(p_values) <= ALPHA) & (abs(delta) >= PDUI_DIFFERENCE)
    )


def as_switches(table, delta, p_values, called):
    return pd.DataFrame(
        {
            "gene_id": [name.split("|")[1] for name in table["Gene"]],
            "site": table["Predicted_Proximal_APA"],
            "delta_usage": delta,
            "p_value": p_values,
            "call": np.where(called, directions(delta), "none"),
        }
    )


def directions(delta):
    return np.where(delta < 0, "shortened", "lengthened")


def run_utrswitch(args, method):
    outdir = args.workdir / f"race_{method}"
    options = "--reference", args.reference, "--threads", args.threads, "--method", method
    cost = min(timed_run(args.input, args.annotation, outdir, *options) for _ in range(2))  # the first may compile
    return cost, read_table(next(outdir.glob("*/switches.tsv")))


def best_cut_off(switches, truth):
    ranked = switches.dropna(subset=["p_value", "delta_usage"]).sort_values("p_value")
    judged = judge_calls(ranked.assign(call=directions(ranked["delta_usage"])), truth)
    best = 0
    for least in (0, PDUI_DIFFERENCE):
        found = np.cumsum(judged["verdict"][abs(judged["delta_usage"]) >= least].to_numpy() == "true")
        best = found[found >= (1 - ALPHA) * np.arange(1, len(found) + 1)].max(initial=best)
    return best


def print_accuracy(results, truth):
    rows = []
    for name, (_, switches) in results.items():
        result = score(switches, truth)
        counts = switches["p_value"].count(), result.true_calls, result.false_calls, f"{result.false_share:.3f}"
        rows.append(
            [name, *counts, best_cut_off(switches, truth), f"{result.site_error:.0f}", f"{result.site_near:.2f}"]
        )
    header = ["Tested", "True calls", "False calls", "False share", "Best cut-off", "Median site error", "Within 50 nt"]
    print_table([f"{result.switching} of {len(truth)} genes switch", *header], rows)


def print_regions(results, most=12):
    rows = [
        [name, row.gene_id, f"{row.site:.0f}", f"{row.delta_usage:.2f}", f"{row.p_value:.2g}", row.call]
        for name, (_, switches) in results.items()
        for row in switches.dropna(subset="p_value").nsmallest(most, "p_value").itertuples()
    ]
    print_table(["Tool", "Gene", "Site", "Change in usage", "p", "Call"], rows)


def print_costs(results):
    ours = results["utrswitch"][0]
    rows = [
        [name, f"{cost.wall:.1f}", f"{cost.cpu:.1f}", f"{cost.megabytes:.0f}", f"{cost.wall / ours.wall:.1f}"]
        for name, (cost, _) in results.items()
    ]
    print_table(["BAM to table", "Wall s", "CPU s", "Peak MB", "Times as long"], rows)


def race(args):
    truth = None
    if args.input is None:
        options = "--genes", args.genes, "--seed", args.seed, "--scenario", args.scenario, "--read-length", 100
        data = simulated(args.workdir / "race_data", *options)
        args.input, args.annotation, truth = data / "samples.csv", data / "genes.gtf", read_truth(data / "truth.tsv")
    sheet = pd.read_csv(args.input, dtype=str)
    sheet["bam"] = [args.input.parent / name for name in sheet["bam"]]
    sheet["track"] = [f"sample{number}.wig" for number in sheet.index]
    sheet["is_target"] = sheet["condition"] != args.reference
    results = {"utrswitch": run_utrswitch(args, "calibrated"), "utrswitch, published": run_utrswitch(args, "published")}
    shutil.rmtree(folder := args.workdir / "race_peers", ignore_errors=True)
    folder.mkdir()
    shared = prepare_peers(sheet, args, folder)
    for name, source, run in (("DaPars", args.dapars, run_dapars), ("DaPars2", args.dapars2, run_dapars2)):
        if source:
            cost, switches = run(sheet, args, folder)
            results[name] = in_turn(shared, cost), switches
    if truth is None:
        print_regions(results)
    else:
        print_accuracy(results, truth)
    print_costs(results)


def main():
    def path(text):
        return Path(text).absolute()

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--dapars", type=path, help="folder that holds DaPars_main.py")
    parser.add_argument("--dapars2", type=path, help="folder that holds Dapars2_Multi_Sample.py")
    parser.add_argument("--python", type=path, required=True, help="the interpreter for both")
    parser.add_argument("--input", type=path, help="a sheet with sample, condition and bam; default: a simulation")
    parser.add_argument("--annotation", type=path, help="its GTF, with the BAMs' chromosome names")
    parser.add_argument("--reference", default="control")
    parser.add_argument("--genes", type=int, default=2000)
    parser.add_argument("--scenario", default="clean")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--threads", type=int, default=ThreadSettings().workers)
    parser.add_argument("--workdir", type=path, help="keeps the data and each tool's results")
    args = parser.parse_args()
    if not (args.dapars or args.dapars2) or bool(args.input) != bool(args.annotation):
        parser.error("give --dapars or --dapars2, and --input together with --annotation")
    with tempfile.TemporaryDirectory() as scratch:
        args.workdir = args.workdir or Path(scratch)
        race(args)


if __name__ == "__main__":
    main()
