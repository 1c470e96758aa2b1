<!-- What the samples are and what to compare, for the all-in-one tool and for plan. -->
<macros>
    <xml name="samples" tokens="formats,files,help">
        <conditional name="samples">
            <param name="layout" type="select" label="What do you have?">
                <option value="conditions" selected="true">Samples for each condition</option>
                <option value="sheet">All samples together, and a sample sheet (for batches, covariates and trends)</option>
                <option value="counts">A table of counts at poly(A) sites, and a sample sheet</option>
            </param>
            <when value="conditions">
                <section name="control" title="Reference condition" expanded="true" help="Changes are reported against this one.">
                    <param argument="--reference" type="text" value="control" optional="false" label="Name">
                        <expand macro="any_text"/>
                        <validator type="empty_field"/>
                    </param>
                    <param name="files" type="data_collection" collection_type="list" format="@FORMATS@" label="@FILES@" help="@HELP@"/>
                </section>
                <repeat name="others" title="Other condition" min="1" default="1">
                    <param name="condition" type="text" value="treated" optional="false" label="Name">
                        <expand macro="any_text"/>
                        <validator type="empty_field"/>
                    </param>
                    <param name="files" type="data_collection" collection_type="list" format="@FORMATS@" label="@FILES@" help="@HELP@"/>
                </repeat>
                <param argument="--pairs" type="select" label="Are the samples paired?" help="As when each donor gave a sample of each condition. The output 'samples' shows the pairs that were used.">
                    <option value="none" selected="true">No</option>
                    <option value="name">Yes: samples of one donor have the same name in each condition</option>
                    <option value="order">Yes: each collection lists the donors in the same order</option>
                </param>
                <expand macro="assay"/>
                <param argument="--strandedness" type="select" label="Strandedness of the libraries">
                    <option value="auto" selected="true">Find it from the reads</option>
                    <option value="forward">Forward: read 1 has the transcript's sense</option>
                    <option value="reverse">Reverse: read 1 is antisense, as with dUTP kits</option>
                    <option value="unstranded">Unstranded</option>
                </param>
                <yield name="genes"/>
            </when>
            <when value="sheet">
                <param name="files" type="data_collection" collection_type="list" format="@FORMATS@" label="@FILES@" help="@HELP@"/>
                <expand macro="sheet" names="as in the collection, with or without .bam"/>
                <expand macro="assay"/>
                <yield name="genes"/>
                <expand macro="design"/>
            </when>
            <when value="counts">
                <param argument="--counts" type="data" format="tabular,tsv,csv,txt,tabular.gz" label="Count table" help="An ID column first, and a column a sample. With the columns gene_id, chrom, strand and position it is also tested for switches."/>
                <expand macro="sheet" names="as the count table's columns are headed"/>
                <yield name="optional_genes"/>
                <expand macro="design"/>
            </when>
        </conditional>
    </xml>
    <xml name="assay">
        <param argument="--assay" type="select" label="Kind of sequencing">
            <option value="rnaseq" selected="true">RNA-seq</option>
            <option value="3prime">3'-end or long reads (QuantSeq, PAS-seq, Nanopore)</option>
        </param>
    </xml>
    <xml name="sheet" tokens="names">
        <param name="sheet" type="data" format="tabular,tsv,csv,txt" label="Sample sheet" help="A row a sample, with the columns sample (@NAMES@) and condition, and any others such as donor or batch."/>
    </xml>
    <xml name="text_option" tokens="argument,label,help" token_value="">
        <param argument="@ARGUMENT@" type="text" value="@VALUE@" label="@LABEL@" help="@HELP@">
            <expand macro="any_text"/>
        </param>
    </xml>
    <xml name="design">
        <expand macro="text_option" argument="--reference" label="Reference condition" help="If empty: the one named control, WT, untreated or normal."/>
        <expand macro="text_option" argument="--blocking" label="Columns to adjust for" help="For paired samples, the column that names the donor. Separate several by commas, as in donor,batch."/>
        <section name="design" title="Other designs">
            <expand macro="text_option" argument="--variable" value="condition" label="Column to test" help="A column of measurements, such as age, is tested for a trend."/>
            <expand macro="text_option" argument="--target" label="Condition to compare with the reference" help="If empty: each of the others."/>
            <param argument="--all-levels" type="boolean" truevalue="--all-levels" falsevalue="" checked="false" label="Make one test across all conditions" help="As for a time course."/>
            <expand macro="text_option" argument="--interaction" label="Second column, for an interaction" help="Tests whether the change differs between its levels, as between genotypes."/>
            <expand macro="text_option" argument="--interaction-reference" label="Reference level of the second column" help="If empty: the one named control, WT, untreated or normal."/>
            <expand macro="text_option" argument="--interaction-target" label="Target level of the second column" help="If empty: each of the others."/>
            <expand macro="text_option" argument="--numeric" label="Columns that are measurements" help="Each is fitted as a slope. Separate several by commas."/>
            <expand macro="text_option" argument="--factors" label="Columns that are labels, although they look like numbers" help="Separate several by commas."/>
            <param argument="--contrasts" type="data" format="tabular,tsv,csv,txt,yaml" optional="true" label="Table of comparisons" help="With the columns id, variable, reference, target and blocking. Leave the conditions above empty."/>
        </section>
    </xml>

    <!-- Datasets' names reach the command as JSON, never through the shell. -->
    <xml name="files_json">
        <configfiles>
            <configfile name="files_json"><![CDATA[#slurp
#import json
#set $groups = []
#if $samples.layout == 'conditions'
    #silent $groups.append((str($samples.control.reference), $samples.control.files))
    #for $other in $samples.others
        #silent $groups.append((str($other.condition), $other.files))
    #end for
#elif $samples.layout == 'sheet'
    #silent $groups.append(('', $samples.files))
#end if
#set $listed = []
#for $condition, $datasets in $groups
    #set $named = []
    #for $dataset in $datasets
        #silent $named.append({'name': str($dataset.element_identifier), 'path': str($dataset), 'suffix': str($dataset.ext)})
    #end for
    #silent $listed.append({'condition': $condition, 'files': $named})
#end for
#echo json.dumps($listed)
            ]]></configfile>
        </configfiles>
    </xml>
    <!-- Needs $links, the folder for the samples' files. -->
    <token name="@MAKE_SHEET@"><![CDATA[
#if $samples.layout == 'conditions'
    utrswitch sheet --quiet --files '$files_json' --links $links --output samples
        --pairs $samples.pairs --strandedness $samples.strandedness
#elif $samples.layout == 'sheet'
    ln -s '$samples.sheet' sample_sheet &&
    utrswitch sheet --quiet --files '$files_json' --links $links --output samples --input sample_sheet
#else
    ln -s '$samples.sheet' samples && ln -s '$samples.counts' count_table
#end if
    ]]></token>
    <token name="@DESIGN@"><![CDATA[
--input samples
#if $samples.layout == 'counts'
    --counts count_table
#else
    --assay $samples.assay
#end if
#if $samples.layout == 'conditions'
    --reference ${quote(str($samples.control.reference).strip())}
    #if $samples.pairs != 'none'
        --blocking pair
    #end if
#else
    #for $flag, $text in [
        ('--reference', $samples.reference),
        ('--blocking', $samples.blocking),
        ('--variable', $samples.design.variable),
        ('--target', $samples.design.target),
        ('--interaction', $samples.design.interaction),
        ('--interaction-reference', $samples.design.interaction_reference),
        ('--interaction-target', $samples.design.interaction_target),
        ('--numeric', $samples.design.numeric),
        ('--factors', $samples.design.factors)]
        #if $text
            $flag ${quote(str($text).strip())}
        #end if
    #end for
    $samples.design.all_levels
    #if $samples.design.contrasts
        --contrasts '$samples.design.contrasts'
    #end if
#end if
    ]]></token>
    <xml name="samples_output">
        <data name="sheet" format="tabular" from_work_dir="samples" label="${tool.name} on ${on_string}: samples">
            <filter>samples['layout'] == 'conditions'</filter>
        </data>
    </xml>
</macros>
