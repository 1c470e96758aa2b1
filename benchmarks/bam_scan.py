"""Times `utrswitch coverage` beside featureCounts on one large BAM, and reading the result back."""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

from timing import UTRSWITCH, print_table, simulated, timed

GENES = 10_000


def large_bam(workdir, records):
    """The larger of two paired-end libraries, and its annotation."""
    folder = simulated(workdir / "large", "--genes", GENES, "--depth", records * 0.52 / GENES, "--replicates", 1)
    return max(folder.rglob("*.bam"), key=lambda path: path.stat().st_size), folder / "genes.gtf"


def best_of(repeats, *commands):
    """The commands take turns, so that a busy moment does not fall on one of them alone."""
    rounds = [[timed(*command) for command in commands] for _ in range(repeats)]
    return [min(costs) for costs in zip(*rounds, strict=True)]


def race(bam, annotation, output, repeats):
    rows = []
    for threads in 1, 2:
        ours = UTRSWITCH, "coverage", "--bam", bam, "--output", output, "--threads", threads
        options = "-p", "--countReadPairs", "-s", 2, "-T", threads, "-a", annotation, "-o", output.with_suffix(".txt")
        mine, peer = best_of(repeats, ours, ("featureCounts", *options, bam))
        for name, cost in ("utrswitch coverage", mine), ("featureCounts", peer):
            figures = f"{cost.wall:.2f}", f"{cost.cpu:.2f}", f"{cost.megabytes:.0f}", f"{peer.wall / cost.wall:.2f}"
            rows.append([name, str(threads), *figures])
    print_table(["Program", "Threads", "Wall s", "CPU s", "Peak MB", "Speed over featureCounts"], rows)


def read_back(path):
    from utrswitch.coverage.library import Contig, Library
    from utrswitch.coverage.sample_file import read_header

    header = read_header(path)
    contigs = {name: Contig(number, length) for number, (name, length) in enumerate(header.contigs.items())}
    library = Library("sample", path, contigs, "reverse", True, header.read_length, None, False, None, {})
    began = time.process_time()
    fragments = sum(reads.fragment_ends(strand).count.sum() for reads in map(library.read, contigs) for strand in "+-")
    whole = time.process_time() - began
    began = time.process_time()
    for start in range(0, 1_000_000, 10_000):
        library.read(next(iter(contigs)), start, start + 5000).fragment_ends("+")
    print(
        f"\n{header.qc['records']:,} records gave a file of {path.stat().st_size / 1e6:.1f} MB. Reading back all "
        f"{fragments:,} fragments takes {whole:.2f} CPU s, and one gene {(time.process_time() - began) * 10:.1f} ms."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workdir", type=Path, default=Path(tempfile.gettempdir(), "utrswitch-benchmarks"))
    parser.add_argument("--records", type=int, default=10_000_000, help="about how many the BAM has")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--shuffled", action="store_true", help="also time the same reads in random order")
    arguments = parser.parse_args()
    bam, annotation = large_bam(arguments.workdir, arguments.records)
    output = arguments.workdir / "large.parquet"
    timed(UTRSWITCH, "coverage", "--bam", bam, "--output", output)  # compiles the kernels and fills the page cache
    race(bam, annotation, output, arguments.repeats)
    read_back(output)
    if arguments.shuffled:
        shuffled = arguments.workdir / "shuffled.bam"
        subprocess.run(["samtools", "collate", "-l", "1", "-o", shuffled, bam, arguments.workdir / "part"], check=True)
        print("\nIn random order:\n")
        race(shuffled, annotation, output, 1)


if __name__ == "__main__":
    main()
