<tool id="utrswitch_plan" name="utrswitch plan" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>checks the samples and sets the comparisons</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="requirements"/>
    <command detect_errors="exit_code"><![CDATA[
@IMPORTS@
#if $samples.analysis
    #set $analysis, $done = $samples.analysis, 'plan.json'
    @UNPACK@ && @REFUSE_IF_DONE@ &&
#end if
#if $samples.layout == 'counts' and $samples.counts.ext == 'h5ad'
    echo 'Error: This is a matrix of cells. Give it to utrswitch cells.' >&2 && exit 1;
#end if
#set $links = 'results/coverage'
@MAKE_SHEET@ &&
@DESIGN@
utrswitch plan --quiet --output results/plan.json $design &&
if grep -q '"assay": "counts"' results/plan.json; then
    #if $samples.layout == 'counts'
        cp count_table results/counts.tsv &&
    #else
        mv results/coverage counts &&
    #end if
    #if $annotation
        ln -s '$annotation' annotation &&
        utrswitch regions --quiet --annotation annotation --output results/regions.tsv --outdir results &&
    #end if
    @GATHER_OPTIONS@
    utrswitch gather --quiet --outdir results --plan results/plan.json $options
        #if $annotation
            --annotation annotation --regions results/regions.tsv
        #end if
        #echo '--counts count_table;' if $samples.layout == 'counts' else '--files counts;'

else
    @LIBRARIES_OPTIONS@
    utrswitch libraries --quiet @THREADS@ --outdir results $options
        --plan results/plan.json --regions results/regions.tsv --coverage results/coverage;
fi &&
@PACK@
    ]]></command>
    <expand macro="files_json"/>
    <inputs>
        <expand macro="samples" formats="parquet,tabular,bed" files="Samples" help="A collection with one dataset for each sample: from utrswitch coverage, or transcript counts, or a BED of counts.">
            <token name="genes">
                <param name="analysis" type="data" format="zip" label="Regions" help="The analysis from utrswitch regions."/>
            </token>
            <token name="optional_genes">
                <param name="analysis" type="data" format="zip" optional="true" label="Regions" help="The analysis from utrswitch regions. Optional: it tells tandem sites from other last exons."/>
            </token>
        </expand>
        <expand macro="annotation" optional="true" help="Only for transcript counts, and for sites with no gene."/>
        <expand macro="plan_form"/>
    </inputs>
    <outputs>
        <expand macro="samples_output"/>
        <expand macro="analysis_output"/>
    </outputs>
    <tests>
        <test expect_num_outputs="2">
            <conditional name="samples">
                <param name="layout" value="conditions"/>
                <section name="control">
                    <param name="reference" value="healthy"/>
                    <param name="files">
                        <collection type="list">
                            <element name="control_1" value="rnaseq/control_1.parquet" ftype="parquet"/>
                            <element name="control_2" value="rnaseq/control_2.parquet" ftype="parquet"/>
                            <element name="control_3" value="rnaseq/control_3.parquet" ftype="parquet"/>
                        </collection>
                    </param>
                </section>
                <repeat name="others">
                    <param name="condition" value="Crohn's"/>
                    <param name="files">
                        <collection type="list">
                            <element name="treated_1" value="rnaseq/treated_1.parquet" ftype="parquet"/>
                            <element name="treated_2" value="rnaseq/treated_2.parquet" ftype="parquet"/>
                            <element name="treated_3" value="rnaseq/treated_3.parquet" ftype="parquet"/>
                        </collection>
                    </param>
                </repeat>
                <param name="analysis" value="rnaseq/regions.zip" ftype="zip"/>
            </conditional>
            <output name="sheet">
                <assert_contents>
                    <has_text text="treated_1&#9;Crohn's&#9;"/>
                </assert_contents>
            </output>
            <output name="results" ftype="zip">
                <assert_contents>
                    <has_archive_member path="results/plan.json">
                        <has_text text="Crohn_s_vs_healthy"/>
                    </has_archive_member>
                    <has_archive_member path="results/libraries.json">
                        <has_text text="reverse"/>
                    </has_archive_member>
                </assert_contents>
            </output>
        </test>
        <test expect_num_outputs="1">
            <conditional name="samples">
                <param name="layout" value="counts"/>
                <param name="counts" value="ends/sites.tsv" ftype="tabular"/>
                <param name="sheet" value="ends/samples.csv" ftype="csv"/>
                <section name="design">
                    <param name="contrasts" value="contrasts.csv" ftype="csv"/>
                </section>
            </conditional>
            <output name="results" ftype="zip">
                <assert_contents>
                    <has_archive_member path="results/plan.json">
                        <has_text text="drug"/>
                    </has_archive_member>
                    <has_archive_member path="results/counts.tsv">
                        <has_text text="feature_id"/>
                    </has_archive_member>
                </assert_contents>
            </output>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Gathers the samples, the regions and the design into one *analysis*, and finds each library's strandedness. It stops
if a comparison cannot be estimated, or if the samples and the annotation are for different assemblies.
Transcript counts, and sites with no gene, are turned into a table of each gene's sites.

**Example**

Choose the control and the treated collection from *utrswitch coverage*, and the analysis from *utrswitch regions*.
The comparison is then named ``treated_vs_control``. For paired samples, give each donor's samples the same name in
both collections, and answer *Are the samples paired?* to match.

@HELP_STEPS@
    ]]></help>
    <expand macro="citations"/>
</tool>
