"""Refuses libraries that do not belong with the annotation, or with each other."""

from collections.abc import Sequence

from utrswitch.coverage.checks.survey import LibrarySurvey
from utrswitch.coverage.library import Library
from utrswitch.errors import InputError
from utrswitch.reference.region import Region

ORGANELLE = 20_000  # builds of one assembly differ in their mitochondrion
MIN_GENES = 30
MIN_EXONIC_SHARE = 0.35
_ADVICE = "Use the annotation of the assembly that the reads were aligned to, or --skip-assembly-check if it is that."


def check_assembly(libraries: Sequence[Library], regions: Sequence[Region], surveys: Sequence[LibrarySurvey]) -> None:
    lengths = _agreed_lengths(libraries)
    known = [region for region in regions if region.chrom in lengths]
    beyond = [region for region in known if region.start >= lengths[region.chrom]]
    if len({region.chrom for region in beyond}) > 1 or len(beyond) > 0.01 * len(known):
        worst = max(beyond, key=lambda region: region.end - lengths[region.chrom])
        raise InputError(
            f"The annotation seems to be for another assembly: {len(beyond):,} regions lie past the end of their "
            f"chromosome. {worst.gene_name!r} ends at {worst.chrom}:{worst.end:,}, and the samples give that "
            f"chromosome {lengths[worst.chrom]:,} bases. {_ADVICE}"
        )
    for library, survey in zip(libraries, surveys, strict=True):
        if survey.spliced_genes >= MIN_GENES and (share := survey.exonic_share or 0) < MIN_EXONIC_SHARE:
            # Reads still begin and end in exons when they are drawn across introns.
            if (survey.exonic_step_share or 0) >= MIN_EXONIC_SHARE:
                raise InputError(
                    f"The track of {library.name!r} covers introns as deeply as exons, so spliced reads seem to be "
                    "drawn across their introns. Make it with bedtools genomecov -split, or with bamCoverage and no "
                    "--extendReads; or give --skip-assembly-check if the RNA is unspliced."
                )
            raise InputError(
                f"The annotation seems to be for another assembly than {library.name!r}: of {survey.spliced_genes:,} "
                f"genes with reads, only {share:.0%} are denser in their exons than in their introns. {_ADVICE}"
            )


def _agreed_lengths(libraries: Sequence[Library]) -> dict[str, int]:
    first: dict[str, tuple[int, str]] = {}
    for library in {id(library.contigs): library for library in reversed(libraries)}.values():
        for chrom, (_, length) in library.contigs.items():
            if length is None:
                continue
            other_length, other = first.setdefault(chrom, (length, library.name))
            if length != other_length and max(length, other_length) > ORGANELLE:
                raise InputError(
                    f"The samples seem to be aligned to different assemblies: {chrom} has {length:,} bases in "
                    f"{library.name!r} and {other_length:,} in {other!r}. Align them all to one, "
                    "or give --skip-assembly-check if their coordinates do agree."
                )
    return {chrom: length for chrom, (length, _) in first.items()}
