"""The constants that can reach a calibrated p-value, each with its source. docs/methods.md explains the model.

Not listed are grids, starting values, numbers of rounds, tolerances and bounds on the work. Some weak priors and
clipping bounds also stand as literals in the fits of `bias/`, `counting/` and `cuts/`.
"""

# Variance between samples
PRIOR_TERMS = (0.1, 0.02, 0.01, 0.08)  # counting, roughness, distance, mixing; above most of BrainSpan's fits
PRIOR_ROWS = 5  # regions that each prior is worth; a convention, which decides only with a handful of genes
OUTLIER_CAP = 16.0  # a squared z-score counts for no more than this in any fit; a convention (four standard errors)
FACTOR_SPREAD = 1.2  # prior scale of the log of a region's variance factor; a third above BrainSpan's
UNREPLICATED_SPREAD = 0.9  # its standard deviation with no replicates; what replicated BrainSpan splits show
UNREPLICATED_TERMS = (0.3, 0.01, 0.0025, 0.02)  # as PRIOR_TERMS; from pairs of cerebellum and zebrafish replicates
SWITCH_SIZE = 1.8  # typical change in the logit of usage, against which noise is told apart; chosen on simulations
PLAUSIBLE = 0.6  # a region is learnt from if this much of its weight says that it has a site; judged
FEW_REGIONS = 30  # with fewer, nothing is selected or learnt that needs many; a convention

# Systematic error
TAIL_DF = 6  # of every t distribution that stands for a heavy tail
LEAST_ERROR = 0.02  # in log odds; no number of samples shows a smaller effect to be real; a convention
CORRECTION_DOUBT = 0.35  # relative error of a correction that bodies cannot check; 0.25 to 0.5 in simulations
DECAY_SPREAD = 0.7  # prior spread of a gene's own decay, as a share of the libraries'; wide, so that its body decides
MOST_USAGE = 0.8  # a site that takes less of the transcripts than the rest cannot be told from a bump

# Weights of regions
MOST_WEIGHT = 4.0  # reached in real libraries, where most regions are too shallow to show a switch; judged
MIDDLE_SHARES = (0.1, 0.25, 0.85)  # of the weight that middle parts get: least, prior and most; judged
MID_RANGE_EXCESS = 0.2  # by which the Cauchy combination runs small for p of 0.01 to 0.5; measured on normal scores
TELLING = 1.8  # z-score of a unit change in the logit of usage, at half the weight; chosen on planted real losses

# Hidden factors; judged on simulated batches and responses, and on Jurkat
LEAST_GAIN = 0.01  # in log likelihood a region
SHARED = 0.3  # of the furthest library's distance from the median: how far a second one on its side must lie
APART = (0.15, 0.6)  # a gap between the sides, over their mean difference, that is real; and one that is plain
FEW = 0.05  # a small share: of the regions that a factor moves, or of its variance that clusters leave
RARE = 0.005  # a p-value that rules chance out, for a factor between the sides or for copies; a convention

# Copies of a library
COPY_SCATTER = 0.35  # of counting noise; MAQC's two base callings give far less, and replicates 1 or more

# Last-exon, intronic and counted events
LEAST_ISOFORM_SHARE = 0.03  # of the main last exon's density, for reads to count as an isoform's; judged
MINOR_SHARE = 0.15  # reads of another origin under this share cannot fake a change; judged, at half a bump's size
LEAST_FALL = 3.0  # the fold by which coverage falls at an end; judged, above the bumps of real libraries
FEWEST_EVENT_READS = 15  # pooled, to see a fall or to miss a junction; a Poisson count this large is good to a quarter
EVENT_WINDOW = 1500  # nt of exon that stand for an isoform; about a human mRNA before its last exon
SHORTEST_WINDOW = 150  # nt; about a fragment, within which no step can be placed
LONGEST_SCAN = 5000  # nt of intron searched for an end; as --max-extension
SITE_CHANCE = 0.3  # that a long exon past the stop codon has a site, and at which a last exon's opening ends; judged
SITE_DOUBT = 50  # nt; how well RNA-seq places a site (benchmarks/validation.py)
LEVEL_DOUBT = 0.25  # relative error of a level of coverage, from the bumps of real libraries
FLOOR_PRIOR = 3.0  # reads that a library's usual background is worth against one intron's own; judged
WIDEST_GENE = 2_000_000  # nt between a gene's first and last site; a handful of human genes are longer

# Coverage: how it is counted. Lengths are in bases unless they say bins.
BIN = 10  # about how far cleavage scatters around one site
BODY_WINDOW, BODY_WINDOWS = 200, 15  # longer than a read and a bump; together longer than most mRNAs' upstream exons
INTRON_WINDOW, INTRON_WINDOWS = 1000, 8  # a bound on the work; background of 1 read a kb is then seen
MARGIN = 30  # by which reads overhang splice sites and annotated ends
END_SLACK = 150  # by which an annotated end may miss the fall in density; half of the longest real ramp
USUAL_FRAGMENT, LONGEST_FRAGMENT = 200, 400  # a first guess, and a bound; the real libraries have 110 to 290
START_UP = 300  # from a transcript's start, few whole fragments end nearer than this

# Coverage: conventions, each used wherever its word applies
FEW_READS = 5  # the least that counts as evidence
PSEUDO_COUNT = 2.0  # added to the reads of a split; the bias that this leaves is worked out, and removed
OUTLYING = 3.0  # standard deviations
SELDOM = 0.1  # the chance of what should seldom be, and a share too small to matter
DIM = 4  # so many times less coverage is another level altogether, not a bump

# Coverage: the libraries' biases
WINDOW_VARIANCE = 0.02  # of a library's log density in a window, beyond counting; BrainSpan and the cerebellum
SLOPE_SD, GENE_SLOPE_SD = 0.3, 0.1  # priors on decay a kb: between libraries, as in BrainSpan, and between genes
GC_SD = (4.0, 10.0)  # wide priors on the slope and the bend of log density in GC share
UNLIKE = 0.4  # libraries whose log ramps differ by more are not compared there; chosen in simulation

# Coverage: sites
USUAL_BUMPS = (0.05, 0.15, 10.0)  # variance of a bin's own noise and of the bumps, and their bins; BrainSpan; relearnt
DRIFT = 5e-4  # variance of the level's change in a bin; if learnt, it takes the place of real steps in BrainSpan
PASSING = ((0.65, 0.55), (0.4, 0.35), (0.15, 0.1))  # a prior: shares of transcripts that pass a site, and their chances
PASSING_SPREAD = 0.35  # of the log of such a share, as a share of it; fills the gaps between the three
SITES_A_REGION = 0.6  # prior odds of a site in 1 kb of 3'UTR; each further site has these odds again
NEAREST_STEP, SHORTEST_PART = 10, 4  # bins between sites that reads can tell apart, and on each side of a cut
CUTS = 16  # tested in a region, and as many middle parts; a bound on the work
HIDDEN_FALL = 0.3  # the chance that a neighbour's reads hide a gene's end; chosen in simulation
SURE_INTRUDER = 100  # a log likelihood ratio, beyond which more than counting noise is at work; judged
CLEAR_CHANGE = 50  # weight over p-value; with less, a change is too unsure to say what kind it is; judged
SIGNAL_OFFSET, SIGNAL_SD = 21, 6  # from a poly(A) signal's first base to the cleavage, as usual in mammals
UNMARKED, AT_ANNOTATED_END = 0.2, 40  # sites with no signal or atlas entry, and the odds of an annotated end; relearnt
