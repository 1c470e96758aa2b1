"""Options of the search for what lies in the segments that a switch loses or gains."""

from dataclasses import dataclass
from pathlib import Path

from utrswitch.settings.base import GenomeSettings, option


@dataclass(frozen=True, kw_only=True)
class MotifSettings(GenomeSettings):
    mirnas: Path | None = option(
        None, "Mature microRNAs as FASTA, or TargetScan's miR_Family_Info table, to find seed matches. Needs --fasta."
    )
    mirna_species: str | None = option(
        None, "Species to take from --mirnas, if it holds several: a miRBase prefix such as hsa, or a taxon like 9606."
    )
    motifs: Path | None = option(
        None, "Motifs in IUPAC letters, as FASTA or as rows of name and motif, to find in the segments. Needs --fasta."
    )
    features: tuple[Path, ...] = option(
        (), "BED file of features, such as binding sites, to find in the segments. Repeat it, or separate by commas."
    )

    @property
    def wants_motifs(self) -> bool:
        return bool(self.mirnas or self.motifs or self.features)
