"""Settles which way each library's reads point, and whether they look like the assay that was named."""

from collections.abc import Sequence

from utrswitch.coverage.checks.survey import LibrarySurvey
from utrswitch.coverage.sample_file import Header
from utrswitch.design.plan import Plan, Sample
from utrswitch.errors import InputError, listed

MIN_VOTES = 20
MIN_TAILS = 10
STRANDED = 0.8  # the threshold of nf-core/rnaseq
LEANING = 0.65
LONG_READ = 400
PILED, SPREAD = 0.75, 0.45  # bounds on Survey.concentration


def settle_strandedness(
    plan: Plan, headers: Sequence[Header], surveys: Sequence[LibrarySurvey]
) -> tuple[list[str], list[str]]:
    """Each library's strandedness, and warnings. The sheet overrides the data."""
    shares = [_sense_share(survey, plan.assay) for survey in surveys]
    clear = {_verdict(share, STRANDED) for share in shares if share is not None}
    usual = next(iter(clear)) if len(clear) == 1 else "unstranded"
    settled, warnings, mixed, unknown = [], [], [], []
    for sample, header, share in zip(plan.samples, headers, shares, strict=True):
        if header.is_track:
            found = "unstranded"
        elif sample.strandedness != "auto":
            found = sample.strandedness
            warnings += _contradiction(sample, share)
        elif share is None:
            found = usual
            unknown.append(sample.name)
        else:
            # 3'-end protocols keep the strand, and a library just under the threshold goes with its fellows.
            leaning = _verdict(share, LEANING)
            found = leaning if plan.assay == "3prime" or leaning in clear else _verdict(share, STRANDED)
            if found == "unstranded" and (leaning != found or plan.assay == "3prime"):
                mixed.append(sample.name)
        settled.append(found)
    if unknown and plan.assay == "3prime" and len(clear) != 1:
        raise InputError(
            f"{listed(unknown)}: too few reads lie on known genes or have poly(A) tails to tell which way they point. "
            "Give an --annotation, or forward or reverse in the sheet's strandedness column."
        )
    if unknown:
        warnings.append(
            f"Too few reads of {listed(unknown)} lie on genes to tell the strandedness, which is taken as "
            f"{usual}. The sheet's strandedness column can set it."
        )
    if mixed:
        warnings.append(
            f"The reads of {listed(mixed)} have no clear orientation, so both strands are counted, and reads of genes "
            "on the other strand may pass for sites. The sheet's strandedness column can set it."
        )
    return settled, warnings


def assay_warnings(plan: Plan, headers: Sequence[Header], surveys: Sequence[LibrarySurvey]) -> list[str]:
    odd = [
        sample.name
        for sample, header, survey in zip(plan.samples, headers, surveys, strict=True)
        if _looks_like(header, survey) not in (None, plan.assay)
    ]
    if not odd:
        return []
    if plan.assay == "3prime":
        return [
            f"The reads of {listed(odd)} spread along transcripts like those of RNA-seq, not 3'-end sequencing, "
            "so the sites called from them may be false. If this is RNA-seq, run with --assay rnaseq."
        ]
    return [
        f"The reads of {listed(odd)} are long or pile up in a small part of each transcript, unlike those of "
        "short-read RNA-seq. If this is 3'-end or long-read sequencing, run with --assay 3prime."
    ]


def _looks_like(header: Header, survey: LibrarySurvey) -> str | None:
    if header.is_track:
        return None
    if header.read_length > LONG_READ:
        return "3prime"
    if survey.concentration is None or SPREAD <= survey.concentration <= PILED:
        return None
    return "3prime" if survey.concentration > PILED else "rnaseq"


def _sense_share(survey: LibrarySurvey, assay: str) -> float | None:
    if survey.strand_votes >= MIN_VOTES:
        return survey.sense_share
    return survey.tail_sense_share if assay == "3prime" and survey.tails >= MIN_TAILS else None


def _verdict(share: float, threshold: float) -> str:
    return "forward" if share >= threshold else "reverse" if 1 - share >= threshold else "unstranded"


def _contradiction(sample: Sample, share: float | None) -> list[str]:
    if share is None or sample.strandedness in (_verdict(share, STRANDED), _verdict(share, LEANING)):
        return []
    return [
        f"The sheet calls {sample.name!r} {sample.strandedness}, but it looks {_verdict(share, STRANDED)}: read 1 has "
        f"the transcript's sense in {share:.0%} of fragments. The sheet was followed; auto would follow the data."
    ]
