"""Has htslib decode CRAM or SAM into uncompressed BAM, so that one parser serves all three.

htslib runs in a process of its own, where a damaged file cannot crash the run and its messages can be read.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, cast

from utrswitch.coverage.file_kind import FileKind
from utrswitch.errors import InputError
from utrswitch.files.bgzf import Damaged
from utrswitch.reference.contigs import match_contigs
from utrswitch.reference.genome import Genome
from utrswitch.settings.coverage import CoverageSettings

_FIELDS = 0x1FFF & ~0x400  # all but the base qualities
_BEYOND_ANY_FILE = 2**50
_STAGING = threading.Lock()  # so that samples read side by side index the genome once

_LIST_CONTIGS = """
import pysam, sys
with pysam.AlignmentFile(sys.argv[1], check_sq=False) as cram:
    for name, length in zip(cram.references, cram.lengths):
        print(name, length, sep="\\t")
"""
_VIEW = """
import os, pysam, sys
try:
    pysam.view("--no-PG", "-u", "-o", f"/dev/fd/{os.dup(1)}", *sys.argv[1:], catch_stdout=False)
except pysam.SamtoolsError as error:
    sys.exit(error.value.partition("stderr=")[2])
"""


@contextmanager
def as_bam(path: Path, kind: FileKind, settings: CoverageSettings, workers: int) -> Iterator[BinaryIO]:
    with TemporaryDirectory(prefix="utrswitch-") as name:
        folder = Path(name)
        (folder / "input").symlink_to(path.resolve())  # htslib would read some file names as addresses or options
        options = ["-@", str(workers - 1)]
        try:
            if kind is FileKind.CRAM:
                with _STAGING:
                    genome = Genome(settings.fasta) if settings.fasta else None
                with _htslib(folder, _LIST_CONTIGS, "input") as output:
                    contigs = dict(line.split("\t") for line in output.read().decode(errors="replace").splitlines())
                _stage_reference(folder, contigs, genome, settings.chrom_aliases)
                options += [
                    "-T",
                    "genome",
                    f"--input-fmt-option=required_fields={_FIELDS}",
                    "--input-fmt-option=decode_md=0",
                ]
            with _htslib(folder, _VIEW, *options, "input") as output:
                yield output
        except subprocess.CalledProcessError as error:
            raise _failure(path, kind, settings.fasta, error.stderr) from None


@contextmanager
def _htslib(folder: Path, script: str, *arguments: str) -> Iterator[BinaryIO]:
    # Left alone, these variables would send htslib to look for the reference elsewhere.
    environment = os.environ | dict.fromkeys(("REF_PATH", "REF_CACHE"), str(folder / "none"))
    log = folder / "log"
    with (
        log.open("wb") as errors,
        subprocess.Popen(
            [sys.executable, "-c", script, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            cwd=folder,
            env=environment,
        ) as process,
    ):
        output = cast(BinaryIO, process.stdout)
        try:
            yield output
        except BaseException as error:
            stopped_first = isinstance(error, Damaged) and not output.read(1) and process.wait()
            if not stopped_first:  # otherwise htslib knows better what went wrong
                process.kill()
                raise
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, "htslib", stderr=log.read_text(errors="replace"))


def _stage_reference(folder: Path, contigs: dict[str, str], genome: Genome | None, aliases: Path | None) -> None:
    """Link the genome into `folder`, with an index that has every contig of the CRAM under the CRAM's own name.

    A contig that the genome lacks gets an entry that cannot be loaded. With no entry, htslib would follow the path or
    address in the CRAM's header.
    """
    entries: dict[str, str] = {}
    if genome:
        for suffix in "", ".gzi":
            if (target := Path(f"{genome.indexed_path}{suffix}")).exists():
                (folder / f"genome{suffix}").symlink_to(target)
        entries = dict(line.split("\t", 1) for line in Path(f"{genome.indexed_path}.fai").read_text().splitlines())
    else:
        (folder / "genome").write_text(">none\nN\n")
    names = match_contigs(contigs, entries, aliases)
    with (folder / "genome.fai").open("w") as index:
        for name, length in contigs.items():
            entry = entries[names[name]] if name in names else f"{length}\t{_BEYOND_ANY_FILE}\t60\t61"
            index.write(f"{name}\t{entry}\n")


def _failure(path: Path, kind: FileKind, fasta: Path | None, log: str) -> InputError:
    lines = log.strip().splitlines() or ["htslib stopped"]
    line = next((line for line in lines if line.startswith("[E::")), lines[-1])
    reason = ascii(line.split("] ", 1)[-1][:200])[1:-1]
    if kind is FileKind.CRAM and any(word in log.lower() for word in ("reference", "md5")):
        if fasta is None:
            return InputError(f"{path}: this CRAM file needs the genome that it was made with. Give it with --fasta.")
        return InputError(
            f"{path}: cannot be decoded with {fasta} ({reason}). Give --fasta the genome that it was made with."
        )
    return InputError(f"{path}: this {kind.value} file cannot be read ({reason}). Copy it or make it again.")
