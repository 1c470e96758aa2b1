<tool id="utrswitch_mdfdr" name="utrswitch mdfdr" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>calls shortened and lengthened 3'UTRs</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="requirements"/>
    <command detect_errors="exit_code"><![CDATA[
@IMPORTS@
#set $done = 'notes/mdfdr.json'
@UNPACK@ && @REFUSE_IF_DONE@ &&
set -- && for tests in results/*/tests.parquet; do set -- "\$@" --tests "\$tests"; done &&
@MDFDR_OPTIONS@
utrswitch mdfdr --quiet --outdir results "\$@" $options &&
@PACK@
    ]]></command>
    <inputs>
        <expand macro="analysis_input" after="utrswitch changepoint"/>
        <expand macro="mdfdr_form"/>
    </inputs>
    <outputs>
        <expand macro="tables_output" name="switches" file="switches" label="switches"/>
        <expand macro="tables_output" name="genes" file="genes" label="calls by gene"/>
        <expand macro="analysis_output"/>
    </outputs>
    <tests>
        <test expect_num_outputs="3">
            <param name="analysis" value="rnaseq/changepoint.zip" ftype="zip"/>
            <output_collection name="switches" type="list" count="1">
                <element name="treated_vs_control" ftype="tabular">
                    <expand macro="has_switches"/>
                </element>
            </output_collection>
            <output_collection name="genes" type="list" count="1">
                <element name="treated_vs_control" ftype="tabular">
                    <assert_contents>
                        <has_line_matching expression="G\d+\t.*\tshortened\t.*"/>
                    </assert_contents>
                </element>
            </output_collection>
        </test>
        <test expect_num_outputs="3">
            <param name="analysis" value="rnaseq/changepoint.zip" ftype="zip"/>
            <section name="calling">
                <param name="min_odds_ratio" value="1.5"/>
                <param name="direction" value="shortening"/>
            </section>
            <output_collection name="switches" type="list" count="1">
                <element name="treated_vs_control" ftype="tabular">
                    <assert_contents>
                        <has_text text="shortened"/>
                        <not_has_text text="lengthened"/>
                    </assert_contents>
                </element>
            </output_collection>
        </test>
        <test expect_failure="true" expect_exit_code="1">
            <param name="analysis" value="rnaseq/mdfdr.zip" ftype="zip"/>
            <assert_stderr>
                <has_text text="has been through this step already"/>
            </assert_stderr>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Turns the tests into calls. The false discovery rate covers both false calls and calls that point the wrong way.

@HELP_SWITCHES@

**Example**

For a short list of large switches, choose the analysis from *utrswitch changepoint*, and enter 0.01 as the false
discovery rate and 2 as the fold change in odds.

@HELP_STEPS@
    ]]></help>
    <expand macro="citations"/>
</tool>
