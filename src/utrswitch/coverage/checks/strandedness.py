"""Settles which way each library's reads point."""

from collections.abc import Sequence

from utrswitch.coverage.checks.survey import LibrarySurvey
from utrswitch.coverage.library import LONG_READ
from utrswitch.coverage.sample_file import Header
from utrswitch.design.plan import Plan, Sample
from utrswitch.errors import InputError, listed

MIN_VOTES = 20
MIN_TAILS = 10
STRANDED = 0.8  # the threshold of nf-core/rnaseq
LEANING = 0.65
ORIENTED = 0.95  # long reads that point one way less often than this are oriented one by one


def settle_strandedness(
    plan: Plan, headers: Sequence[Header], surveys: Sequence[LibrarySurvey], force: bool
) -> tuple[list[str], list[str]]:
    """Each library's strandedness, and warnings."""
    shares = [_sense_share(survey, plan.assay) for survey in surveys]
    of_reads = (share for share, header in zip(shares, headers, strict=True) if not header.is_track)
    clear = {_verdict(share, STRANDED) for share in of_reads if share is not None}
    usual = next(iter(clear)) if len(clear) == 1 else "unstranded"
    settled, mixed, unknown, swapped, forced = [], [], [], [], []
    for sample, header, share in zip(plan.samples, headers, shares, strict=True):
        if header.is_track:  # the sheet's word is about the reads that the track was made from
            found = _of_tracks(sample, share, force) if header.form.by_strand else "unstranded"
            forced += [sample.name] * (force and share is not None and _verdict(share, LEANING) != found)
            swapped += [sample.name] * (found == "reverse")
            mixed += [sample.name] * (found == "unstranded" and plan.assay == "3prime")
        elif sample.strandedness != "auto":
            found = sample.strandedness
            if share is not None and _is_contradicted(found, share, header.read_length >= LONG_READ):
                if not force:
                    raise _contradiction(sample, share)
                forced.append(sample.name)
        elif header.read_length >= LONG_READ and (share is not None or header.qc.get("reads_oriented")):
            found = "unstranded" if share is None else _verdict(share, ORIENTED)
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
    if mixed and plan.assay == "3prime" and not force:
        raise InputError(
            f"The 3'-end reads of {listed(mixed)} have no clear strand, so the sites of neighbouring genes would pass "
            "for each other's. Give tracks as coverage_plus and coverage_minus, or alignments of a stranded library; "
            "or give --force-strandedness to count both strands."
        )
    warnings = {
        f"Too few reads of {listed(unknown)} lie on genes to tell the strandedness, which is taken as {usual}. "
        "What to do: set it in the sheet's strandedness column.": unknown,
        f"The reads of {listed(mixed)} have no clear orientation, so both strands are counted, and reads of genes on "
        "the other strand may pass for sites. What to do: check how the library was made.": mixed,
        f"The plus-strand tracks of {listed(swapped)} cover the genes of the minus strand, so the two tracks were "
        "exchanged. What to do: nothing, if they were named by the strand of the reads.": swapped,
        f"The reads of {listed(forced)} contradict the sheet's strands, which were followed because of "
        "--force-strandedness. The results may be false. What to do: check the sheet, and run without it.": forced,
    }
    return settled, [warning for warning, names in warnings.items() if names]


def is_unstranded(survey: LibrarySurvey) -> bool:
    share = _sense_share(survey, "rnaseq")
    return share is not None and _verdict(share, LEANING) == "unstranded"


def _sense_share(survey: LibrarySurvey, assay: str) -> float | None:
    if survey.strand_votes >= MIN_VOTES:
        return survey.sense_share
    return survey.tail_sense_share if assay == "3prime" and survey.tails >= MIN_TAILS else None


def _verdict(share: float, threshold: float) -> str:
    return "forward" if share >= threshold else "reverse" if 1 - share >= threshold else "unstranded"


def _of_tracks(sample: Sample, share: float | None, force: bool) -> str:
    found = "forward" if force or share is None else _verdict(share, LEANING)
    if found == "unstranded":
        raise InputError(
            f"The two tracks of {sample.name!r} are not by the transcript's strand: genes have only {share:.0%} of "
            "their coverage in their own strand's track. List both in the column 'coverage', or give "
            "--force-strandedness if they are."
        )
    return found


def _is_contradicted(strandedness: str, share: float, is_long: bool) -> bool:
    return strandedness not in (_verdict(share, STRANDED), _verdict(share, ORIENTED if is_long else LEANING))


def _contradiction(sample: Sample, share: float) -> InputError:
    return InputError(
        f"The sheet calls {sample.name!r} {sample.strandedness}, but it looks {_verdict(share, STRANDED)}: read 1 "
        f"has the transcript's sense in {share:.0%} of fragments. Put auto in the strandedness column, or give "
        "--force-strandedness to follow the sheet."
    )
