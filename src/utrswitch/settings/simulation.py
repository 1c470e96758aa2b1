"""Options of the simulator."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from utrswitch.errors import UsageError
from utrswitch.settings.base import Group, SeedSettings, ThreadSettings, flag, option
from utrswitch.settings.scenarios import SCENARIOS

MOST_FRAGMENTS = 500_000_000
STRUCTURES = (
    "last_exons",
    "utr_introns",
    "intronic_sites",
    "retained_introns",
    "promoter_changes",
    "skipped_exons",
    "hidden_last_exons",
    "spliced_utrs",
    "donor_changes",
    "hidden_exons",
)
NEIGHBOURS = ("neighbours", "hidden_neighbours", "close_neighbours", "facing_neighbours")


def _share(default: float, help: str) -> Any:
    return option(default, help, minimum=0, maximum=1)


def _size(default: float, help: str, maximum: float = 5) -> Any:
    return option(default, help, minimum=0, maximum=maximum)


def _by_group(default: float, help: str, minimum: float = 0, maximum: float = 5) -> Any:
    text = f"{help} One value, or two: reference,target."
    return option((default,), text, minimum=minimum, maximum=maximum, by_group=True)


@dataclass(frozen=True, kw_only=True)
class GeneSettings(Group):
    genes: int = option(2000, "Number of genes.", minimum=1, maximum=200_000)
    gene_models: Path | None = option(None, "Annotation to take exons from, in place of made-up genes.")
    depth: float = option(580.0, "Mean number of fragments for each gene in each library.", minimum=0.1, maximum=1e7)
    expression_spread: float = _size(1.2, "Standard deviation of log expression between genes.")
    expression_changes: float = _share(0.3, "Share of genes whose expression changes, with or without a switch.")
    switching: float = _share(0.15, "Share of genes that switch.")
    shortening: float = _share(0.5, "Share of switches that shorten in the target.")
    min_change: float = option(0.1, "Smallest change in usage of a switch.", minimum=0.001, maximum=0.8)
    max_change: float = option(0.5, "Largest change in usage of a switch.", minimum=0.001, maximum=0.8)
    one_site: float = _share(0.3, "Share of steady genes with one poly(A) site.")
    three_sites: float = _share(0.15, "Share of genes with three poly(A) sites.")
    close_sites: float = _share(0.0, "Share of genes in which two poly(A) sites lie 80 to 250 nt apart.")
    middle_switches: float = _share(0.0, "Share of tandem switches that leave the longest isoform as it is.")
    last_exons: float = _share(0.0, "Share of genes with two alternative last exons.")
    utr_introns: float = _share(0.0, "Share of genes with a site before an intron in the 3'UTR.")
    intronic_sites: float = _share(0.0, "Share of genes with a site in an intron. Half of these are annotated.")
    retained_introns: float = _share(0.0, "Share of genes in which the retention of an intron changes.")
    promoter_changes: float = _share(0.0, "Share of genes in which the use of an inner promoter changes.")
    skipped_exons: float = _share(0.0, "Share of genes in which the skipping of an exon changes.")
    hidden_last_exons: float = _share(0.0, "Share of genes with a last exon that the annotation lacks.")
    spliced_utrs: float = _share(0.0, "Share of genes in which unannotated splicing within the 3'UTR changes.")
    donor_changes: float = _share(0.0, "Share of genes in which the use of a splice donor inside an intron changes.")
    hidden_exons: float = _share(0.0, "Share of genes in which the use of an unannotated inner exon changes.")
    varied_genes: bool = option(False, "Draw exons, introns and unspliced RNA over the wide ranges of real genes.")
    annotated_sites: float = _share(0.0, "Share of proximal tandem sites that the annotation holds.")
    long_ends: float = _share(0.0, "Share of genes whose annotated end is 3 kb too far.")
    short_ends: float = _share(0.0, "Share of genes whose annotated end is cut short, by up to 2 kb.")
    neighbours: float = _share(0.0, "Share of genes whose 3' end an annotated antisense gene overlaps.")
    hidden_neighbours: float = _share(0.0, "Share of genes whose 3' end an unannotated antisense RNA runs into.")
    close_neighbours: float = _share(0.0, "Share of genes with an annotated gene just after them on the same strand.")
    facing_neighbours: float = _share(0.0, "Share of genes into which a facing gene runs, past its annotated end.")
    silenced: float = _share(0.0, "Share of steady genes that go off in one group, but for a repeat in the 3'UTR.")


@dataclass(frozen=True, kw_only=True)
class SampleSettings(Group):
    replicates: tuple[int, ...] = _by_group(3, "Libraries in each condition.", minimum=1, maximum=2000)
    genotypes: Path | None = option(
        None, "Indexed VCF. Its people are the samples, and each switch follows a nearby variant, not the condition."
    )
    conditions: int = option(2, "Number of conditions. Effects grow evenly from first to last.", minimum=2, maximum=20)
    variation: tuple[float, ...] = _by_group(0.28, "Biological spread of log odds of usage in the typical gene.")
    donor_effect: float = _size(0.0, "Spread of log odds between donors. Above 0, samples are paired by donor.")
    hidden_batch: float = _share(0.0, "Share of genes whose usage moves with a batch that the groups share unevenly.")
    batch_effect: float = _size(1.2, "Mean change that the batch makes in those genes' log odds.")
    batch_shortening: float = _share(0.5, "Share of those genes that the batch shortens.")
    bumps: float = _size(1.0, "Size of the bumps in coverage that all libraries share. 0 is flat.", maximum=3)
    texture: str = option(
        "simple", "Bumps of coverage: simple, or as fitted to real libraries.", choices=("simple", "real")
    )
    ramp: str = option(
        "none",
        "Shape of coverage before each 3' end, as fitted to real libraries.",
        choices=("none", "gtex", "brainspan", "cerebellum"),
    )
    library_effect: float = _size(0.05, "Spread between libraries of log odds between halves of a 1 kb window.", 1)
    decay: tuple[float, ...] = _by_group(0.0, "Fall of log coverage over the first kb from each isoform's 3' end.")
    decay_noise: float = _size(0.02, "Spread of the decay between libraries.", maximum=1)
    decay_shape: float = option(1.0, "Power of distance in the decay. 1 is exponential.", minimum=0.1, maximum=3)
    decay_spread: float = _size(0.0, "Spread of log decay between genes.", maximum=2)
    fade: tuple[float, ...] = _by_group(0.0, "Bases over which coverage fades before a 3' end.", maximum=2000)
    gc_effect: tuple[float, ...] = _by_group(0.0, "Slope of log coverage on GC share.", minimum=-20, maximum=20)
    unspliced: tuple[float, ...] = _by_group(0.0, "Density of unspliced RNA, relative to the gene's mRNA.", maximum=1)
    dna: tuple[float, ...] = _by_group(
        0.0, "Fragments of genomic DNA that count toward each kb of a gene.", maximum=1000
    )
    copies: tuple[float, ...] = _by_group(1.0, "Mean number of PCR copies of a fragment.", minimum=1, maximum=100)
    outlier: float = option(1.0, "How many times noisier the last library is.", minimum=1, maximum=20)
    swap_labels: bool = option(False, "Swap the conditions of the first and the last library in the sheet.")


@dataclass(frozen=True, kw_only=True)
class ReadSettings(Group):
    protocol: str = option(
        "rnaseq",
        "RNA-seq, or 3'-end reads that start at the tail (reverse) or run toward it (forward), or single cells.",
        choices=("rnaseq", "3prime_reverse", "3prime_forward", "droplets"),
    )
    cells: int = option(500, "Cells in each library of droplets.", minimum=1, maximum=100_000)
    cell_types: int = option(4, "Types among those cells.", minimum=1, maximum=100)
    library_type: str = option("reverse", "Strandedness of RNA-seq.", choices=("reverse", "forward", "unstranded"))
    single_end: bool = option(False, "Sequence one end of each RNA-seq fragment.")
    read_length: int = option(75, "Length of a read.", minimum=50, maximum=300)
    insert: tuple[float, ...] = _by_group(220.0, "Mean length of a fragment.", minimum=50, maximum=1000)
    mark_duplicates: bool = option(False, "Flag PCR copies as duplicates.")
    multimapped: float = _share(0.02, "Share of fragments whose NH tag says that they map twice.")
    tails: float = _share(0.2, "Share of 3'-end reads that hold some of the poly(A) tail.")
    strays: float = _share(0.005, "Share of 3'-end reads that end anywhere in the RNA.")
    priming: float = _share(0.3, "Share of genes with an A-rich stretch, at which 3'-end reads also prime.")


@dataclass(frozen=True, kw_only=True)
class SimulationSettings(ReadSettings, SampleSettings, GeneSettings, SeedSettings, ThreadSettings):
    scenario: tuple[str, ...] = option(
        (), "Named sets of changes. They apply to the options left at their defaults.", choices=tuple(SCENARIOS)
    )
    format: str = option(
        "bam",
        "What to write for the samples. coverage is what `utrswitch coverage` would make of the BAMs.",
        choices=("bam", "coverage", "bedgraph", "bigwig", "counts"),
    )
    track_scale: tuple[float, ...] = option(
        (1.0,), "Factors that tracks are multiplied by, taken in turn by the samples.", minimum=1e-9, maximum=1e9
    )
    skip_genome: bool = option(False, "Leave out genome.fa.")

    @property
    def is_rnaseq(self) -> bool:
        return self.protocol == "rnaseq" and self.format != "counts"

    def __post_init__(self) -> None:
        super().__post_init__()
        defaults = {setting.name: setting.default for setting in fields(self)}
        changes = {name: value for scenario in self.scenario for name, value in SCENARIOS[scenario].items()}
        for name, value in changes.items():
            if getattr(self, name) == defaults[name]:
                object.__setattr__(self, name, value)
        for setting in fields(self):
            if setting.metadata["option"].by_group and len(getattr(self, setting.name)) not in (1, 2):
                raise UsageError(f"{flag(setting.name)} takes one value, or two: reference,target.")
        self._check_combinations()

    def _check_combinations(self) -> None:
        for rivals in (
            STRUCTURES,
            ("long_ends", "short_ends"),
            NEIGHBOURS,
        ):
            if (total := sum(getattr(self, name) for name in rivals)) > 1 + 1e-9:
                raise UsageError(f"{', '.join(map(flag, rivals))} add up to {total:g}. Lower them to 1 or less.")
        if self.format != "counts" and self.genes * self.depth > MOST_FRAGMENTS:
            raise UsageError(f"--genes times --depth is above {MOST_FRAGMENTS:,} fragments a library. Lower one.")
        if self.gene_models and any(getattr(self, name) for name in STRUCTURES):
            raise UsageError("--gene-models gives tandem sites only. Leave it out to simulate other events.")
        if self.protocol == "droplets" and self.format != "bam":
            raise UsageError("--protocol droplets writes BAM files, and the true counts beside them. Drop --format.")
        if self.min_change > self.max_change:
            raise UsageError("--min-change is above --max-change. Swap them.")
        if not self.track_scale:
            raise UsageError("--track-scale needs at least one factor.")
