<tool id="utrswitch_report" name="utrswitch report" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>writes the report and browser tracks</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="requirements"/>
    <command detect_errors="exit_code"><![CDATA[
@IMPORTS@
@UNPACK@ &&
@EXPORT_OPTIONS@
utrswitch export --quiet --results results $options &&
@REPORT_OPTIONS@
utrswitch report --quiet --results results --pdf-report $options &&
@PACK@
    ]]></command>
    <inputs>
        <expand macro="analysis_input" after="the last step that you ran, such as utrswitch mdfdr or enrich"/>
        <expand macro="report_form"/>
    </inputs>
    <outputs>
        <expand macro="report_outputs"/>
        <expand macro="analysis_output"/>
    </outputs>
    <tests>
        <test expect_num_outputs="3">
            <param name="analysis" value="rnaseq/mdfdr.zip" ftype="zip"/>
            <section name="report_options">
                <param name="report_genes" value="2"/>
            </section>
            <expand macro="has_report"/>
            <output name="results" ftype="zip">
                <assert_contents>
                    <has_archive_member path="results/report.html">
                        <has_text text="Gene42"/>
                    </has_archive_member>
                </assert_contents>
            </output>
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
    </tests>
    <help><![CDATA[
**What it does**

Writes a report of what changed, with drawings of the top genes, checks of the samples and a methods paragraph. It
also writes BED files of the called sites, and of the segments that are lost or gained.

@HELP_REPORT@

**Example**

Choose the analysis from *utrswitch mdfdr*, and open the *report*. To see the switches beside your reads, open
``segments`` from the *browser tracks* in IGV or the UCSC browser.

@HELP_STEPS@
    ]]></help>
    <expand macro="citations"/>
</tool>
