"""The constants of last-exon, intronic and counted events."""

LEAST_ISOFORM_SHARE = 0.03  # of the main last exon's density, for another end to be tested; as for a region's end
MINOR_SHARE = 0.15  # reads of another origin under this share cannot fake a change; judged, at half a bump's size
LEAST_FALL = 3.0  # the fold by which coverage falls at an end; judged, above the bumps of real libraries
FEWEST_EVENT_READS = 15  # pooled, to see a fall or to miss a junction; a Poisson count this large is good to a quarter
EVENT_WINDOW = 1500  # nt of exon that stand for an isoform; about a human mRNA before its last exon
SHORTEST_WINDOW = 150  # nt; about a fragment, within which no step can be placed
LONGEST_SCAN = 5000  # nt of intron searched for an end; as --max-extension
INTRON_BIN = 20  # nt; half the memory of a last exon's bins
SITE_CHANCE = 0.3  # that a long exon past the stop codon has a site, and at which a last exon's opening ends; judged
SITE_DOUBT = 50  # nt; how well RNA-seq places a site (benchmarks/validation.py)
LEVEL_DOUBT = 0.25  # relative error of a level of coverage, from the bumps of real libraries
FLOOR_PRIOR = 3.0  # reads that a library's usual background is worth against one intron's own; judged
WIDEST_GENE = 2_000_000  # nt between a gene's first and last site; a handful of human genes are longer
