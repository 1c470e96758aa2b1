<!-- What the samples are and what to compare, for the all-in-one tool and for plan. -->
<macros>
    <xml name="samples" tokens="formats,files,help" token_collections="list">
        <conditional name="samples">
            <param name="layout" type="select" label="What do you have?">
                <option value="conditions" selected="true">Samples for each condition</option>
                <option value="sheet">All samples together, and a sample sheet (for batches, covariates and trends)</option>
                <option value="counts">One table of counts, or a matrix of single cells</option>
            </param>
            <when value="conditions">
                <section name="control" title="Reference condition" expanded="true" help="Changes are reported against this one.">
                    <param argument="--reference" type="text" value="control" optional="false" label="Name">
                        <expand macro="any_text"/>
                        <validator type="empty_field"/>
                    </param>
                    <param name="files" type="data_collection" collection_type="@COLLECTIONS@" format="@FORMATS@" label="@FILES@" help="@HELP@"/>
                </section>
                <repeat name="others" title="Other condition" min="1" default="1">
                    <param name="condition" type="text" value="treated" optional="false" label="Name">
                        <expand macro="any_text"/>
                        <validator type="empty_field"/>
                    </param>
                    <param name="files" type="data_collection" collection_type="@COLLECTIONS@" format="@FORMATS@" label="@FILES@" help="@HELP@"/>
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
                <param name="files" type="data_collection" collection_type="@COLLECTIONS@" format="@FORMATS@" label="@FILES@" help="@HELP@"/>
                <expand macro="sheet" names="as in the collection, with or without .bam"/>
                <expand macro="assay"/>
                <yield name="genes"/>
                <expand macro="design"/>
            </when>
            <when value="counts">
                <param argument="--counts" type="data" format="tabular,tsv,csv,txt,tabular.gz,xlsx,h5ad" label="Count table" help="A row a poly(A) site or a transcript, and a column a sample. Or an h5ad of cells by sites, which needs no sample sheet."/>
                <expand macro="sheet" names="as the count table's columns are headed" optional="true"/>
                <yield name="optional_genes"/>
                <expand macro="design"/>
            </when>
        </conditional>
    </xml>
    <xml name="sheet" tokens="names" token_optional="false">
        <param name="sheet" type="data" format="tabular,tsv,csv,txt,xlsx" optional="@OPTIONAL@" label="Sample sheet" help="A row a sample, with the columns sample (@NAMES@) and condition, and any others such as donor or batch."/>
    </xml>
    <xml name="design">
        <expand macro="reference"/>
        <expand macro="blocking"/>
        <section name="design" title="Other designs">
            <expand macro="design_form"/>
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
    #for $element in $datasets
        #set $dataset, $minus = ($element['forward'], str($element['reverse'])) if $element.is_collection else ($element, None)
        #silent $named.append({'name': str($element.element_identifier), 'path': str($dataset), 'suffix': str($dataset.ext), 'minus': $minus})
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
    #if $samples.sheet
        ln -s '$samples.sheet' samples &&
    #end if
    ln -s '$samples.counts' count_table
#end if
    ]]></token>
    <!-- Sets $questions, the options that say what to compare, and $design, which also names the sheet. -->
    <token name="@DESIGN@"><![CDATA[
#if $samples.layout == 'conditions'
    #set $options = quote('--reference=' + str($samples.control.reference).strip())
    #set $options += ' --blocking pair' if $samples.pairs != 'none' else ''
#else
    @DESIGN_OPTIONS@
#end if
#set $questions = $options + (' --counts count_table' if $samples.layout == 'counts' else ' --assay %s' % $samples.assay)
#set $design = $questions + (' --input samples' if $samples.layout != 'counts' or $samples.sheet else '')
    ]]></token>
    <xml name="samples_output">
        <data name="sheet" format="tabular" from_work_dir="samples" label="${tool.name} on ${on_string}: samples">
            <filter>samples['layout'] == 'conditions'</filter>
        </data>
    </xml>
</macros>
