"""Refuses libraries that do not belong with the annotation, with each other or with the design."""

from collections.abc import Mapping, Sequence

import numpy as np

from utrswitch.coverage.checks.survey import LibrarySurvey
from utrswitch.coverage.library import Library
from utrswitch.design.plan import Contrast, Plan
from utrswitch.errors import InputError, listed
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


def check_library_types(plan: Plan, libraries: Sequence[Library]) -> list[str]:
    """Refuse a contrast that a difference in library type could explain wholly; warn of one that it could in part."""
    types = {library.name: _library_type(library, plan.assay) for library in libraries}
    orientations = {library.name: f"{library.strandedness} reads" for library in libraries}
    warnings = []
    for contrast in plan.contrasts:
        present = sorted({types[name] for name in contrast.samples})
        if len(present) == 1:
            if len({orientations[name] for name in contrast.samples}) > 1:
                warnings.append(
                    f"Contrast {contrast.id!r} mixes 3'-end protocols: {_describe(contrast, orientations)}. "
                    "Protocols favour different sites, so its calls may reflect the protocol and not the biology."
                )
            continue
        dummies = np.array([[types[name] == kind for kind in present] for name in contrast.samples], float)
        nuisance, tested = _nuisance(contrast), np.array(contrast.tested, float)
        with_types = np.hstack([nuisance, dummies])
        rank = np.linalg.matrix_rank
        if rank(np.hstack([with_types, tested])) < rank(with_types) + tested.shape[1]:
            raise InputError(
                f"Contrast {contrast.id!r} cannot be tested: column {contrast.variable!r} is confounded with library "
                f"type (input, pairing and 'strandedness'), which changes coverage by itself: "
                f"{_describe(contrast, types)}. Compare libraries of one type."
            )
        if rank(with_types) > rank(nuisance):
            warnings.append(
                f"Contrast {contrast.id!r} mixes library types: {_describe(contrast, types)}. "
                "Add a column for the type to the sheet, and name it in --blocking."
            )
    return warnings


def _library_type(library: Library, assay: str) -> str:
    if library.is_track:
        return "coverage track"
    # In 3'-end data, reads of either orientation are counted at the same thing: the cleavage site.
    strand = "stranded" if assay == "3prime" and library.strandedness != "unstranded" else library.strandedness
    return f"{'paired' if library.paired else 'single'}-end {strand}"


def _nuisance(contrast: Contrast) -> np.ndarray:
    strata = np.eye(max(contrast.strata) + 1)[list(contrast.strata)]
    return np.hstack([strata, np.array(contrast.covariates, float).reshape(len(strata), -1)])


def _describe(contrast: Contrast, types: Mapping[str, str]) -> str:
    members: dict[str, list[str]] = {}
    for name in contrast.samples:
        members.setdefault(types[name], []).append(name)
    return "; ".join(f"{kind} in {listed(names)}" for kind, names in sorted(members.items()))
