<tool id="utrswitch_regions" name="utrswitch regions" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>lists the 3' ends of an annotation's genes</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="requirements"/>
    <command detect_errors="exit_code"><![CDATA[
ln -s '$annotation' annotation &&
utrswitch regions --quiet --annotation annotation --output results/regions.tsv --outdir results &&
@PACK@
    ]]></command>
    <inputs>
        <expand macro="annotation"/>
    </inputs>
    <outputs>
        <data name="regions" format="tabular" from_work_dir="results/regions.tsv" label="${tool.name} on ${on_string}: regions"/>
        <expand macro="analysis_output"/>
    </outputs>
    <tests>
        <test expect_num_outputs="2">
            <param name="annotation" value="rnaseq/genes.gtf" ftype="gtf"/>
            <output name="regions">
                <assert_contents>
                    <has_text text="region_id"/>
                    <has_text text="G00001:1"/>
                    <has_n_lines min="61"/>
                </assert_contents>
            </output>
            <output name="results" ftype="zip">
                <assert_contents>
                    <has_archive_member path="results/regions.tsv">
                        <has_text text="G00060:1"/>
                    </has_archive_member>
                </assert_contents>
            </output>
        </test>
        <test expect_failure="true" expect_exit_code="1">
            <param name="annotation" value="rnaseq/sets.gmt" ftype="gtf"/>
            <assert_stderr>
                <has_text text="Error: annotation"/>
            </assert_stderr>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Makes a region of each last exon, from after its last splice site to its furthest annotated end, and notes the
neighbouring genes that could blur it. One annotation's regions serve any number of experiments.

**Example**

Choose GENCODE's GTF file for your genome. Give the *analysis* to *utrswitch plan*. The table of *regions* is for you
to look at.

@HELP_STEPS@
    ]]></help>
    <expand macro="citations"/>
</tool>
