"""What the timing benchmarks share. They need GNU time."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

UTRSWITCH = shutil.which("utrswitch", path=Path(sys.executable).parent) or "utrswitch"


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float  # peak of the largest process


def timed(*command, cwd=None, output=None):
    """Run a command, with its standard output thrown away or saved in `output`."""
    with tempfile.NamedTemporaryFile("r") as usage, Path(output or "/dev/null").open("wb") as sink:
        began = time.perf_counter()
        words = ["/usr/bin/time", "-f", "%U %S %M", "-o", usage.name, *map(str, command)]
        finished = subprocess.run(words, cwd=cwd, stdout=sink, stderr=subprocess.PIPE, text=True)
        wall = time.perf_counter() - began
        if finished.returncode:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{finished.stderr}")
        user, system, kilobytes = map(float, usage.read().split())
    return Cost(wall, user + system, kilobytes / 1024)


def in_turn(*costs):
    return Cost(
        sum(cost.wall for cost in costs), sum(cost.cpu for cost in costs), max(cost.megabytes for cost in costs)
    )


def simulated(folder, *options):
    """A simulation with these options, which is kept for the next call with the same ones."""
    stamp, wanted = folder / "options.txt", " ".join(map(str, options))
    if not stamp.exists() or stamp.read_text() != wanted:
        timed(UTRSWITCH, "simulate", "--outdir", folder, "--skip-genome", *options)
        stamp.write_text(wanted)
    return folder


def timed_run(sheet, annotation, outdir, *options):
    """A whole run without its report, from scratch."""
    shutil.rmtree(outdir, ignore_errors=True)
    inputs = "--input", sheet, "--annotation", annotation
    return timed(UTRSWITCH, "run", *inputs, "--outdir", outdir, "--skip-report", *options)


def timed_genomecov(bam, output):
    return timed("bedtools", "genomecov", "-bga", "-split", "-ibam", bam, output=output)


def print_table(header, rows):
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
