<tool id="utrswitch_mbeta" name="utrswitch mbeta" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>tests each poly(A) site for a change in expression</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="requirements"/>
    <command detect_errors="exit_code"><![CDATA[
@IMPORTS@
#set $done = 'notes/mbeta.json'
@UNPACK@ && @REFUSE_IF_DONE@ &&
@MBETA_OPTIONS@
utrswitch mbeta --quiet @THREADS@ --outdir results --plan results/plan.json @COUNTS@ $skip_unsupported $options &&
@PACK@
    ]]></command>
    <inputs>
        <expand macro="analysis_input" after="utrswitch sites or cells, or from utrswitch plan for counts"/>
        <param argument="--skip-unsupported" type="boolean" truevalue="--skip-unsupported" falsevalue="" checked="false" label="Go on if a comparison cannot be tested" help="As with one replicate in each condition. Its table then gives the reason."/>
        <expand macro="mbeta_form"/>
    </inputs>
    <outputs>
        <expand macro="tables_output" name="mbeta" file="mbeta" label="mBeta test of expression"/>
        <expand macro="tables_output" name="shares" file="site_shares" label="each site's share of its gene"/>
        <expand macro="analysis_output"/>
    </outputs>
    <tests>
        <test expect_num_outputs="3">
            <param name="analysis" value="ends/sites.zip" ftype="zip"/>
            <output_collection name="mbeta" type="list" count="1">
                <element name="treated_vs_control" ftype="tabular">
                    <assert_contents>
                        <has_line_matching expression="feature_id\tstatus\t.*"/>
                        <has_text_matching expression="\tup\t"/>
                        <has_text_matching expression="\tdown\t"/>
                    </assert_contents>
                </element>
            </output_collection>
            <output_collection name="shares" type="list" count="1">
                <element name="treated_vs_control" ftype="tabular">
                    <assert_contents>
                        <has_text text="delta_share"/>
                    </assert_contents>
                </element>
            </output_collection>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Asks whether each site or gene changes its share of the library between two groups with replicates, by the mBeta
t-test. A plain change in expression counts. For changes in 3'UTR length, go on to *utrswitch changepoint*.

**Example**

Choose the analysis from *utrswitch sites*. In the table ``treated_vs_control``, the call ``up`` with a
``log2_fold_change`` of 1 means twice as many reads in the treated samples.

@HELP_STEPS@
    ]]></help>
    <expand macro="citations"/>
</tool>
