"""What the reader should know about how the sites were called."""

from collections import Counter

import numpy as np
import pandas as pd

from utrswitch.files.notes import Notes
from utrswitch.sites.calling import Caller

REASONS = ("at_splice_junction", "too_few_reads", "not_known", "scatter", "minor", "internal_priming", "not_replicated")
ORIENTATIONS = {"forward": "sense", "reverse": "antisense", "unstranded": "both"}
NOTABLE_SHARE = 0.3


def site_notes(caller: Caller, table: pd.DataFrame, facts: Counter[str], library_reads: np.ndarray) -> Notes:
    at_sites = table.iloc[:, -len(caller.libraries) :].sum().to_numpy()
    return Notes(
        [*_priming_warnings(caller, facts), *_loss_warnings(caller, table, facts, library_reads)],
        {
            "sites": len(table),
            "method": caller.settings.method,
            "read_ends": "short_of_site" if caller.spread else "at_site",
            "pile_reach": caller.spread.reach if caller.spread else None,
            "priming_checked": caller.genome is not None,
            "kinds": {kind: int(count) for kind, count in sorted(table["kind"].value_counts().items())},
            "dropped": {
                reason: {"sites": facts[f"sites:{reason}"], "reads": facts[f"reads:{reason}"]} for reason in REASONS
            },
            "samples": {
                library.name: {
                    "orientation": ORIENTATIONS[library.strandedness],
                    "reads": int(reads),
                    "reads_at_sites": int(kept),
                }
                for library, reads, kept in zip(caller.libraries, library_reads, at_sites, strict=True)
            },
        },
    )


def _priming_warnings(caller: Caller, facts: Counter[str]) -> list[str]:
    if caller.genome is None:
        return [
            "Internal priming could not be removed, because no genome was given: some poly(A) sites may be A-rich "
            "stretches inside transcripts. Give --fasta to remove them."
        ]
    if unchecked := facts["sites_without_sequence"]:
        return [f"Internal priming could not be checked at {unchecked:,} sites, where the FASTA has no sequence."]
    return []


def _loss_warnings(caller: Caller, table: pd.DataFrame, facts: Counter[str], library_reads: np.ndarray) -> list[str]:
    warnings, total = [], max(int(library_reads.sum()), 1)
    if table.empty:
        reason = max(REASONS, key=lambda reason: facts[f"reads:{reason}"])
        warnings.append(f"No poly(A) site passed the filters. Most reads were dropped as: {reason.replace('_', ' ')}.")
    if (share := facts["reads:not_replicated"] / total) > NOTABLE_SHARE:
        smallest = int(np.argmin(library_reads))
        warnings.append(
            f"{share:.0%} of the reads are at sites that too few libraries show, which were dropped. The "
            f"smallest library is {caller.libraries[smallest].name!r}, with {library_reads[smallest]:,} reads; "
            "leave it out if it failed."
        )
    if (share := facts["reads:not_known"] / total) > NOTABLE_SHARE:
        warnings.append(
            f"{share:.0%} of the reads are at sites that --polya-sites does not list, which were dropped. "
            "Check that it is for this assembly, or add --keep-novel-sites."
        )
    if len(table) and (share := (table["evidence"] == "pile_edge").mean()) > NOTABLE_SHARE:
        warnings.append(
            f"Reads stop short of the tail, and {share:.0%} of the poly(A) sites are only the downstream edge "
            "of a pile of reads. The cleavage itself may lie further on."
        )
    return warnings
