"""What each switch loses or gains: microRNA seed matches, motifs and annotated features."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from utrswitch.errors import UsageError
from utrswitch.files.notes import Notes, write_notes
from utrswitch.files.result_tables import write_table
from utrswitch.motifs.features import find_features
from utrswitch.motifs.readers import read_features, read_motifs, read_seeds
from utrswitch.motifs.segments import MAX_SEGMENT, is_unspliced, tested_segments
from utrswitch.motifs.sequences import SegmentText
from utrswitch.motifs.tally import MotifTally, combined_tests
from utrswitch.motifs.targets import FeatureSet, Motif
from utrswitch.reference.contigs import require_contigs
from utrswitch.reference.genome import Genome
from utrswitch.reference.region import Region
from utrswitch.results.isoforms import SPLICED_EVENTS
from utrswitch.results.reader import SWITCHES, Results, tested_rows
from utrswitch.settings.motifs import MotifSettings

log = logging.getLogger(__name__)

LONGEST_SEED_MATCH = 8


@dataclass(frozen=True)
class Searches:
    motifs: list[Motif]
    features: dict[Path, list[FeatureSet]]


def motifs(results: Path, outdir: Path, settings: MotifSettings) -> Notes:
    """Write CONTRAST/motifs.tsv and CONTRAST/motif_enrichment.tsv for each contrast that was tested for switching."""
    searches, run = check_motif_inputs(settings), Results(results)
    notes = Notes(facts={"motifs": len(searches.motifs), "contrasts": {}})
    notes.facts["feature_sets"] = sum(map(len, searches.features.values()))
    if not run.switch_tables:
        notes.warnings.append("No motifs were searched for, because this run has no contrast tested for switching.")
    genome = Genome(settings.fasta, settings.chrom_aliases) if settings.fasta else None
    tables = {}
    for contrast, switches in run.switch_tables.items():
        if genome:
            notes.warnings += [text for text in _check_genome(genome, switches) if text not in notes.warnings]
        hits, tests = tables[contrast] = search(switches, searches, genome, settings.chrom_aliases, run.regions)
        enriched = int((tests["q_value"] <= 0.05).sum())
        notes.facts["contrasts"][contrast] = {"hits": len(hits), "enriched_at_5_percent": enriched}
        notes.warnings += _warnings(contrast, switches, tests)
        log.info("%s: %d hits in called segments, and %d motifs over-represented.", contrast, len(hits), enriched)
    for contrast, (hits, tests) in tables.items():
        write_table(hits, outdir / contrast / "motifs.tsv")
        write_table(tests, outdir / contrast / "motif_enrichment.tsv")
    write_notes(outdir, "motifs", notes)
    return notes


def check_motif_inputs(settings: MotifSettings) -> Searches:
    """Read what is to be searched for. A run calls this early, so that a bad file costs no time."""
    if not settings.wants_motifs:
        raise UsageError("Give --mirnas, --motifs or --features: what to look for in the lost and gained segments.")
    if (settings.mirnas or settings.motifs) and not settings.fasta:
        raise UsageError("--mirnas and --motifs need the genome. Give --fasta.")
    seeds = read_seeds(settings.mirnas, settings.mirna_species) if settings.mirnas else []
    own = read_motifs(settings.motifs) if settings.motifs else []
    return Searches(seeds + own, {path: read_features(path) for path in settings.features})


def search(
    switches: pd.DataFrame,
    searches: Searches,
    genome: Genome | None,
    aliases: Path | None = None,
    regions: Mapping[str, Region] | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table of hits and the table of tests for one contrast."""
    margin = max([LONGEST_SEED_MATCH, *(len(one.sequence) for one in searches.motifs)])
    segments = tested_segments(switches, margin, regions or {})
    sequences = SegmentText(segments, genome) if genome else None
    composition = sequences.shares[1:].T if sequences else np.empty((len(segments.rows), 0))
    tallies = []
    if sequences and searches.motifs:
        tallies.append(MotifTally(segments, sequences.known > 0, composition))
        for motif in searches.motifs:
            tallies[-1].add((motif.kind, motif.name, motif.sequence), sequences.find(motif), sequences.predicted(motif))
    for path, feature_sets in searches.features.items():
        chroms = {chrom for features in feature_sets for chrom in features.chrom}
        names = require_contigs(switches["chrom"].unique(), sorted(chroms), aliases, path, "the results")
        own_names = {theirs: ours for ours, theirs in names.items()}
        tallies.append(MotifTally(segments, segments.lengths > 0, composition))
        for features in feature_sets:
            plain = len(searches.features) == 1 or features.name == path.name
            name = features.name if plain else f"{path.name}:{features.name}"
            tallies[-1].add(("feature", name, None), find_features(features, segments, own_names), segments.lengths)
    hits = pd.concat([tally.hit_table() for tally in tallies], ignore_index=True)
    if not segments.comparable.all():
        hits = hits.drop_duplicates()  # a feature may overlap several exons
    return hits.sort_values(["chrom", "region_id", "start", "end", "kind", "name"]), combined_tests(tallies)


def _warnings(contrast: str, switches: pd.DataFrame, tests: pd.DataFrame) -> list[str]:
    called, warnings = switches[switches["call"].isin(SWITCHES)], []
    spliced = called["event"].isin(SPLICED_EVENTS)
    if spliced.any():
        warnings.append(
            f"In {contrast}, the motif test is of tandem switches alone. Hits in the other {spliced.sum():,} of "
            f"{len(called):,} calls are listed in motifs.tsv."
        )
    if left_out := int((~spliced & ~is_unspliced(called)).sum()):
        warnings.append(
            f"In {contrast}, {left_out:,} of {len(called):,} calls were not searched for motifs: they switch between "
            f"sites over {MAX_SEGMENT:,} nt apart."
        )
    if (called["event"] == "unclassified").any():
        warnings.append(
            f"In {contrast}, motif hits may lie in introns between the sites. Give --annotation to avoid that."
        )
    if tests["p_value"].isna().any():
        warnings.append(f"In {contrast}, motifs were not tested, as there is no uncalled segment to compare.")
    return warnings


def _check_genome(genome: Genome, switches: pd.DataFrame) -> list[str]:
    tested = tested_rows(switches)
    return genome.check_covers(tested.assign(start=tested["start"] - 1).itertuples())
