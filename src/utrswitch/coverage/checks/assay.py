"""Finds what kind of data the libraries are, and refuses those that contradict the assay that was named."""

from collections.abc import Mapping, Sequence
from enum import Enum

from utrswitch.coverage.checks.profiles import ENOUGH_GENES
from utrswitch.coverage.checks.strandedness import is_unstranded
from utrswitch.coverage.checks.survey import LibrarySurvey
from utrswitch.coverage.library import LONG_READ
from utrswitch.coverage.sample_file import Header
from utrswitch.design.plan import Plan
from utrswitch.errors import InputError, listed

# Bounds on evenness. Real 3'-end libraries lie under 0.22, and real RNA-seq, even degraded, over 0.5.
PILED, SPREAD = 0.3, 0.45
SURELY_PILED, SURELY_SPREAD = 0.15, 0.6  # where few genes can tell, or the layout is unusual for 3'-end data
STACKED = 0.7
NEAR_START = 0.7
TAILED = 0.02  # of the fragments; RNA-seq has a tenth of this
SMOOTH, SHARP_FALL = 0.3, 0.5  # tracks of short reads have a roughness of 0.7 or more

_FORCE = "--force-assay"


class Look(Enum):
    """What a library's reads do."""

    SPREAD = "spread along transcripts like those of RNA-seq"
    PILED = "pile up at a few places in each transcript like those of 3'-end sequencing"
    LONG = "are long, and so run to the RNA's end"
    FIVE_PRIME = "lie at the 5' ends of transcripts, so this is not 3'-end data or RNA-seq, and shows no poly(A) site"
    LONG_TRACK = "seem to be long, and a track of long reads does not show where they end"


_ASSAYS = {Look.SPREAD: "rnaseq", Look.PILED: "3prime", Look.LONG: "3prime"}


def settle_assay(
    plan: Plan, headers: Sequence[Header], surveys: Sequence[LibrarySurvey], force: bool
) -> tuple[str, list[str]]:
    """The assay, and a warning if it was forced against the data."""
    seen: dict[Look, list[str]] = {}
    for sample, header, survey in zip(plan.samples, headers, surveys, strict=True):
        if look := _clear_look(header, survey):
            seen.setdefault(look, []).append(sample.name)
    told = {look: f"the reads of {listed(names)} {look.value}" for look, names in seen.items()}
    if not force:
        return _found(plan, told, set(map(_hint, headers, surveys))), []
    against = "; ".join(words for look, words in told.items() if _ASSAYS.get(look) != plan.assay)
    warning = (
        f"The data were analysed as --assay {plan.assay} because of {_FORCE}, but {against}. The results may be "
        f"false. What to do: check what the libraries are, and run without {_FORCE}."
    )
    return plan.assay, [warning] if against else []


def _found(plan: Plan, told: Mapping[Look, str], hints: set[str | None]) -> str:
    for look, advice in (Look.FIVE_PRIME, "Leave out such libraries"), (Look.LONG_TRACK, "Give the BAM files"):
        if look in told:
            raise InputError(f"This cannot be analysed: {told[look]}. {advice}, or give {_FORCE} if that is wrong.")
    assays = {_ASSAYS[look] for look in told}
    if len(assays) > 1:
        raise InputError(
            f"The samples are of two assays: {'; '.join(told.values())}. Analyse each kind by itself, or give "
            f"--assay with {_FORCE} if they are one."
        )
    if plan.assay_given and assays - {plan.assay}:
        raise InputError(
            f"This does not look like --assay {plan.assay}: {'; '.join(told.values())}. Give --assay {assays.pop()}, "
            f"or {_FORCE} to go on regardless."
        )
    if plan.assay_given or assays:
        return assays.pop() if assays else plan.assay
    if hints == {None} or hints >= {"rnaseq", "3prime"}:
        raise InputError(
            "The reads lie less evenly than in RNA-seq, and more so than in 3'-end sequencing, so the assay cannot be "
            "told from them. Give --assay rnaseq or --assay 3prime."
        )
    return "3prime" if "3prime" in hints else "rnaseq"


def _clear_look(header: Header, survey: LibrarySurvey) -> Look | None:
    found = survey.profiles
    if header.read_length >= LONG_READ and not header.is_track:
        return Look.LONG
    if found.near_start is not None and found.near_start > NEAR_START and found.spliced_genes >= ENOUGH_GENES:
        return Look.FIVE_PRIME
    is_few = found.genes < ENOUGH_GENES
    if is_few and (found.stacked or 0) > STACKED:
        return Look.PILED
    if found.evenness is None:
        return None
    if found.evenness < (SURELY_PILED if is_few or _has_rnaseq_layout(header, survey) else PILED):
        return Look.PILED
    if found.roughness is not None and found.roughness < SMOOTH and (found.sharp_fall or 0) > SHARP_FALL:
        return Look.LONG_TRACK
    return Look.SPREAD if found.evenness > (SURELY_SPREAD if is_few else SPREAD) else None


def _hint(header: Header, survey: LibrarySurvey) -> str | None:
    """For a library whose profiles are not clear."""
    is_tailed = header.qc.get("reads_with_tail", 0) > TAILED * header.qc["fragments"]
    if is_tailed or header.cells or header.form.holds_ends:
        return "3prime"
    return "rnaseq" if survey.profiles.genes < ENOUGH_GENES or _has_rnaseq_layout(header, survey) else None


def _has_rnaseq_layout(header: Header, survey: LibrarySurvey) -> bool:
    return header.paired or is_unstranded(survey)
