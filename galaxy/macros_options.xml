<macros>
    <!-- Written by assets/write_galaxy.py. -->
    <xml name="assay">
        <param argument="--assay" type="select" label="What the alignments are: RNA-seq, or 3'-end or long reads">
            <option value="auto" selected="true">Find it from the data</option>
            <option value="rnaseq">RNA-seq</option>
            <option value="3prime">3'-end or long reads (QuantSeq, PAS-seq, Nanopore)</option>
        </param>
    </xml>
    <xml name="reference">
        <param argument="--reference" type="text" value="" label="Level to compare with" help="If empty: the one named control, WT, untreated or normal.">
            <expand macro="any_text"/>
        </param>
    </xml>
    <xml name="blocking">
        <param argument="--blocking" type="text" value="" label="Columns to adjust for, such as donor, batch or age, separated by commas">
            <expand macro="any_text"/>
        </param>
    </xml>
    <xml name="design_form">
        <param argument="--variable" type="text" value="condition" label="Column of the sheet to test" help="A column of measurements is tested for a trend.">
            <expand macro="any_text"/>
        </param>
        <param argument="--target" type="text" value="" label="Level whose change is reported" help="If empty: each of the others.">
            <expand macro="any_text"/>
        </param>
        <param argument="--contrasts" type="data" format="tabular,tsv,csv,txt,xlsx,yaml" optional="true" label="Comparisons to make, as CSV, TSV or YAML with id, variable, reference, target and blocking"/>
        <param argument="--all-levels" type="boolean" truevalue="--all-levels" falsevalue="" checked="false" label="Make one test across all levels of the variable, as for a time course"/>
        <param argument="--interaction" type="text" value="" label="Second column: test whether the change differs between its levels">
            <expand macro="any_text"/>
        </param>
        <param argument="--interaction-reference" type="text" value="" label="Reference level of the --interaction column">
            <expand macro="any_text"/>
        </param>
        <param argument="--interaction-target" type="text" value="" label="Target level of the --interaction column">
            <expand macro="any_text"/>
        </param>
        <param argument="--numeric" type="text" value="" label="Columns that are measurements, each to be fitted as a slope">
            <expand macro="any_text"/>
        </param>
        <param argument="--factors" type="text" value="" label="Columns that are labels, although they look like numbers">
            <expand macro="any_text"/>
        </param>
    </xml>
    <token name="@DESIGN_OPTIONS@">
#set $given = [
    ('--reference', 'value', $samples.reference),
    ('--blocking', 'value', $samples.blocking),
    ('--variable', 'value', $samples.design.variable),
    ('--target', 'value', $samples.design.target),
    ('--contrasts', 'files', [$samples.design.contrasts]),
    ('--all-levels', 'switch', $samples.design.all_levels),
    ('--interaction', 'value', $samples.design.interaction),
    ('--interaction-reference', 'value', $samples.design.interaction_reference),
    ('--interaction-target', 'value', $samples.design.interaction_target),
    ('--numeric', 'value', $samples.design.numeric),
    ('--factors', 'value', $samples.design.factors),
]
@SET_OPTIONS@
    </token>
    <xml name="run_form">
        <param argument="--alpha" type="float" value="0.05" min="1e-12" max="1" label="False discovery rate at which calls are made"/>
        <section name="references" title="Genome and other references">
            <param argument="--fasta" type="data" format="fasta,fasta.gz" optional="true" label="Genome FASTA" help="Needed for CRAM. Otherwise optional: it adds GC, poly(A) signals and priming checks."/>
            <param argument="--polya-sites" type="data" format="bed,tabular,gtf,txt" optional="true" label="Known poly(A) sites: BED, PolyASite, PolyA_DB or GENCODE polyA"/>
            <param argument="--sites-from" type="data" format="zip" optional="true" label="Results of an earlier run: measure these samples at its sites, and on its scale"/>
            <param argument="--chrom-aliases" type="data" format="tabular,tsv,csv,txt,xlsx" optional="true" label="Table whose rows each list the names of one chromosome, for names that differ by more than 'chr'"/>
        </section>
        <section name="single_cells" title="Single cells">
            <param argument="--cell-type" type="text" value="cell_type" label="Column of the cell table that labels each cell's type or cluster">
                <expand macro="any_text"/>
            </param>
            <param argument="--donor" type="text" value="" label="Column that names each cell's donor" help="If empty: donor, patient, individual or subject, or else the sample.">
                <expand macro="any_text"/>
            </param>
            <param argument="--min-cells" type="integer" value="10" min="1" label="Fewest cells of one donor and label that are summed and tested"/>
            <param argument="--cells" type="data" format="tabular,tsv,csv,txt,xlsx,h5ad" optional="true" label="Table of single cells, or an .h5ad: barcode, sample and cell type" help="It implies 3'-end reads."/>
        </section>
        <section name="cohort" title="Phenotypes for mapping QTLs">
            <param argument="--phenotypes" type="boolean" truevalue="--phenotypes" falsevalue="" checked="false" label="Also write usage as phenotypes for mapping QTLs, in qtl/"/>
            <param argument="--covariates" type="text" value="" label="Columns of the sheet to add to the phenotypes' covariates, such as sex, age or genotype components">
                <expand macro="any_text"/>
            </param>
            <param argument="--genotype-id" type="text" value="" label="Column of the sheet that names each sample as the genotypes do" help="If empty: the sample's own name.">
                <expand macro="any_text"/>
            </param>
            <param argument="--genotype-chroms" type="select" label="How the genotypes name chromosomes, which the phenotypes must match">
                <option value="as_annotated" selected="true">As annotated</option>
                <option value="with_chr">With chr</option>
                <option value="without_chr">Without chr</option>
            </param>
            <param argument="--phenotype-factors" type="integer" min="0" optional="true" label="Hidden factors among the covariates" help="If empty: as many as stand out from shuffled data."/>
            <param argument="--min-site-probability" type="float" value="0.5" min="0" max="1" label="Leave out of the phenotypes a site that is less likely than this"/>
            <param argument="--max-missing" type="float" value="0.5" min="0" max="1" label="Leave out of the phenotypes a site with no usage in more than this share of samples"/>
        </section>
        <section name="sets" title="Gene-set enrichment">
            <param argument="--gene-sets" type="data" format="tabular,tsv,csv,txt,xlsx" multiple="true" optional="true" label="GMT file of gene sets to test the called genes against"/>
            <param argument="--enrichment-test" type="select" label="Enrichment test" help="corrected allows for deep and long 3'UTRs being easier to call. hypergeometric takes all genes as equal.">
                <option value="corrected" selected="true">Corrected</option>
                <option value="hypergeometric">Hypergeometric</option>
            </param>
            <param argument="--min-set-size" type="integer" value="1" min="1" label="Skip gene sets with fewer tested genes than this"/>
            <param argument="--max-set-size" type="integer" min="1" optional="true" label="Skip gene sets with more tested genes than this"/>
        </section>
        <section name="lost" title="What the switches lose or gain">
            <param argument="--mirnas" type="data" format="fasta,fasta.gz,tabular,txt" optional="true" label="Mature microRNAs as FASTA, or TargetScan's miR_Family_Info table, to find seed matches" help="Needs --fasta."/>
            <param argument="--mirna-species" type="text" value="" label="Species to take from --mirnas, if it holds several: a miRBase prefix such as hsa, or a taxon like 9606">
                <expand macro="any_text"/>
            </param>
            <param argument="--motifs" type="data" format="fasta,tabular,tsv,csv,txt" optional="true" label="Motifs in IUPAC letters, as FASTA or as rows of name and motif, to find in the segments" help="Needs --fasta."/>
            <param argument="--features" type="data" format="bed" multiple="true" optional="true" label="BED file of features, such as binding sites, to find in the segments"/>
        </section>
        <section name="calling" title="Which changes to call">
            <param argument="--min-odds-ratio" type="float" value="1.0" min="1" label="Call only changes in odds shown to be above this fold"/>
            <param argument="--min-delta-usage" type="float" value="0.0" min="0" max="1" label="Call only changes in usage at least this large"/>
            <param argument="--direction" type="select" label="Which way a call may point">
                <option value="both" selected="true">Both</option>
                <option value="shortening">Shortening</option>
                <option value="lengthening">Lengthening</option>
            </param>
        </section>
        <section name="testing" title="What to test">
            <param argument="--events" type="select" multiple="true" optional="false" label="Kinds of switch to test" help="Each has its own false discovery rate.">
                <option value="tandem" selected="true">Tandem: two poly(A) sites in one last exon</option>
                <option value="last_exon" selected="true">Alternative last exons</option>
                <option value="intronic" selected="true">A poly(A) site in an intron</option>
            </param>
            <param argument="--min-reads" type="integer" value="20" min="1" label="Fewest fragments that a region needs on each side of a contrast"/>
            <param argument="--max-extension" type="integer" value="5000" min="0" max="20000" label="How far to follow coverage past a gene's annotated end, in nt"/>
            <param argument="--method" type="select" label="Method" help="calibrated allows for variation between replicates and for artefacts. published is each paper's own test.">
                <option value="calibrated" selected="true">Calibrated</option>
                <option value="published">Published</option>
            </param>
            <param argument="--hidden-factors" type="integer" value="5" min="0" max="50" label="Most hidden batches to learn from the data and allow for" help="0 allows for none."/>
            <param argument="--skip-assembly-check" type="boolean" truevalue="--skip-assembly-check" falsevalue="" checked="false" label="Go on even if the samples and the annotation seem not to match"/>
            <param argument="--force-assay" type="boolean" truevalue="--force-assay" falsevalue="" checked="false" label="Take the reads for what --assay says, even if they look like something else"/>
            <param argument="--force-strandedness" type="boolean" truevalue="--force-strandedness" falsevalue="" checked="false" label="Follow the sheet's strandedness, even if the reads contradict it"/>
            <param argument="--ignore-library-types" type="boolean" truevalue="--ignore-library-types" falsevalue="" checked="false" label="Do not adjust for a mix of library types or reading options, or stop"/>
        </section>
        <section name="reading" title="Which reads count">
            <param argument="--drop-duplicates" type="boolean" truevalue="--drop-duplicates" falsevalue="" checked="false" label="Leave out reads that are marked as duplicates"/>
            <param argument="--keep-multimapped" type="boolean" truevalue="--keep-multimapped" falsevalue="" checked="false" label="Count a read that maps to several places, at its primary alignment"/>
            <param argument="--ignore-umis" type="boolean" truevalue="--ignore-umis" falsevalue="" checked="false" label="Count every read of 3'-end data, even where reads share a UMI"/>
        </section>
        <section name="site_options" title="Finding poly(A) sites (3'-end reads)">
            <param argument="--min-site-reads" type="integer" value="5" min="1" label="Fewest reads that a poly(A) site needs, over all samples"/>
            <param argument="--min-site-share" type="float" value="0.01" min="0" max="1" label="Smallest share of its gene's reads that a poly(A) site needs, over all samples"/>
            <param argument="--keep-novel-sites" type="boolean" truevalue="--keep-novel-sites" falsevalue="" checked="false" label="With --polya-sites, also keep the sites that it does not list"/>
            <param argument="--cluster-radius" type="integer" value="20" min="0" max="500" label="Read ends this close to a poly(A) site count as that site, in nt"/>
            <param argument="--max-downstream" type="integer" value="5000" min="0" max="20000" label="How far past a gene's annotated end a poly(A) site may lie, in nt"/>
        </section>
        <section name="gathering" title="Transcript counts">
            <param argument="--transcript-counts" type="select" label="What transcript counts are of: fragments (short reads, so length is allowed for) or molecules (long reads)">
                <option value="auto" selected="true">Find it from the data</option>
                <option value="fragments">Fragments</option>
                <option value="molecules">Molecules</option>
            </param>
        </section>
        <section name="mbeta_options" title="The mBeta test of expression (counts and 3'-end reads)">
            <param argument="--mbeta-level" type="select" label="Test each row of the count table, or the sum of each gene's rows">
                <option value="site" selected="true">Site</option>
                <option value="gene">Gene</option>
            </param>
            <param argument="--mbeta-test" type="select" label="Mbeta test" help="mbeta is the test that --method selects. baggerly is the plain beta t-test, and bootstrap takes the p-value of t* from resampled libraries. Those two are for comparison, and may not hold the FDR.">
                <option value="mbeta" selected="true">mBeta</option>
                <option value="baggerly">Baggerly</option>
                <option value="bootstrap">Bootstrap</option>
            </param>
            <param argument="--normalisation" type="select" label="How mBeta evens out library sizes" help="robust follows the features that do not change, total uses column sums, and none leaves the counts as they are, with column sums as the library sizes.">
                <option value="robust" selected="true">Robust</option>
                <option value="total">Total</option>
                <option value="none">None</option>
            </param>
            <param argument="--min-mean-count" type="float" value="5.0" min="0" label="Lowest mean normalised count at which mBeta tests a feature"/>
            <param argument="--null-simulations" type="integer" min="1" max="1000" optional="true" label="Null tables that mBeta simulates or resamples, up to 10 million features in all" help="If empty: enough for 100,000 null features."/>
            <param argument="--seed" type="integer" value="1" min="0" label="Seed of the random numbers" help="The same seed gives the same result."/>
        </section>
        <section name="report_options" title="Report">
            <param argument="--report-genes" type="integer" value="8" min="0" max="100" label="Top genes to draw in the report, shared among the contrasts"/>
        </section>
    </xml>
    <xml name="coverage_form">
        <section name="references" title="Genome and other references">
            <param argument="--fasta" type="data" format="fasta,fasta.gz" optional="true" label="Genome FASTA" help="Needed for CRAM. Otherwise optional: it adds GC, poly(A) signals and priming checks."/>
            <param argument="--chrom-aliases" type="data" format="tabular,tsv,csv,txt,xlsx" optional="true" label="Table whose rows each list the names of one chromosome, for names that differ by more than 'chr'"/>
        </section>
        <section name="reading" title="Which reads count">
            <param argument="--drop-duplicates" type="boolean" truevalue="--drop-duplicates" falsevalue="" checked="false" label="Leave out reads that are marked as duplicates"/>
            <param argument="--keep-multimapped" type="boolean" truevalue="--keep-multimapped" falsevalue="" checked="false" label="Count a read that maps to several places, at its primary alignment"/>
            <param argument="--ignore-umis" type="boolean" truevalue="--ignore-umis" falsevalue="" checked="false" label="Count every read of 3'-end data, even where reads share a UMI"/>
        </section>
    </xml>
    <xml name="plan_form">
        <section name="references" title="Genome and other references">
            <param argument="--skip-assembly-check" type="boolean" truevalue="--skip-assembly-check" falsevalue="" checked="false" label="Go on even if the samples and the annotation seem not to match"/>
            <param argument="--force-assay" type="boolean" truevalue="--force-assay" falsevalue="" checked="false" label="Take the reads for what --assay says, even if they look like something else"/>
            <param argument="--force-strandedness" type="boolean" truevalue="--force-strandedness" falsevalue="" checked="false" label="Follow the sheet's strandedness, even if the reads contradict it"/>
            <param argument="--ignore-library-types" type="boolean" truevalue="--ignore-library-types" falsevalue="" checked="false" label="Do not adjust for a mix of library types or reading options, or stop"/>
            <param argument="--chrom-aliases" type="data" format="tabular,tsv,csv,txt,xlsx" optional="true" label="Table whose rows each list the names of one chromosome, for names that differ by more than 'chr'"/>
        </section>
        <section name="site_options" title="Finding poly(A) sites (3'-end reads)">
            <param argument="--cluster-radius" type="integer" value="20" min="0" max="500" label="Read ends this close to a poly(A) site count as that site, in nt"/>
            <param argument="--max-downstream" type="integer" value="5000" min="0" max="20000" label="How far past a gene's annotated end a poly(A) site may lie, in nt"/>
        </section>
        <section name="gathering" title="Transcript counts">
            <param argument="--transcript-counts" type="select" label="What transcript counts are of: fragments (short reads, so length is allowed for) or molecules (long reads)">
                <option value="auto" selected="true">Find it from the data</option>
                <option value="fragments">Fragments</option>
                <option value="molecules">Molecules</option>
            </param>
        </section>
    </xml>
    <xml name="cells_form">
        <param argument="--method" type="select" label="Method" help="calibrated allows for variation between replicates and for artefacts. published is each paper's own test.">
            <option value="calibrated" selected="true">Calibrated</option>
            <option value="published">Published</option>
        </param>
        <section name="single_cells" title="Single cells" expanded="true">
            <param argument="--cell-type" type="text" value="cell_type" label="Column of the cell table that labels each cell's type or cluster">
                <expand macro="any_text"/>
            </param>
            <param argument="--donor" type="text" value="" label="Column that names each cell's donor" help="If empty: donor, patient, individual or subject, or else the sample.">
                <expand macro="any_text"/>
            </param>
            <param argument="--min-cells" type="integer" value="10" min="1" label="Fewest cells of one donor and label that are summed and tested"/>
            <param argument="--cells" type="data" format="tabular,tsv,csv,txt,xlsx,h5ad" optional="true" label="Table of single cells, or an .h5ad: barcode, sample and cell type" help="It implies 3'-end reads."/>
        </section>
        <section name="references" title="Genome and other references">
            <param argument="--skip-assembly-check" type="boolean" truevalue="--skip-assembly-check" falsevalue="" checked="false" label="Go on even if the samples and the annotation seem not to match"/>
            <param argument="--force-assay" type="boolean" truevalue="--force-assay" falsevalue="" checked="false" label="Take the reads for what --assay says, even if they look like something else"/>
            <param argument="--force-strandedness" type="boolean" truevalue="--force-strandedness" falsevalue="" checked="false" label="Follow the sheet's strandedness, even if the reads contradict it"/>
            <param argument="--ignore-library-types" type="boolean" truevalue="--ignore-library-types" falsevalue="" checked="false" label="Do not adjust for a mix of library types or reading options, or stop"/>
            <param argument="--chrom-aliases" type="data" format="tabular,tsv,csv,txt,xlsx" optional="true" label="Table whose rows each list the names of one chromosome, for names that differ by more than 'chr'"/>
            <param argument="--fasta" type="data" format="fasta,fasta.gz" optional="true" label="Genome FASTA" help="Needed for CRAM. Otherwise optional: it adds GC, poly(A) signals and priming checks."/>
            <param argument="--polya-sites" type="data" format="bed,tabular,gtf,txt" optional="true" label="Known poly(A) sites: BED, PolyASite, PolyA_DB or GENCODE polyA"/>
            <param argument="--sites-from" type="data" format="zip" optional="true" label="Results of an earlier run: measure these samples at its sites, and on its scale"/>
        </section>
        <section name="site_options" title="Finding poly(A) sites (3'-end reads)">
            <param argument="--min-site-reads" type="integer" value="5" min="1" label="Fewest reads that a poly(A) site needs, over all samples"/>
            <param argument="--min-site-share" type="float" value="0.01" min="0" max="1" label="Smallest share of its gene's reads that a poly(A) site needs, over all samples"/>
            <param argument="--keep-novel-sites" type="boolean" truevalue="--keep-novel-sites" falsevalue="" checked="false" label="With --polya-sites, also keep the sites that it does not list"/>
            <param argument="--cluster-radius" type="integer" value="20" min="0" max="500" label="Read ends this close to a poly(A) site count as that site, in nt"/>
            <param argument="--max-downstream" type="integer" value="5000" min="0" max="20000" label="How far past a gene's annotated end a poly(A) site may lie, in nt"/>
        </section>
    </xml>
    <xml name="sites_form">
        <param argument="--method" type="select" label="Method" help="calibrated allows for variation between replicates and for artefacts. published is each paper's own test.">
            <option value="calibrated" selected="true">Calibrated</option>
            <option value="published">Published</option>
        </param>
        <section name="references" title="Genome and other references" expanded="true">
            <param argument="--fasta" type="data" format="fasta,fasta.gz" optional="true" label="Genome FASTA" help="Needed for CRAM. Otherwise optional: it adds GC, poly(A) signals and priming checks."/>
            <param argument="--polya-sites" type="data" format="bed,tabular,gtf,txt" optional="true" label="Known poly(A) sites: BED, PolyASite, PolyA_DB or GENCODE polyA"/>
            <param argument="--sites-from" type="data" format="zip" optional="true" label="Results of an earlier run: measure these samples at its sites, and on its scale"/>
            <param argument="--chrom-aliases" type="data" format="tabular,tsv,csv,txt,xlsx" optional="true" label="Table whose rows each list the names of one chromosome, for names that differ by more than 'chr'"/>
        </section>
        <section name="site_options" title="Finding poly(A) sites (3'-end reads)">
            <param argument="--min-site-reads" type="integer" value="5" min="1" label="Fewest reads that a poly(A) site needs, over all samples"/>
            <param argument="--min-site-share" type="float" value="0.01" min="0" max="1" label="Smallest share of its gene's reads that a poly(A) site needs, over all samples"/>
            <param argument="--keep-novel-sites" type="boolean" truevalue="--keep-novel-sites" falsevalue="" checked="false" label="With --polya-sites, also keep the sites that it does not list"/>
            <param argument="--cluster-radius" type="integer" value="20" min="0" max="500" label="Read ends this close to a poly(A) site count as that site, in nt"/>
            <param argument="--max-downstream" type="integer" value="5000" min="0" max="20000" label="How far past a gene's annotated end a poly(A) site may lie, in nt"/>
        </section>
    </xml>
    <xml name="mbeta_form">
        <param argument="--method" type="select" label="Method" help="calibrated allows for variation between replicates and for artefacts. published is each paper's own test.">
            <option value="calibrated" selected="true">Calibrated</option>
            <option value="published">Published</option>
        </param>
        <param argument="--alpha" type="float" value="0.05" min="1e-12" max="1" label="False discovery rate at which calls are made"/>
        <section name="testing" title="What to test">
            <param argument="--hidden-factors" type="integer" value="5" min="0" max="50" label="Most hidden batches to learn from the data and allow for" help="0 allows for none."/>
        </section>
        <section name="mbeta_options" title="The mBeta test of expression (counts and 3'-end reads)">
            <param argument="--mbeta-level" type="select" label="Test each row of the count table, or the sum of each gene's rows">
                <option value="site" selected="true">Site</option>
                <option value="gene">Gene</option>
            </param>
            <param argument="--mbeta-test" type="select" label="Mbeta test" help="mbeta is the test that --method selects. baggerly is the plain beta t-test, and bootstrap takes the p-value of t* from resampled libraries. Those two are for comparison, and may not hold the FDR.">
                <option value="mbeta" selected="true">mBeta</option>
                <option value="baggerly">Baggerly</option>
                <option value="bootstrap">Bootstrap</option>
            </param>
            <param argument="--normalisation" type="select" label="How mBeta evens out library sizes" help="robust follows the features that do not change, total uses column sums, and none leaves the counts as they are, with column sums as the library sizes.">
                <option value="robust" selected="true">Robust</option>
                <option value="total">Total</option>
                <option value="none">None</option>
            </param>
            <param argument="--min-mean-count" type="float" value="5.0" min="0" label="Lowest mean normalised count at which mBeta tests a feature"/>
            <param argument="--null-simulations" type="integer" min="1" max="1000" optional="true" label="Null tables that mBeta simulates or resamples, up to 10 million features in all" help="If empty: enough for 100,000 null features."/>
            <param argument="--seed" type="integer" value="1" min="0" label="Seed of the random numbers" help="The same seed gives the same result."/>
        </section>
    </xml>
    <xml name="changepoint_form">
        <param argument="--method" type="select" label="Method" help="calibrated allows for variation between replicates and for artefacts. published is each paper's own test.">
            <option value="calibrated" selected="true">Calibrated</option>
            <option value="published">Published</option>
        </param>
        <section name="testing" title="What to test" expanded="true">
            <param argument="--events" type="select" multiple="true" optional="false" label="Kinds of switch to test" help="Each has its own false discovery rate.">
                <option value="tandem" selected="true">Tandem: two poly(A) sites in one last exon</option>
                <option value="last_exon" selected="true">Alternative last exons</option>
                <option value="intronic" selected="true">A poly(A) site in an intron</option>
            </param>
            <param argument="--min-reads" type="integer" value="20" min="1" label="Fewest fragments that a region needs on each side of a contrast"/>
            <param argument="--max-extension" type="integer" value="5000" min="0" max="20000" label="How far to follow coverage past a gene's annotated end, in nt"/>
            <param argument="--hidden-factors" type="integer" value="5" min="0" max="50" label="Most hidden batches to learn from the data and allow for" help="0 allows for none."/>
        </section>
        <section name="references" title="Genome and other references">
            <param argument="--fasta" type="data" format="fasta,fasta.gz" optional="true" label="Genome FASTA" help="Needed for CRAM. Otherwise optional: it adds GC, poly(A) signals and priming checks."/>
            <param argument="--polya-sites" type="data" format="bed,tabular,gtf,txt" optional="true" label="Known poly(A) sites: BED, PolyASite, PolyA_DB or GENCODE polyA"/>
            <param argument="--sites-from" type="data" format="zip" optional="true" label="Results of an earlier run: measure these samples at its sites, and on its scale"/>
            <param argument="--chrom-aliases" type="data" format="tabular,tsv,csv,txt,xlsx" optional="true" label="Table whose rows each list the names of one chromosome, for names that differ by more than 'chr'"/>
        </section>
    </xml>
    <xml name="mdfdr_form">
        <param argument="--alpha" type="float" value="0.05" min="1e-12" max="1" label="False discovery rate at which calls are made"/>
        <section name="calling" title="Which changes to call" expanded="true">
            <param argument="--min-odds-ratio" type="float" value="1.0" min="1" label="Call only changes in odds shown to be above this fold"/>
            <param argument="--min-delta-usage" type="float" value="0.0" min="0" max="1" label="Call only changes in usage at least this large"/>
            <param argument="--direction" type="select" label="Which way a call may point">
                <option value="both" selected="true">Both</option>
                <option value="shortening">Shortening</option>
                <option value="lengthening">Lengthening</option>
            </param>
        </section>
    </xml>
    <xml name="enrich_form">
        <param argument="--alpha" type="float" value="0.05" min="1e-12" max="1" label="False discovery rate at which calls are made"/>
        <section name="sets" title="Gene-set enrichment" expanded="true">
            <param argument="--gene-sets" type="data" format="tabular,tsv,csv,txt,xlsx" multiple="true" optional="false" label="GMT file of gene sets to test the called genes against"/>
            <param argument="--enrichment-test" type="select" label="Enrichment test" help="corrected allows for deep and long 3'UTRs being easier to call. hypergeometric takes all genes as equal.">
                <option value="corrected" selected="true">Corrected</option>
                <option value="hypergeometric">Hypergeometric</option>
            </param>
            <param argument="--min-set-size" type="integer" value="1" min="1" label="Skip gene sets with fewer tested genes than this"/>
            <param argument="--max-set-size" type="integer" min="1" optional="true" label="Skip gene sets with more tested genes than this"/>
        </section>
    </xml>
    <xml name="phenotypes_form">
        <section name="cohort" title="Phenotypes for mapping QTLs" expanded="true">
            <param argument="--covariates" type="text" value="" label="Columns of the sheet to add to the phenotypes' covariates, such as sex, age or genotype components">
                <expand macro="any_text"/>
            </param>
            <param argument="--genotype-id" type="text" value="" label="Column of the sheet that names each sample as the genotypes do" help="If empty: the sample's own name.">
                <expand macro="any_text"/>
            </param>
            <param argument="--genotype-chroms" type="select" label="How the genotypes name chromosomes, which the phenotypes must match">
                <option value="as_annotated" selected="true">As annotated</option>
                <option value="with_chr">With chr</option>
                <option value="without_chr">Without chr</option>
            </param>
            <param argument="--phenotype-factors" type="integer" min="0" optional="true" label="Hidden factors among the covariates" help="If empty: as many as stand out from shuffled data."/>
            <param argument="--min-site-probability" type="float" value="0.5" min="0" max="1" label="Leave out of the phenotypes a site that is less likely than this"/>
            <param argument="--max-missing" type="float" value="0.5" min="0" max="1" label="Leave out of the phenotypes a site with no usage in more than this share of samples"/>
            <param argument="--numeric" type="text" value="" label="Columns that are measurements, each to be fitted as a slope">
                <expand macro="any_text"/>
            </param>
            <param argument="--factors" type="text" value="" label="Columns that are labels, although they look like numbers">
                <expand macro="any_text"/>
            </param>
        </section>
    </xml>
    <xml name="report_form">
        <section name="report_options" title="Report" expanded="true">
            <param argument="--report-genes" type="integer" value="8" min="0" max="100" label="Top genes to draw in the report, shared among the contrasts"/>
        </section>
        <section name="references" title="Genome and other references">
            <param argument="--fasta" type="data" format="fasta,fasta.gz" optional="true" label="Genome FASTA" help="Needed for CRAM. Otherwise optional: it adds GC, poly(A) signals and priming checks."/>
            <param argument="--polya-sites" type="data" format="bed,tabular,gtf,txt" optional="true" label="Known poly(A) sites: BED, PolyASite, PolyA_DB or GENCODE polyA"/>
            <param argument="--chrom-aliases" type="data" format="tabular,tsv,csv,txt,xlsx" optional="true" label="Table whose rows each list the names of one chromosome, for names that differ by more than 'chr'"/>
        </section>
    </xml>
    <token name="@RUN_OPTIONS@">
#set $given = [
    ('--phenotypes', 'switch', $cohort.phenotypes),
    ('--transcript-counts', 'choice', $gathering.transcript_counts),
    ('--cell-type', 'value', $single_cells.cell_type),
    ('--donor', 'value', $single_cells.donor),
    ('--min-cells', 'value', $single_cells.min_cells),
    ('--cells', 'files', [$single_cells.cells]),
    ('--min-odds-ratio', 'value', $calling.min_odds_ratio),
    ('--min-delta-usage', 'value', $calling.min_delta_usage),
    ('--direction', 'choice', $calling.direction),
    ('--events', 'choice', $testing.events),
    ('--min-reads', 'value', $testing.min_reads),
    ('--max-extension', 'value', $testing.max_extension),
    ('--mbeta-level', 'choice', $mbeta_options.mbeta_level),
    ('--mbeta-test', 'choice', $mbeta_options.mbeta_test),
    ('--normalisation', 'choice', $mbeta_options.normalisation),
    ('--min-mean-count', 'value', $mbeta_options.min_mean_count),
    ('--null-simulations', 'value', $mbeta_options.null_simulations),
    ('--gene-sets', 'files', $sets.gene_sets),
    ('--enrichment-test', 'choice', $sets.enrichment_test),
    ('--min-set-size', 'value', $sets.min_set_size),
    ('--max-set-size', 'value', $sets.max_set_size),
    ('--mirnas', 'files', [$lost.mirnas]),
    ('--mirna-species', 'value', $lost.mirna_species),
    ('--motifs', 'files', [$lost.motifs]),
    ('--features', 'files', $lost.features),
    ('--covariates', 'value', $cohort.covariates),
    ('--genotype-id', 'value', $cohort.genotype_id),
    ('--genotype-chroms', 'choice', $cohort.genotype_chroms),
    ('--phenotype-factors', 'value', $cohort.phenotype_factors),
    ('--min-site-probability', 'value', $cohort.min_site_probability),
    ('--max-missing', 'value', $cohort.max_missing),
    ('--min-site-reads', 'value', $site_options.min_site_reads),
    ('--min-site-share', 'value', $site_options.min_site_share),
    ('--keep-novel-sites', 'switch', $site_options.keep_novel_sites),
    ('--cluster-radius', 'value', $site_options.cluster_radius),
    ('--max-downstream', 'value', $site_options.max_downstream),
    ('--method', 'choice', $testing.method),
    ('--hidden-factors', 'value', $testing.hidden_factors),
    ('--alpha', 'value', $alpha),
    ('--seed', 'value', $mbeta_options.seed),
    ('--drop-duplicates', 'switch', $reading.drop_duplicates),
    ('--keep-multimapped', 'switch', $reading.keep_multimapped),
    ('--ignore-umis', 'switch', $reading.ignore_umis),
    ('--fasta', 'files', [$references.fasta]),
    ('--polya-sites', 'files', [$references.polya_sites]),
    ('--sites-from', 'analysis', $references.sites_from),
    ('--skip-assembly-check', 'switch', $testing.skip_assembly_check),
    ('--force-assay', 'switch', $testing.force_assay),
    ('--force-strandedness', 'switch', $testing.force_strandedness),
    ('--ignore-library-types', 'switch', $testing.ignore_library_types),
    ('--chrom-aliases', 'files', [$references.chrom_aliases]),
    ('--report-genes', 'value', $report_options.report_genes),
]
@SET_OPTIONS@
    </token>
    <token name="@COVERAGE_OPTIONS@">
#set $given = [
    ('--drop-duplicates', 'switch', $reading.drop_duplicates),
    ('--keep-multimapped', 'switch', $reading.keep_multimapped),
    ('--ignore-umis', 'switch', $reading.ignore_umis),
    ('--fasta', 'files', [$references.fasta]),
    ('--chrom-aliases', 'files', [$references.chrom_aliases]),
]
@SET_OPTIONS@
    </token>
    <token name="@LIBRARIES_OPTIONS@">
#set $given = [
    ('--skip-assembly-check', 'switch', $references.skip_assembly_check),
    ('--force-assay', 'switch', $references.force_assay),
    ('--force-strandedness', 'switch', $references.force_strandedness),
    ('--ignore-library-types', 'switch', $references.ignore_library_types),
    ('--chrom-aliases', 'files', [$references.chrom_aliases]),
]
@SET_OPTIONS@
    </token>
    <token name="@GATHER_OPTIONS@">
#set $given = [
    ('--transcript-counts', 'choice', $gathering.transcript_counts),
    ('--cluster-radius', 'value', $site_options.cluster_radius),
    ('--max-downstream', 'value', $site_options.max_downstream),
    ('--chrom-aliases', 'files', [$references.chrom_aliases]),
]
@SET_OPTIONS@
    </token>
    <token name="@CELLS_OPTIONS@">
#set $given = [
    ('--cell-type', 'value', $single_cells.cell_type),
    ('--donor', 'value', $single_cells.donor),
    ('--min-cells', 'value', $single_cells.min_cells),
    ('--cells', 'files', [$single_cells.cells]),
    ('--min-site-reads', 'value', $site_options.min_site_reads),
    ('--min-site-share', 'value', $site_options.min_site_share),
    ('--keep-novel-sites', 'switch', $site_options.keep_novel_sites),
    ('--cluster-radius', 'value', $site_options.cluster_radius),
    ('--max-downstream', 'value', $site_options.max_downstream),
    ('--method', 'choice', $method),
    ('--fasta', 'files', [$references.fasta]),
    ('--polya-sites', 'files', [$references.polya_sites]),
    ('--sites-from', 'analysis', $references.sites_from),
    ('--skip-assembly-check', 'switch', $references.skip_assembly_check),
    ('--force-assay', 'switch', $references.force_assay),
    ('--force-strandedness', 'switch', $references.force_strandedness),
    ('--ignore-library-types', 'switch', $references.ignore_library_types),
    ('--chrom-aliases', 'files', [$references.chrom_aliases]),
]
@SET_OPTIONS@
    </token>
    <token name="@SITES_OPTIONS@">
#set $given = [
    ('--min-site-reads', 'value', $site_options.min_site_reads),
    ('--min-site-share', 'value', $site_options.min_site_share),
    ('--keep-novel-sites', 'switch', $site_options.keep_novel_sites),
    ('--cluster-radius', 'value', $site_options.cluster_radius),
    ('--max-downstream', 'value', $site_options.max_downstream),
    ('--method', 'choice', $method),
    ('--fasta', 'files', [$references.fasta]),
    ('--polya-sites', 'files', [$references.polya_sites]),
    ('--sites-from', 'analysis', $references.sites_from),
    ('--chrom-aliases', 'files', [$references.chrom_aliases]),
]
@SET_OPTIONS@
    </token>
    <token name="@MBETA_OPTIONS@">
#set $given = [
    ('--mbeta-level', 'choice', $mbeta_options.mbeta_level),
    ('--mbeta-test', 'choice', $mbeta_options.mbeta_test),
    ('--normalisation', 'choice', $mbeta_options.normalisation),
    ('--min-mean-count', 'value', $mbeta_options.min_mean_count),
    ('--null-simulations', 'value', $mbeta_options.null_simulations),
    ('--method', 'choice', $method),
    ('--hidden-factors', 'value', $testing.hidden_factors),
    ('--alpha', 'value', $alpha),
    ('--seed', 'value', $mbeta_options.seed),
]
@SET_OPTIONS@
    </token>
    <token name="@CHANGEPOINT_OPTIONS@">
#set $given = [
    ('--events', 'choice', $testing.events),
    ('--min-reads', 'value', $testing.min_reads),
    ('--max-extension', 'value', $testing.max_extension),
    ('--method', 'choice', $method),
    ('--hidden-factors', 'value', $testing.hidden_factors),
    ('--fasta', 'files', [$references.fasta]),
    ('--polya-sites', 'files', [$references.polya_sites]),
    ('--sites-from', 'analysis', $references.sites_from),
    ('--chrom-aliases', 'files', [$references.chrom_aliases]),
]
@SET_OPTIONS@
    </token>
    <token name="@MDFDR_OPTIONS@">
#set $given = [
    ('--min-odds-ratio', 'value', $calling.min_odds_ratio),
    ('--min-delta-usage', 'value', $calling.min_delta_usage),
    ('--direction', 'choice', $calling.direction),
    ('--alpha', 'value', $alpha),
]
@SET_OPTIONS@
    </token>
    <token name="@ENRICH_OPTIONS@">
#set $given = [
    ('--gene-sets', 'files', $sets.gene_sets),
    ('--enrichment-test', 'choice', $sets.enrichment_test),
    ('--min-set-size', 'value', $sets.min_set_size),
    ('--max-set-size', 'value', $sets.max_set_size),
    ('--alpha', 'value', $alpha),
]
@SET_OPTIONS@
    </token>
    <token name="@PHENOTYPES_OPTIONS@">
#set $given = [
    ('--covariates', 'value', $cohort.covariates),
    ('--genotype-id', 'value', $cohort.genotype_id),
    ('--genotype-chroms', 'choice', $cohort.genotype_chroms),
    ('--phenotype-factors', 'value', $cohort.phenotype_factors),
    ('--min-site-probability', 'value', $cohort.min_site_probability),
    ('--max-missing', 'value', $cohort.max_missing),
    ('--numeric', 'value', $cohort.numeric),
    ('--factors', 'value', $cohort.factors),
]
@SET_OPTIONS@
    </token>
    <token name="@EXPORT_OPTIONS@">
#set $given = [
    ('--fasta', 'files', [$references.fasta]),
    ('--polya-sites', 'files', [$references.polya_sites]),
    ('--chrom-aliases', 'files', [$references.chrom_aliases]),
]
@SET_OPTIONS@
    </token>
    <token name="@REPORT_OPTIONS@">
#set $given = [
    ('--report-genes', 'value', $report_options.report_genes),
]
@SET_OPTIONS@
    </token>
</macros>
