"""From the samples' counts by transcript to a table of sites."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from utrswitch.errors import InputError
from utrswitch.files.notes import Notes
from utrswitch.files.separators import loose_key
from utrswitch.reference.region import Region
from utrswitch.reference.transcripts import Transcript
from utrswitch.settings.gather import GatherSettings
from utrswitch.sites.count_table import CountTable
from utrswitch.sites.features import place_ids
from utrswitch.sites.transcript_counts import Quantification, TranscriptIndex, unknown_names
from utrswitch.sites.transcript_decay import even_decay
from utrswitch.sites.transcript_ends import (
    SHORT_READ_RADIUS,
    SHORTEST_LENGTH,
    effective_lengths,
    find_ends,
    gene_models,
)

# The heading of a merged table's IDs: nf-core/rnaseq's; Bambu's, FLAIR's, TALON's and IsoQuant's.
_COUNTED_BY_HEADING = {"tx": "fragments", **dict.fromkeys(("txname", "ids", "annottranscriptid"), "molecules")}
_SLOPE_BETWEEN = 0.4  # of log reads on log length, which is up to 1 for fragments and about 0 for molecules
_NOTABLE_DECAY = 0.1
_LOST_SHARE = 0.05  # of a sample's reads, on names that the annotation lacks


def sites_of_transcripts(
    samples: Iterable[tuple[Path, Quantification]],
    transcripts: Sequence[Transcript],
    index: TranscriptIndex,
    regions: Sequence[Region],
    settings: GatherSettings,
    notes: Notes,
) -> CountTable:
    """Samples are taken one at a time, so that memory follows the sites and not the transcripts."""
    first = next(samples := iter(samples))
    asked = settings.transcript_counts
    fragments = first[1].effective_length is not None if asked == "auto" else asked == "fragments"
    radius = max(settings.cluster_radius, SHORT_READ_RADIUS * fragments)
    ends, annotated = find_ends(transcripts, regions, radius, settings.max_downstream), effective_lengths(transcripts)
    columns, pooled, lost = [], np.zeros(len(transcripts), np.int64), 0.0
    for path, sample in chain([first], samples):
        number = index.find(sample.names)
        lost = max(lost, _lost_share(path, sample, number, transcripts))
        if asked == "auto" and (sample.effective_length is not None) != fragments:
            raise InputError(f"{path}: it and {first[0]} are of short and of long reads. Analyse each kind apart.")
        lengths = annotated[number] if sample.effective_length is None else sample.effective_length
        molecules = sample.reads / lengths.clip(SHORTEST_LENGTH) if fragments else sample.reads
        columns.append(ends.add_up(number, molecules))
        # Whole numbers add up alike in any order of the samples.
        np.add.at(pooled, number[number >= 0], np.ceil(molecules[number >= 0] * 2**16).astype(np.int64))
    counts = np.column_stack(columns)
    if fragments:
        genes = list(gene_models(transcripts, ends, pooled))
        counts, added = even_decay(counts, genes)
        for gene in genes:  # one factor for all of a gene's sites and samples, so no usage changes
            counts[gene.sites] *= gene.reads_per_molecule()
        notes.facts["decay_added"] = added.round(3).tolist()
        if np.ptp(added) >= _NOTABLE_DECAY:
            notes.warnings.append(
                f"The libraries differ in 3' bias, by up to {np.ptp(added):.2f} per kb, as when some RNA is degraded. "
                "It was evened out, which transcript counts allow only roughly, and which overstates distal usage. "
                "What to do: start from the BAMs, in which the bias can be measured."
            )
    if lost > _LOST_SHARE:
        notes.warnings.append(
            f"Up to {lost:.0%} of a sample's reads are of transcripts that the annotation lacks, and were left out. "
            "What to do: give the annotation that the transcripts were counted with."
        )
    notes.facts |= {
        "kind": "transcripts",
        "counted": "fragments" if fragments else "molecules",
        "transcripts": int((pooled > 0).sum()),
        "transcripts_used": int(((pooled > 0) & (ends.site >= 0)).sum()),
        "ends_merged_within": radius,
    }
    if not (seen := counts.any(axis=1)).any():
        raise InputError(f"{first[0]}: no read is of a transcript that ends at one of the annotation's 3' ends.")
    sites = ends.sites[seen].reset_index(drop=True)
    return CountTable(sites.assign(feature_id=place_ids(sites))[["feature_id", *sites]], counts[seen].round(3))


def _lost_share(path: Path, sample: Quantification, number: np.ndarray, transcripts: Sequence[Transcript]) -> float:
    if not sample.reads.any():
        raise InputError(f"{path}: a sample has no reads here. Take it out of the sample sheet.")
    share = float(sample.reads[number < 0].sum() / sample.reads.sum())
    # An annotation of one chromosome is still of use, if its own transcripts are found.
    if share > 0.5 and (number >= 0).sum() < len(transcripts) / 2:
        raise unknown_names(path, sample.names[number < 0][:2], transcripts)
    return share


def merged_quantifications(
    path: Path, table: CountTable, transcripts: Sequence[Transcript], index: TranscriptIndex, asked: str, notes: Notes
) -> Iterator[Quantification]:
    """The columns of a merged table, with effective lengths from the annotation if it counts fragments."""
    names, totals = table.features["feature_id"], table.counts.sum(axis=0)
    if np.allclose(totals, 1e6, rtol=1e-3):
        raise InputError(
            f"{path}: each sample adds up to a million, so these are TPM or CPM, which do not show how sure they are. "
            "Give the table of counts, such as salmon.merged.transcript_counts.tsv."
        )
    number = index.find(names)
    lengths = effective_lengths(transcripts)[number]
    counted = _COUNTED_BY_HEADING.get(loose_key(table.id_heading)) if asked == "auto" else asked
    if not counted:
        genes = [transcripts[at].gene_id or transcripts[at].name for at in number[number >= 0]]
        counted = _what_is_counted(table.counts[number >= 0], lengths[number >= 0], genes, notes)
    return (Quantification(names, reads, lengths if counted == "fragments" else None) for reads in table.counts.T)


def _what_is_counted(counts: np.ndarray, lengths: np.ndarray, genes: list[str], notes: Notes) -> str:
    """A gene twice as long gives twice the fragments, but no more long reads."""
    gene, reads = np.unique(genes, return_inverse=True)[1], counts.sum(axis=1)
    totals = np.bincount(gene, reads)
    length = np.log(np.bincount(gene, reads * lengths)[totals > 0] / totals[totals > 0])
    amount, length = np.log(totals[totals > 0]), length - length.sum() / max(len(length), 1)
    if len(length) > 2 and (spread := length @ length) > 0:
        slope = length @ amount / spread
        error = np.std(amount - slope * length, ddof=2) / np.sqrt(spread)
        if abs(slope - _SLOPE_BETWEEN) + _SLOPE_BETWEEN > 3 * error:  # far from what the other kind would give
            return "fragments" if slope > _SLOPE_BETWEEN else "molecules"
    counted, other = ("fragments", "molecules") if (counts % 1).any() else ("molecules", "fragments")
    notes.warnings.append(
        f"The table does not show whether it counts fragments of short reads or whole molecules of long ones. It was "
        f"taken for {counted}, which decides whether length is allowed for. What to do: if that is wrong, give "
        f"--transcript-counts {other}."
    )
    return counted
