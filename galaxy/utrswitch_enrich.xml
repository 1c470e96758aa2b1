<tool id="utrswitch_enrich" name="utrswitch enrich" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>tests gene sets for enrichment among the switches</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="requirements"/>
    <command detect_errors="exit_code"><![CDATA[
@IMPORTS@
@ENRICH_OPTIONS@
#if $source.kind == 'analysis'
    #set $analysis, $done = $source.analysis, 'notes/enrich.json'
    @UNPACK@ && @REFUSE_IF_DONE@ &&
    utrswitch enrich --quiet --results results $options &&
    @PACK@
#else
    ln -s '$source.genes' genes && ln -s '$source.background' background &&
    utrswitch enrich --quiet --genes genes --background background --output enrichment.tsv $options
#end if
    ]]></command>
    <inputs>
        <conditional name="source">
            <param name="kind" type="select" label="Genes to test">
                <option value="analysis" selected="true">The calls of an analysis</option>
                <option value="list">A list of my own</option>
            </param>
            <when value="analysis">
                <expand macro="analysis_input" after="utrswitch mdfdr"/>
            </when>
            <when value="list">
                <param argument="--genes" type="data" format="tabular,txt" label="Genes of interest" help="One symbol or ID on each line. A list always gets the hypergeometric test."/>
                <param argument="--background" type="data" format="tabular,txt" label="All the genes that were tested"/>
            </when>
        </conditional>
        <expand macro="enrich_form"/>
    </inputs>
    <outputs>
        <expand macro="tables_output" name="enrichment" file="enrichment" label="gene-set enrichment">
            <filter>source['kind'] == 'analysis'</filter>
        </expand>
        <expand macro="analysis_output">
            <filter>source['kind'] == 'analysis'</filter>
        </expand>
        <data name="table" format="tabular" from_work_dir="enrichment.tsv" label="${tool.name} on ${on_string}: enrichment of the list">
            <filter>source['kind'] == 'list'</filter>
        </data>
    </outputs>
    <tests>
        <test expect_num_outputs="2">
            <conditional name="source">
                <param name="kind" value="analysis"/>
                <param name="analysis" value="rnaseq/mdfdr.zip" ftype="zip"/>
            </conditional>
            <section name="sets">
                <param name="gene_sets" value="rnaseq/sets.gmt" ftype="tabular"/>
            </section>
            <output_collection name="enrichment" type="list" count="1">
                <element name="treated_vs_control" ftype="tabular">
                    <assert_contents>
                        <has_text text="q_value"/>
                        <has_text text="PLANTED_SHORTENED"/>
                    </assert_contents>
                </element>
            </output_collection>
        </test>
        <test expect_num_outputs="1">
            <conditional name="source">
                <param name="kind" value="list"/>
                <param name="genes" value="hits.txt" ftype="txt"/>
                <param name="background" value="tested.txt" ftype="txt"/>
            </conditional>
            <section name="sets">
                <param name="gene_sets" value="rnaseq/sets.gmt" ftype="tabular"/>
            </section>
            <output name="table">
                <assert_contents>
                    <has_text_matching expression="^gene_set.*\nPLANTED_SHORTENED"/>
                </assert_contents>
            </output>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Tests whether the shortened or the lengthened genes are over-represented in gene sets, against the genes that were
tested. Genes match by symbol or ID, in any letter case.

**Example**

Upload MSigDB's hallmark sets as a GMT file, and choose it with the analysis from *utrswitch mdfdr*. Sets with a
``q_value`` below 0.05 are enriched, and the column ``genes`` lists the called genes in each.

@HELP_STEPS@
    ]]></help>
    <expand macro="citations"/>
</tool>
