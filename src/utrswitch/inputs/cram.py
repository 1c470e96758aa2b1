"""Has htslib decode CRAM or SAM into uncompressed BAM, so that one parser serves all three.

htslib runs in a process of its own, where a damaged file cannot crash the run and its messages can be read.
"""

import gzip
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, cast

from utrswitch.errors import InputError
from utrswitch.inputs.bgzf import Damaged, is_bgzf
from utrswitch.inputs.contigs import match_contigs
from utrswitch.inputs.file_kind import Kind
from utrswitch.inputs.text import GZIP_MAGIC, check_readable, open_bytes
from utrswitch.settings.coverage import CoverageSettings

_FIELDS = 0x1FFF & ~0x400  # all but the base qualities
_EOF_MARK = b"\xe0EOF"  # in the header of the container that ends a CRAM file, from version 2.1 on
_BEYOND_ANY_FILE = 2**50


@contextmanager
def as_bam(path: Path, kind: Kind, settings: CoverageSettings) -> Iterator[BinaryIO]:
    if kind is Kind.CRAM:
        _check_ending(path)
        if settings.fasta:
            check_readable(settings.fasta)
    with TemporaryDirectory(prefix="utrswitch-") as folder:
        log = Path(folder, "log")
        arguments = [path.resolve(), folder, settings.workers, settings.fasta or "", settings.chrom_aliases or ""]
        # Left unset, these would send htslib to look for the reference elsewhere.
        environment = os.environ | dict.fromkeys(("REF_PATH", "REF_CACHE"), str(Path(folder, "none")))
        with (
            log.open("wb") as errors,
            subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, *map(str, arguments)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=environment,
            ) as decoder,
        ):
            try:
                yield cast(BinaryIO, decoder.stdout)
            except BaseException as error:
                # If the stream ended early, the decoder knows why.
                if not (
                    isinstance(error, Damaged) and decoder.stdout and not decoder.stdout.read(1) and decoder.wait()
                ):
                    decoder.kill()
                    raise
        if decoder.returncode:
            raise _failure(path, kind, settings.fasta, log.read_text(errors="replace"))


def _check_ending(path: Path) -> None:
    with path.open("rb") as stream:
        stream.seek(max(stream.seek(0, 2) - 38, 0))
        if _EOF_MARK not in stream.read():
            raise Damaged("it is truncated, with no end-of-file marker")


def _failure(path: Path, kind: Kind, fasta: Path | None, log: str) -> InputError:
    lines = (
        [line for line in log.splitlines() if line.startswith("[E::")] or log.splitlines()[-1:] or ["no reason given"]
    )
    reason = ascii(lines[0].split("] ", 1)[-1][:200])[1:-1]
    if kind is Kind.CRAM and any(word in log.lower() for word in ("reference", "md5", "fai")):
        if fasta is None:
            return InputError(f"{path}: this CRAM file needs the genome that it was made with. Give it with --fasta.")
        return InputError(
            f"{path}: cannot be decoded with {fasta} ({reason}). Give --fasta the genome that it was made with."
        )
    return InputError(f"{path}: this {kind.value} file cannot be read ({reason}). Copy it or make it again.")


def _private_reference(contigs: dict[str, int], folder: Path, fasta: Path | None, aliases: Path | None) -> Path:
    """Link the FASTA into `folder`, with an index that has every contig of the CRAM under the CRAM's own name.

    A contig that the FASTA lacks gets an entry that cannot be loaded. With no entry, htslib would follow the path or
    address in the CRAM's header.
    """
    reference, index = folder / "reference.fa", folder / "reference.fa.fai"
    entries = _link_fasta(fasta, reference) if fasta else {}
    if not fasta:
        reference.write_text(">none\nN\n")
    names = match_contigs(contigs, entries, aliases) if entries else {}
    with index.open("w") as lines:
        for name, length in contigs.items():
            entry = entries[names[name]] if name in names else f"{length}\t{_BEYOND_ANY_FILE}\t60\t61"
            lines.write(f"{name}\t{entry}\n")
    return reference


def _link_fasta(fasta: Path, link: Path) -> dict[str, str]:
    """Returns each contig's line of the index, less its name."""
    import pysam

    with fasta.open("rb") as stream:
        head = stream.read(18)
    index, existing = Path(f"{link}.fai"), Path(f"{fasta}.fai")
    if head.startswith(GZIP_MAGIC) and not is_bgzf(head):
        with gzip.open(fasta) as source, link.open("wb") as target:
            shutil.copyfileobj(source, target)
    else:
        link.symlink_to(fasta.resolve())
    if not head.startswith(GZIP_MAGIC) and existing.is_file() and existing.stat().st_mtime >= fasta.stat().st_mtime:
        index = existing
    else:
        pysam.faidx(str(link))
    return dict(line.split("\t", 1) for line in index.read_text().splitlines())


def _decode(path: str, folder: str, threads: str, fasta: str, aliases: str) -> None:
    import pysam

    options = ["--no-PG", "-u", "-@", str(int(threads) - 1)]
    with open_bytes(Path(path)) as stream:
        is_cram = stream.read(4) == b"CRAM"
    if is_cram:
        with pysam.AlignmentFile(path, check_sq=False) as cram:
            contigs = dict(zip(cram.references, cram.lengths, strict=True))
        reference = _private_reference(
            contigs, Path(folder), Path(fasta) if fasta else None, Path(aliases) if aliases else None
        )
        options += [
            "-T",
            str(reference),
            f"--input-fmt-option=required_fields={_FIELDS}",
            "--input-fmt-option=decode_md=0",
        ]
    try:
        pysam.view(*options, "-o", f"/dev/fd/{os.dup(1)}", path, catch_stdout=False)
    except pysam.SamtoolsError as error:
        sys.exit(error.value.partition("stderr=")[2])


if __name__ == "__main__":
    _decode(*sys.argv[1:])
