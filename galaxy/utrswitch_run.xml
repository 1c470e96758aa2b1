<tool id="utrswitch_run" name="utrswitch" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>finds genes that change their 3'UTR length between conditions</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="requirements"/>
    <command detect_errors="exit_code"><![CDATA[
@IMPORTS@
#set $links = 'reads'
@MAKE_SHEET@ &&
@DESIGN@
#set $given = [('--annotation', 'files', [$samples.annotation])]
@SET_OPTIONS@
#set $genes = $options
@RUN_OPTIONS@
utrswitch run --quiet --outdir results --pdf-report @THREADS@ $design $genes $options &&
rm -r results/.utrswitch &&
@PACK@
    ]]></command>
    <expand macro="files_json"/>
    <inputs>
        <expand macro="samples" formats="bam,unsorted.bam,sam,cram,parquet,bigwig,bedgraph,tabular,bed" collections="list,list:paired" files="Samples" help="A collection with one dataset for each sample: aligned reads, a track, transcript counts or a BED of counts. For tracks by strand, a list of pairs with the plus strand as forward.">
            <token name="genes">
                <expand macro="annotation"/>
            </token>
            <token name="optional_genes">
                <expand macro="annotation" optional="true" help="Needed for transcripts, and for sites with no gene. Otherwise it tells tandem sites from other last exons."/>
            </token>
        </expand>
        <expand macro="run_form"/>
    </inputs>
    <outputs>
        <expand macro="report_outputs"/>
        <expand macro="tables_output" name="switches" file="switches" label="switches"/>
        <expand macro="tables_output" name="mbeta" file="mbeta" label="mBeta test of expression">
            <filter>samples['layout'] == 'counts' or samples['assay'] != 'rnaseq'</filter>
        </expand>
        <expand macro="tables_output" name="enrichment" file="enrichment" label="gene-set enrichment">
            <filter>sets['gene_sets']</filter>
        </expand>
        <data name="sites" format="tabular" from_work_dir="results/sites.tsv" label="${tool.name} on ${on_string}: poly(A) sites">
            <filter>samples['layout'] != 'counts' and samples['assay'] == '3prime'</filter>
        </data>
        <expand macro="cells_output">
            <filter>single_cells['cells'] or (samples['layout'] == 'counts' and samples['counts'].ext == 'h5ad')</filter>
        </expand>
        <expand macro="phenotype_outputs">
            <filter>cohort['phenotypes']</filter>
        </expand>
        <collection name="by_sample" type="list" label="${tool.name} on ${on_string}: usage and counts in each sample">
            <discover_datasets directory="results" pattern="(?P&lt;designation&gt;usage|sites|normalised_counts)\.tsv$" format="tabular"/>
        </collection>
        <collection name="details" type="list:list" label="${tool.name} on ${on_string}: other tables">
            <discover_datasets directory="results" pattern="(?P&lt;identifier_0&gt;(?!apaeval/)[^/]+)/(?P&lt;identifier_1&gt;(?!(?:switches|mbeta|enrichment)\.)[^/]+)\.tsv$" recurse="true" match_relative_path="true" format="tabular"/>
        </collection>
        <expand macro="samples_output"/>
        <expand macro="analysis_output"/>
    </outputs>
    <tests>
        <!-- Paired RNA-seq, with gene sets and motifs -->
        <test expect_num_outputs="9">
            <conditional name="samples">
                <param name="layout" value="conditions"/>
                <section name="control">
                    <param name="reference" value="control"/>
                    <param name="files">
                        <collection type="list">
                            <element name="control_1" value="rnaseq/control_1.bam" ftype="bam"/>
                            <element name="control_2" value="rnaseq/control_2.bam" ftype="bam"/>
                            <element name="control_3" value="rnaseq/control_3.bam" ftype="bam"/>
                        </collection>
                    </param>
                </section>
                <repeat name="others">
                    <param name="condition" value="treated"/>
                    <param name="files">
                        <collection type="list">
                            <element name="treated_1" value="rnaseq/treated_1.bam" ftype="bam"/>
                            <element name="treated_2" value="rnaseq/treated_2.bam" ftype="bam"/>
                            <element name="treated_3" value="rnaseq/treated_3.bam" ftype="bam"/>
                        </collection>
                    </param>
                </repeat>
                <param name="pairs" value="order"/>
                <param name="annotation" value="rnaseq/genes.gtf" ftype="gtf"/>
            </conditional>
            <section name="references">
                <param name="fasta" value="rnaseq/genome.fa" ftype="fasta"/>
                <param name="polya_sites" value="rnaseq/atlas.bed" ftype="bed"/>
            </section>
            <section name="sets">
                <param name="gene_sets" value="rnaseq/sets.gmt" ftype="tabular"/>
            </section>
            <section name="lost">
                <param name="motifs" value="motifs.fa" ftype="fasta"/>
                <param name="features" value="rnaseq/atlas.bed" ftype="bed"/>
            </section>
            <expand macro="has_report"/>
            <output name="sheet">
                <assert_contents>
                    <has_n_lines n="7"/>
                    <has_text text="treated_2&#9;treated&#9;2&#9;"/>
                </assert_contents>
            </output>
            <output name="results" ftype="zip">
                <assert_contents>
                    <has_archive_member path="results/report.html">
                        <has_text text="Gene42"/>
                    </has_archive_member>
                    <has_archive_member path="results/treated_vs_control/motif_enrichment.tsv">
                        <has_text text="Pumilio"/>
                        <has_text text="feature"/>
                    </has_archive_member>
                </assert_contents>
            </output>
            <output_collection name="switches" type="list" count="1">
                <element name="treated_vs_control" ftype="tabular">
                    <expand macro="has_switches"/>
                </element>
            </output_collection>
            <output_collection name="enrichment" type="list" count="1">
                <element name="treated_vs_control" ftype="tabular">
                    <assert_contents>
                        <has_text text="q_value"/>
                        <has_text text="PLANTED_SHORTENED"/>
                    </assert_contents>
                </element>
            </output_collection>
            <output_collection name="tracks" type="list:list" count="1">
                <element name="treated_vs_control">
                    <element name="segments" ftype="bed">
                        <assert_contents>
                            <has_text_matching expression="chr\w+\t\d+\t\d+\t"/>
                        </assert_contents>
                    </element>
                </element>
            </output_collection>
        </test>
        <!-- 3'-end reads, with a sample sheet -->
        <test expect_num_outputs="8">
            <conditional name="samples">
                <param name="layout" value="sheet"/>
                <param name="files">
                    <collection type="list">
                        <element name="control_1" value="ends/control_1.bam" ftype="bam"/>
                        <element name="control_2" value="ends/control_2.bam" ftype="bam"/>
                        <element name="control_3" value="ends/control_3.bam" ftype="bam"/>
                        <element name="treated_1" value="ends/treated_1.bam" ftype="bam"/>
                        <element name="treated_2" value="ends/treated_2.bam" ftype="bam"/>
                        <element name="treated_3" value="ends/treated_3.bam" ftype="bam"/>
                    </collection>
                </param>
                <param name="sheet" value="ends/samples.csv" ftype="csv"/>
                <param name="assay" value="3prime"/>
                <param name="annotation" value="ends/genes.gtf" ftype="gtf"/>
                <param name="blocking" value="donor"/>
            </conditional>
            <section name="references">
                <param name="fasta" value="ends/genome.fa" ftype="fasta"/>
            </section>
            <output name="sites">
                <assert_contents>
                    <has_line_matching expression="feature_id\tgene_id\tgene_name\tchrom\tstrand\tposition\t.*\ttreated_3"/>
                    <has_n_lines min="60"/>
                </assert_contents>
            </output>
            <output_collection name="switches" type="list" count="1">
                <element name="treated_vs_control" ftype="tabular">
                    <expand macro="has_switches"/>
                </element>
            </output_collection>
            <output_collection name="mbeta" type="list" count="1">
                <element name="treated_vs_control" ftype="tabular">
                    <assert_contents>
                        <has_line_matching expression="feature_id\tstatus\t.*"/>
                        <has_text_matching expression="\tup\t"/>
                        <has_text_matching expression="\tdown\t"/>
                    </assert_contents>
                </element>
            </output_collection>
        </test>
        <!-- A count table -->
        <test expect_num_outputs="7">
            <conditional name="samples">
                <param name="layout" value="counts"/>
                <param name="counts" value="ends/sites.tsv" ftype="tabular"/>
                <param name="sheet" value="ends/samples.csv" ftype="csv"/>
            </conditional>
            <expand macro="has_report"/>
            <output_collection name="switches" type="list" count="1">
                <element name="treated_vs_control" ftype="tabular">
                    <expand macro="has_switches"/>
                </element>
            </output_collection>
            <output_collection name="mbeta" type="list" count="1">
                <element name="treated_vs_control" ftype="tabular">
                    <assert_contents>
                        <has_line_matching expression="feature_id\tstatus\t.*"/>
                        <has_text_matching expression="\tup\t"/>
                        <has_text_matching expression="\tdown\t"/>
                    </assert_contents>
                </element>
            </output_collection>
        </test>
        <test expect_failure="true" expect_exit_code="1">
            <conditional name="samples">
                <param name="layout" value="counts"/>
                <param name="counts" value="ends/sites.tsv" ftype="tabular"/>
                <param name="sheet" value="ends/samples.csv" ftype="csv"/>
                <param name="reference" value="it's $(echo absent)"/>
            </conditional>
            <assert_stderr>
                <has_text text="no sample has &quot;it's $(echo absent)&quot; in column 'condition'"/>
            </assert_stderr>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

utrswitch finds the genes whose 3'UTR gets shorter or longer between conditions, says where the shorter isoform ends,
and how sure each call is. It takes ordinary RNA-seq, 3'-end or long reads, single cells, tracks, transcript counts, or
counts at poly(A) sites. It needs no list of known sites.
Give at least two replicates of each condition if you can, and better three.

**Example**

Three donors each gave a control and a treated sample, and you have aligned the reads with STAR or HISAT2.

1. Put the control BAM files in one collection and the treated ones in another. In both, name them ``donor1``,
   ``donor2`` and ``donor3``.
2. Choose the collections above, and answer *Are the samples paired?* with *samples of one donor have the same name*.
3. Choose the GTF file of the genome that you aligned to, and run the tool.
4. Open the *report*. The calls are in *switches*, under ``treated_vs_control``.

For batches, covariates, trends or interactions, choose *All samples together, and a sample sheet*. With this sheet,
enter ``donor`` under *Columns to adjust for*::

    sample     condition  donor
    control_1  control    A
    control_2  control    B
    treated_1  treated    A
    treated_2  treated    B

For single cells, give the BAM files from Cell Ranger or STARsolo as the samples, and the table of cells under *Single
cells*. Its ``sample`` column holds the names in the collection.

**Outputs**

@HELP_SWITCHES@

- *Browser tracks*: BED files of the called sites, and of the segments that are lost or gained.
- *mBeta test of expression*: which sites go ``up`` or ``down``. A gene that only changes its expression counts here too.
- *Other tables*: calls by gene, each sample's usage, motifs, and the samples' quality checks.
- *Analysis*: all results as one ZIP file, with notebooks for drawing any gene.

@HELP_REPORT@
    ]]></help>
    <expand macro="citations"/>
</tool>
