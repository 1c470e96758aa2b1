<tool id="utrswitch_changepoint" name="utrswitch changepoint" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>tests each 3' end for a switch and finds its site</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="requirements"/>
    <command detect_errors="exit_code"><![CDATA[
@IMPORTS@
#set $done = 'notes/changepoint.json'
@UNPACK@ && @REFUSE_IF_DONE@ &&
@CHANGEPOINT_OPTIONS@
utrswitch changepoint --quiet @THREADS@ --outdir results --plan results/plan.json $options
    \$([ -e results/regions.tsv ] && echo --regions results/regions.tsv)
    \$([ -e results/coverage ] && [ ! -e results/cells.h5ad ] && echo --coverage results/coverage --libraries results/libraries.json)
    @COUNTS@ &&
@PACK@
    ]]></command>
    <inputs>
        <expand macro="analysis_input" after="utrswitch plan for RNA-seq, and otherwise from utrswitch sites, cells or mbeta"/>
        <expand macro="changepoint_form"/>
    </inputs>
    <outputs>
        <data name="usage" format="tabular" from_work_dir="results/usage.tsv" label="${tool.name} on ${on_string}: usage in each sample"/>
        <data name="quality" format="tabular" from_work_dir="results/qc/samples.tsv" label="${tool.name} on ${on_string}: quality of the samples"/>
        <expand macro="analysis_output"/>
    </outputs>
    <tests>
        <test expect_num_outputs="3">
            <param name="analysis" value="rnaseq/plan.zip" ftype="zip"/>
            <output name="usage">
                <assert_contents>
                    <has_line_matching expression="region_id.*control_1.*treated_3"/>
                    <has_n_lines min="50"/>
                </assert_contents>
            </output>
            <output name="quality">
                <assert_contents>
                    <has_n_lines n="7"/>
                    <has_text text="three_prime_bias"/>
                </assert_contents>
            </output>
        </test>
        <test expect_num_outputs="3">
            <param name="analysis" value="ends/sites.zip" ftype="zip"/>
            <param name="method" value="published"/>
            <output name="results" ftype="zip">
                <assert_contents>
                    <has_archive_member path="results/notes/changepoint.json">
                        <has_text text="published"/>
                    </has_archive_member>
                </assert_contents>
            </output>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Tests every region for a change in where its transcripts end, and estimates the site with an interval. It makes no
calls yet: *utrswitch mdfdr* does that in seconds, at any false discovery rate.

**Example**

Choose the analysis from *utrswitch plan*. Look at the column ``flags`` of *quality of the samples* for outliers and
swapped labels, then give the *analysis* to *utrswitch mdfdr*.

@HELP_STEPS@
    ]]></help>
    <expand macro="citations"/>
</tool>
