"""From an annotation to the table of 3' ends that are tested."""

import logging
from collections import Counter
from pathlib import Path

from utrswitch.errors import InputError, counted
from utrswitch.files.notes import Notes
from utrswitch.reference.annotation.reader import MAX_EXON, read_annotation
from utrswitch.reference.bulk import collector_paused
from utrswitch.reference.dated_names import dates_among, dates_warning
from utrswitch.reference.region import Region
from utrswitch.reference.regions.builder import build_regions
from utrswitch.reference.regions_file import write_regions
from utrswitch.reference.transcripts import Annotation

log = logging.getLogger(__name__)

# What could not be read as a transcript, in words.
_UNUSABLE = {
    "no_strand": "transcripts with no strand",
    "no_exons": "transcripts with no exon, CDS or 3'UTR line",
    "no_id": "lines with no transcript_id, gene_id or Parent",
    "exon_too_long": f"transcripts with an exon of over {MAX_EXON:,} nt",
    "no_length": "transcripts with no length",
}


def make_regions(annotation: Path, output: Path) -> Notes:
    if output.exists() and output.samefile(annotation):
        raise InputError(f"{output}: the output would replace the annotation. Give it another name.")
    with collector_paused():
        return _make_regions(annotation, output)


def _make_regions(path: Path, output: Path) -> Notes:
    annotation = read_annotation(path)
    unusable = ", and ".join(
        f"{words} ({annotation.skipped[reason]:,})" for reason, words in _UNUSABLE.items() if annotation.skipped[reason]
    )
    regions = build_regions(annotation.transcripts, annotation.skipped)
    if not regions:
        raise InputError(
            f"{path}: this {annotation.format} file holds no usable gene: it has only {unusable or 'proteins'}."
        )
    write_regions(regions, output, annotation.entrez)
    notes = Notes(_warnings(annotation, unusable), _facts(annotation, regions))
    if dates := dates_among(region.gene_name for region in regions):
        notes.warnings.append(dates_warning(path.name, dates, "Their regions are tested apart, under that one name."))
    genes = counted(notes.facts["genes"], "gene")
    log.info("Annotation (%s): %s of %s.", annotation.format, counted(len(regions), "region"), genes)
    return notes


def _warnings(annotation: Annotation, unusable: str) -> list[str]:
    warnings = [f"Part of the annotation was left out: {unusable}."] if unusable else []
    coding = [transcript for transcript in annotation.transcripts if transcript.cds]
    bare = sum(
        one.cds[1] >= one.exons[-1][1] if one.strand == "+" else one.cds[0] <= one.exons[0][0]
        for one in coding
        if one.cds
    )
    if 2 * bare > len(coding):
        warnings.append(
            f"{bare:,} of the annotation's {len(coding):,} coding transcripts have no 3'UTR. Their regions end at the "
            "stop codon, so a 3'UTR is tested only as far as coverage can be followed past it."
        )
    return warnings


def _facts(annotation: Annotation, regions: list[Region]) -> dict[str, object]:
    return {
        "format": annotation.format,
        "transcripts": len(annotation.transcripts),
        "genes": len({region.gene_id for region in regions}),
        "regions": len(regions),
        "events": dict(sorted(Counter(region.event for region in regions).items())),
        "shared_last_exons": sum(bool(region.shared_with) for region in regions),
        "skipped": dict(sorted((+annotation.skipped).items())),
    }
