<!-- Each group of options: its part of the form, and its part of the command. tests/galaxy holds both to the commands. -->
<macros>
    <xml name="annotation" token_optional="false" token_help="">
        <param argument="--annotation" type="data" format="gtf,gtf.gz,gff3,gff3.gz,gff,bed" optional="@OPTIONAL@" label="Gene annotation" help="GTF, GFF3, BED12 or a BED6 of 3'UTRs, for the assembly that the reads were aligned to. @HELP@"/>
    </xml>
    <xml name="method">
        <param argument="--method" type="select" label="Statistical method" help="The published tests are for reproducing the papers, and can make many false calls.">
            <option value="calibrated" selected="true">Calibrated: allows for variation between replicates and for artefacts</option>
            <option value="published">Published: each paper's own test</option>
        </param>
    </xml>
    <xml name="alpha">
        <param argument="--alpha" type="float" value="0.05" min="1e-12" max="1" label="False discovery rate"/>
    </xml>

    <xml name="references" token_expanded="false">
        <section name="references" title="Genome and other references" expanded="@EXPANDED@">
            <yield/>
            <param argument="--chrom-aliases" type="data" format="tabular,tsv,csv,txt" optional="true" label="Other names of the chromosomes" help="A row a chromosome. Needed only where the files' names differ by more than 'chr'."/>
        </section>
    </xml>
    <xml name="fasta">
        <param argument="--fasta" type="data" format="fasta,fasta.gz" optional="true" label="Genome sequence" help="Needed for CRAM, and to remove internal priming from 3'-end reads. For RNA-seq it adds GC content and poly(A) signals."/>
    </xml>
    <xml name="genome_references" token_expanded="false">
        <expand macro="references" expanded="@EXPANDED@">
            <expand macro="fasta"/>
            <param argument="--polya-sites" type="data" format="bed,tabular,gtf,txt" optional="true" label="Known poly(A) sites" help="BED, PolyASite, PolyA_DB or GENCODE polyA."/>
        </expand>
    </xml>
    <token name="@ALIASES@"><![CDATA[
#if $references.chrom_aliases
    --chrom-aliases '$references.chrom_aliases'
#end if
    ]]></token>
    <token name="@FASTA@"><![CDATA[
#if $references.fasta
    --fasta '$references.fasta'
#end if
    ]]></token>
    <token name="@ATLAS@"><![CDATA[
#if $references.polya_sites
    --polya-sites '$references.polya_sites'
#end if
    ]]></token>

    <xml name="reading">
        <section name="reading" title="Which reads count">
            <param argument="--drop-duplicates" type="boolean" truevalue="--drop-duplicates" falsevalue="" checked="false" label="Leave out reads that are marked as duplicates"/>
            <param argument="--keep-multimapped" type="boolean" truevalue="--keep-multimapped" falsevalue="" checked="false" label="Count reads that map to several places" help="Each counts once, at its primary alignment."/>
            <param argument="--ignore-umis" type="boolean" truevalue="--ignore-umis" falsevalue="" checked="false" label="Count every 3'-end read, even where reads share a UMI"/>
        </section>
    </xml>
    <token name="@READING@">$reading.drop_duplicates $reading.keep_multimapped $reading.ignore_umis</token>
    <xml name="assembly_check">
        <param argument="--skip-assembly-check" type="boolean" truevalue="--skip-assembly-check" falsevalue="" checked="false" label="Go on even if the samples and the annotation seem not to match"/>
    </xml>

    <xml name="testing" token_expanded="false">
        <section name="testing" title="What to test" expanded="@EXPANDED@">
            <param argument="--events" type="select" multiple="true" optional="false" label="Kinds of switch">
                <option value="tandem" selected="true">Tandem: two poly(A) sites in one last exon</option>
                <option value="last_exon">Alternative last exons</option>
                <option value="intronic">A poly(A) site in an intron</option>
            </param>
            <param argument="--min-reads" type="integer" value="20" min="1" label="Fewest fragments that a region needs in each condition"/>
            <param argument="--max-extension" type="integer" value="5000" min="0" max="20000" label="How far to follow reads past a gene's annotated end, in nt"/>
            <yield/>
        </section>
    </xml>
    <token name="@TESTING@">--events $testing.events --min-reads $testing.min_reads --max-extension $testing.max_extension</token>

    <xml name="calling" token_expanded="false">
        <section name="calling" title="Which changes to call" expanded="@EXPANDED@">
            <param argument="--min-odds-ratio" type="float" min="1" optional="true" label="Fold change in odds that a switch must be shown to exceed" help="If empty: 1.05, or 1 with the published method."/>
            <param argument="--min-delta-usage" type="float" value="0" min="0" max="1" label="Smallest change in usage" help="0.1 is a tenth of the gene's transcripts."/>
            <param argument="--direction" type="select" label="Direction">
                <option value="both" selected="true">Shortening and lengthening</option>
                <option value="shortening">Shortening only</option>
                <option value="lengthening">Lengthening only</option>
            </param>
        </section>
    </xml>
    <token name="@CALLING@"><![CDATA[
--min-delta-usage $calling.min_delta_usage --direction $calling.direction
#if str($calling.min_odds_ratio)
    --min-odds-ratio $calling.min_odds_ratio
#end if
    ]]></token>

    <xml name="site_options" token_expanded="false">
        <section name="site_options" title="Finding poly(A) sites (3'-end reads)" expanded="@EXPANDED@">
            <param argument="--cluster-radius" type="integer" value="20" min="0" max="500" label="Read ends this close to a site count as that site, in nt"/>
            <param argument="--min-site-reads" type="integer" value="5" min="1" label="Fewest reads that a site needs, over all samples"/>
            <param argument="--min-site-share" type="float" value="0.01" min="0" max="1" label="Smallest share of its gene's reads that a site needs"/>
            <param argument="--max-downstream" type="integer" value="5000" min="0" max="20000" label="How far past a gene's annotated end a site may lie, in nt"/>
            <param argument="--keep-novel-sites" type="boolean" truevalue="--keep-novel-sites" falsevalue="" checked="false" label="With known poly(A) sites, also keep those that are not listed"/>
        </section>
    </xml>
    <token name="@SITES@"><![CDATA[
--cluster-radius $site_options.cluster_radius
--min-site-reads $site_options.min_site_reads
--min-site-share $site_options.min_site_share
--max-downstream $site_options.max_downstream
$site_options.keep_novel_sites
    ]]></token>

    <xml name="mbeta_options" token_expanded="false">
        <section name="mbeta_options" title="The mBeta test of expression (counts and 3'-end reads)" expanded="@EXPANDED@">
            <param argument="--mbeta-level" type="select" label="What to test">
                <option value="site" selected="true">Each site</option>
                <option value="gene">Each gene, as the sum of its sites</option>
            </param>
            <param argument="--mbeta-test" type="select" label="Test" help="The last two are for comparison, and may not hold the false discovery rate.">
                <option value="mbeta" selected="true">mBeta</option>
                <option value="baggerly">Baggerly's beta t-test</option>
                <option value="bootstrap">mBeta with p-values from resampled libraries</option>
            </param>
            <param argument="--normalisation" type="select" label="Even out library sizes by">
                <option value="robust" selected="true">The features that do not change</option>
                <option value="total">Total counts</option>
                <option value="none">Nothing: leave the counts as they are</option>
            </param>
            <param argument="--min-mean-count" type="float" value="5" min="0" label="Lowest mean count to test"/>
            <param argument="--null-simulations" type="integer" min="1" max="1000" optional="true" label="Null tables to simulate" help="If empty: enough for 100,000 null features."/>
            <param argument="--seed" type="integer" value="1" min="0" label="Seed of the random numbers"/>
        </section>
    </xml>
    <token name="@MBETA@"><![CDATA[
--mbeta-level $mbeta_options.mbeta_level
--mbeta-test $mbeta_options.mbeta_test
--normalisation $mbeta_options.normalisation
--min-mean-count $mbeta_options.min_mean_count
--seed $mbeta_options.seed
#if str($mbeta_options.null_simulations)
    --null-simulations $mbeta_options.null_simulations
#end if
    ]]></token>

    <xml name="sets" tokens="optional,expanded">
        <section name="sets" title="Gene-set enrichment" expanded="@EXPANDED@">
            <param argument="--gene-sets" type="data" format="tabular,txt" multiple="true" optional="@OPTIONAL@" label="Gene sets" help="GMT files, as from MSigDB or Enrichr."/>
            <param argument="--enrichment-test" type="select" label="Test of enrichment">
                <option value="corrected" selected="true">Allow for deep and long 3'UTRs being easier to call</option>
                <option value="hypergeometric">Hypergeometric: take all genes as equal</option>
            </param>
            <param argument="--min-set-size" type="integer" value="1" min="1" label="Skip sets with fewer tested genes than"/>
            <param argument="--max-set-size" type="integer" min="1" optional="true" label="Skip sets with more tested genes than"/>
        </section>
    </xml>
    <!-- Results name the files that genes, gene sets and features came from, so these are linked under their datasets' names. -->
    <token name="@LINK_NAMED@"><![CDATA[
#set $linked = []
#for $number, $dataset in enumerate(filter(None, $to_link), 1)
    #silent $linked.append('%s%d/%s' % ($folder, $number, re.sub(r'^\.|[^A-Za-z0-9._-]+', '_', str($dataset.element_identifier))[:100]))
    mkdir $folder$number && ln -s '$dataset' '$linked[-1]' &&
#end for
    ]]></token>
    <token name="@LINK_SETS@"><![CDATA[
#set $folder, $to_link = 'gene_sets', $sets.gene_sets
@LINK_NAMED@
#set $gene_set_links = $linked
    ]]></token>
    <token name="@SETS@"><![CDATA[
#for $link in $gene_set_links
    --gene-sets '$link'
#end for
--enrichment-test $sets.enrichment_test --min-set-size $sets.min_set_size
#if str($sets.max_set_size)
    --max-set-size $sets.max_set_size
#end if
    ]]></token>

    <xml name="report_options" token_expanded="false">
        <section name="report_options" title="Report" expanded="@EXPANDED@">
            <param argument="--report-genes" type="integer" value="8" min="0" max="100" label="Top genes to draw"/>
        </section>
    </xml>
</macros>
