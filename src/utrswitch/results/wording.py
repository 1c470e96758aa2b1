"""The words for each status of a region and each kind of switch, for the summary and the report alike."""

from typing import NamedTuple


class StatusWords(NamedTuple):
    phrase: str  # follows a number of regions
    why: str = ""
    advice: str = ""  # what to try if most regions were lost to it

    @property
    def label(self) -> str:
        bare = self.phrase.removeprefix("with ")
        return bare[0].upper() + bare[1:]


_STATUSES = {
    "too_few_reads": StatusWords(
        "with too few reads",
        "The gene is silent, or too weakly expressed on one side of the contrast.",
        "That is expected if the samples hold only part of the genome. Otherwise check that the annotation is of their "
        "assembly and that any strandedness in the sheet is right, or lower --min-reads.",
    ),
    "no_site_found": StatusWords(
        "with no sign of their site in an intron",
        "The annotation has an end in this intron, and the reads show none.",
        "An annotated end in an intron is tested only where coverage falls at it, and most such ends are unused.",
    ),
    "too_short": StatusWords(
        "too short",
        "There is no room for two poly(A) sites that reads could tell apart.",
        "Use an annotation that has 3'UTRs.",
    ),
    "at_splice_site": StatusWords(
        "changing at a splice site",
        "Its reads change where an isoform is spliced, not cleaved.",
        "Check that the annotation has exons, or 3'UTRs alone, and not whole genes.",
    ),
    "overlaps_neighbour": StatusWords(
        "overlapped by a neighbour",
        "Its reads cannot be told from those of another gene.",
        "Stranded libraries, or an annotation without read-through and predicted genes, would free many of them.",
    ),
    "chromosome_not_in_alignments": StatusWords(
        "on chromosomes that the samples lack",
        "No sample has this chromosome.",
        "If the samples name those chromosomes otherwise, pair the names with --chrom-aliases.",
    ),
    "single_site": StatusWords(
        "with one poly(A) site",
        "A switch needs two.",
        "A switch needs two sites in a gene: check the gene and position columns, or the filters on sites.",
    ),
    "gene_silent": StatusWords(
        "switched off on one side",
        "The gene has next to no reads on one side, so those at its 3' end are not its own, but a repeat's or another "
        "transcript's.",
    ),
    "coverage_rises": StatusWords(
        "with coverage that rises toward the 3' end",
        "No mix of shorter and longer isoforms can do that, so another transcript or a mapping artefact adds reads.",
    ),
    "not_one_gene": StatusWords(
        "with sites too far apart for one gene",
        "The table gives this name to sites on several chromosomes or strands, or megabases apart.",
        "Check the gene column, and leave it empty for sites that lie in no gene, or give --annotation.",
    ),
    "not_estimable": StatusWords(
        "without reads in enough samples for the design",
        "The samples with reads here cannot answer this contrast's question.",
        "Block on fewer columns, or leave out libraries that failed.",
    ),
}


def status_words(status: str) -> StatusWords:
    return _STATUSES.get(status) or StatusWords(status.replace("_", " "))


class KindWords(NamedTuple):
    label: str
    noun: str  # one tested region; its plural adds an s
    shortened: str  # each follows a number of those
    lengthened: str
    meaning: str

    def call(self, call: str) -> str:
        return {"shortened": self.shortened, "lengthened": self.lengthened}.get(call, call)


KINDS = {
    "tandem": KindWords(
        "Tandem 3'UTR",
        "3'UTR",
        "shortened",
        "lengthened",
        "A switch between poly(A) sites of one last exon. It changes the length of the 3'UTR, and not the protein.",
    ),
    "last_exon": KindWords(
        "Last exon",
        "gene",
        "switching to an earlier last exon",
        "switching to a later last exon",
        "A switch between last exons. It replaces the 3'UTR, and often the end of the protein.",
    ),
    "intronic": KindWords(
        "Intronic",
        "intronic site",
        "used more",
        "used less",
        "A change in the use of a poly(A) site before the last exon, most often in an intron. It cuts the RNA short.",
    ),
    "unclassified": KindWords(
        "Unclassified",
        "gene",
        "switching to an earlier poly(A) site",
        "switching to a later poly(A) site",
        "A switch between any of a gene's sites. With no annotation, they need not lie in one 3'UTR.",
    ),
}
