<tool id="utrswitch_sites" name="utrswitch sites" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>finds poly(A) sites in 3'-end reads</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="requirements"/>
    <command detect_errors="exit_code"><![CDATA[
@IMPORTS@
#set $done = 'sites.tsv'
@UNPACK@ && @REFUSE_IF_DONE@ &&
@SITES_OPTIONS@
utrswitch sites --quiet @THREADS@ --outdir results --plan results/plan.json $options
    --regions results/regions.tsv --coverage results/coverage --libraries results/libraries.json &&
@PACK@
    ]]></command>
    <inputs>
        <expand macro="analysis_input" after="utrswitch plan, for 3'-end or long reads"/>
        <expand macro="sites_form"/>
    </inputs>
    <outputs>
        <data name="sites" format="tabular" from_work_dir="results/sites.tsv" label="${tool.name} on ${on_string}: poly(A) sites"/>
        <expand macro="analysis_output"/>
    </outputs>
    <tests>
        <test expect_num_outputs="2">
            <param name="analysis" value="ends/plan.zip" ftype="zip"/>
            <section name="references">
                <param name="fasta" value="ends/genome.fa" ftype="fasta"/>
            </section>
            <output name="sites">
                <assert_contents>
                    <has_line_matching expression="feature_id\tgene_id\tgene_name\tchrom\tstrand\tposition\t.*\ttreated_3"/>
                    <has_n_lines min="60"/>
                </assert_contents>
            </output>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Calls poly(A) sites on all samples together, and counts each sample's reads at them. Give the genome sequence, or sites
that come from priming on A-rich stretches cannot be removed.

**Example**

Run *utrswitch plan* on QuantSeq samples, with *3'-end or long reads* as the kind of sequencing. Choose its analysis
here, and the genome's FASTA file. The table of *poly(A) sites* is also a valid count table for the tool *utrswitch*.

@HELP_STEPS@
    ]]></help>
    <expand macro="citations"/>
</tool>
