<tool id="utrswitch_coverage" name="utrswitch coverage" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>reduces one sample's reads to a small file</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="requirements"/>
    <command detect_errors="exit_code"><![CDATA[
@IMPORTS@
ln -s '$reads' reads &&
@COVERAGE_OPTIONS@
#if $minus
    ln -s '$minus' minus &&
#end if
utrswitch coverage --quiet --output sample.parquet @THREADS@ $options
    #echo '--plus reads --minus minus' if $minus else '--bam reads'
    ]]></command>
    <inputs>
        <param name="reads" type="data" format="bam,unsorted.bam,sam,cram,bigwig,bedgraph" label="Aligned reads or a coverage track" help="Choose a collection to read each of its samples, and keep their names."/>
        <param argument="--minus" type="data" format="bigwig,bedgraph" optional="true" label="Track of the minus strand" help="For tracks by the transcripts' strand. The track above is then that of the plus strand."/>
        <expand macro="coverage_form"/>
    </inputs>
    <outputs>
        <data name="coverage" format="parquet" from_work_dir="sample.parquet"/>
    </outputs>
    <tests>
        <test expect_num_outputs="1">
            <param name="reads" value="rnaseq/control_1.bam" ftype="bam"/>
            <section name="reading">
                <param name="drop_duplicates" value="true"/>
            </section>
            <output name="coverage" ftype="parquet">
                <assert_contents>
                    <has_size min="10000"/>
                </assert_contents>
            </output>
            <assert_command>
                <has_text text="--drop-duplicates"/>
            </assert_command>
        </test>
        <test expect_failure="true" expect_exit_code="1">
            <param name="reads" value="motifs.fa" ftype="bedgraph"/>
            <assert_stderr>
                <has_text text="Error: reads"/>
            </assert_stderr>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Counts where one sample's fragments end, and notes poly(A) tails and UMIs. The result is a small fraction of the BAM
file's size and knows no annotation, so it serves any later analysis. The tool *utrswitch* takes it in place of reads.

**Example**

Run it on the collection of control BAM files, and again on the treated ones. Give the two collections that result to
*utrswitch plan*.

@HELP_STEPS@
    ]]></help>
    <expand macro="citations"/>
</tool>
