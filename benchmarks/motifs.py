"""Is the motif test calibrated when called segments are longer and richer in A and U, and does it find a seed?"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from utrswitch.motifs.targets import Motif
from utrswitch.reference.genome import Genome
from utrswitch.stats.fdr import benjamini_hochberg
from utrswitch.steps.motifs import Searches, search

PLANTED = "ACATTCC"  # the match to miR-1's seed
COMMON = ["ATTTA", "TGTAHATA", "WWATTTAWW", "YCAY", "GGGG", "TTTTT"]
SCENARIOS = {  # segments, share called, and how strongly length and A/U content raise the odds of a call
    "60 segments": (60, 0.25, 1.5),
    "500 segments": (500, 0.15, 1.5),
    "3,000 segments": (3000, 0.15, 1.5),
    "3,000, half called, stronger bias": (3000, 0.5, 3.0),
}


def sequence(rng, length, au_share):
    """Patchy composition, few CpG and runs of one base: more than the test's own model of sequence knows."""
    local = np.clip(np.repeat(au_share + rng.normal(0, 0.08, length // 80 + 1), 80)[:length], 0.05, 0.95)
    weak, second = rng.random(length) < local, rng.random(length) < np.where(local > 0.5, 0.55, 0.5)
    bases = np.frombuffer(b"CGAT", np.uint8)[2 * weak + second]
    cpg = np.flatnonzero((bases[:-1] == ord("C")) & (bases[1:] == ord("G")))
    bases[cpg[rng.random(len(cpg)) < 0.8]] = ord("T")
    for start in rng.integers(0, length, rng.poisson(length * au_share / 400)):
        bases[start : start + rng.integers(5, 14)] = bases[start]
    return bytearray(bases)


def simulate(rng, fasta, count, share, bias, planted=0.0):
    """Write a genome of one chromosome, and return a switches table with a segment for each piece of it."""
    size, richness = rng.normal(size=(2, count))
    lengths = np.clip(np.exp(6.4 + 0.8 * size), 40, 12_000).astype(int)
    au_shares = 0.56 + 0.09 * np.clip(richness, -3, 3)
    score = bias * (size + richness) / np.sqrt(2) + rng.logistic(size=count)
    called = score > np.quantile(score, 1 - share)
    pieces = [sequence(rng, length, au) for length, au in zip(lengths, au_shares, strict=True)]
    for index in np.flatnonzero(called & (rng.random(count) < planted)):
        start = rng.integers(lengths[index] - 8)
        pieces[index][start : start + 8] = PLANTED.encode() + b"A"
    fasta.write_bytes(b">1\n" + b"".join(b"N" * 20 + piece for piece in pieces) + b"\n")
    ends = np.cumsum(lengths + 20)
    names = [f"g{index}" for index in range(count)]
    table = pd.DataFrame(dict.fromkeys(["region_id", "gene_id", "gene_name"], names))
    table = table.assign(chrom="1", strand="+", event="tandem", status="tested", end_used=ends, au_share=au_shares)
    table = table.assign(**dict.fromkeys(["site", "site_low", "site_high"], ends - lengths))
    reads = rng.integers(20, 2000, count)
    return table.assign(reads_reference=reads, reads_target=reads, call=np.where(called, "shortened", "none"))


def seeds(rng, count):
    words = {PLANTED, *("".join(rng.choice(list("ACGT"), 7)) for _ in range(count))}
    return [Motif("seed", word, word) for word in sorted(words)] + [Motif("motif", word, word) for word in COMMON]


def unmatched_p_values(switches, searches, genome, tests):
    """Fisher's test of called against all uncalled segments, for comparison."""
    everywhere = search(switches.assign(call="shortened"), searches, genome)[1].set_index("name")["segments_with_hit"]
    with_hit = everywhere[tests["name"]].to_numpy()
    return hypergeom.sf(tests["segments_with_hit"] - 1, len(switches), with_hit, tests["segments"])


def scenario(workdir, name, repeats):
    p_values, false_runs, unmatched, found, gaps = [], 0, [], 0, []
    for repeat in range(repeats):
        rng, fasta = np.random.default_rng(repeat), workdir / "genome.fa"
        searches = Searches(seeds(rng, 300), {})
        switches = simulate(rng, fasta, *SCENARIOS[name])
        tests = search(switches, searches, Genome(fasta))[1]
        p_values.append(tests["p_value"].to_numpy())
        false_runs += (tests["q_value"] <= 0.05).any()
        unmatched.append(
            (benjamini_hochberg(unmatched_p_values(switches, searches, Genome(fasta), tests)) <= 0.05).sum()
        )
        means = switches.assign(length=switches["end_used"] - switches["site"]).groupby("call")[["length", "au_share"]]
        gaps.append(means.mean().to_numpy())
        tests = search(simulate(rng, fasta, *SCENARIOS[name], planted=0.3), searches, Genome(fasta))[1]
        found += tests.set_index("name")["q_value"][PLANTED] <= 0.05
    p_values, ((length, au), (called_length, called_au)) = np.concatenate(p_values), np.mean(gaps, axis=0)
    rates = " | ".join(f"{(p_values <= level).mean():.4f}" for level in (0.05, 0.01, 0.001))
    print(
        f"| {name} | {called_length:,.0f} v {length:,.0f} | {called_au:.2f} v {au:.2f} | {rates} | "
        f"{false_runs} of {repeats} | {np.mean(unmatched):.0f} | {found} of {repeats} |",
        flush=True,
    )


def timing(workdir):
    rng, fasta = np.random.default_rng(0), workdir / "genome.fa"
    switches, searches = simulate(rng, fasta, 12_000, 0.1, 1.5), Searches(seeds(rng, 2200), {})
    began = time.process_time()
    hits, _ = search(switches, searches, Genome(fasta))
    seconds = time.process_time() - began
    print(f"\n{len(searches.motifs):,} motifs in 12,000 segments: {seconds:.1f} CPU s, {len(hits):,} hits listed.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workdir", type=Path)
    parser.add_argument("--repeats", type=int, default=20)
    options = parser.parse_args()
    print(
        "| Scenario | Mean nt, called v not | A+U | Null p <= 0.05 | <= 0.01 | <= 0.001 | Null runs with a discovery "
        "| False discoveries a run, unmatched Fisher | Seed planted in 30% found |\n" + "| --- " * 9 + "|"
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.workdir or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for scenario_name in SCENARIOS:
            scenario(folder, scenario_name, options.repeats)
        timing(folder)
