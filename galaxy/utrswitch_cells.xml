<tool id="utrswitch_cells" name="utrswitch cells" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>counts single cells at poly(A) sites, and sums them by donor and type</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="requirements"/>
    <command detect_errors="exit_code"><![CDATA[
@IMPORTS@
#set $files = '--plan results/plan.json'
#if $samples.analysis
    #set $analysis, $done = $samples.analysis, 'plan.json'
    #set $files += ' --regions results/regions.tsv'
    @UNPACK@ && @REFUSE_IF_DONE@ &&
#end if
#set $links = 'results/coverage'
@MAKE_SHEET@ &&
@DESIGN@
#set $given = [('--cells', 'files', [$single_cells.cells])]
@SET_OPTIONS@
utrswitch plan --quiet --output results/plan.json $design $options &&
#if $samples.layout != 'counts'
    #set $files += ' --coverage results/coverage'
    @LIBRARIES_OPTIONS@
    utrswitch libraries --quiet @THREADS@ --outdir results $files $options &&
    #set $files += ' --libraries results/libraries.json'
#end if
@CELLS_OPTIONS@
utrswitch cells --quiet @THREADS@ --outdir results $files $questions $options &&
@PACK@
    ]]></command>
    <expand macro="files_json"/>
    <inputs>
        <expand macro="samples" formats="parquet" files="Samples from utrswitch coverage" help="A collection with one dataset for each library of cells.">
            <token name="genes">
                <param name="analysis" type="data" format="zip" label="Regions" help="The analysis from utrswitch regions."/>
            </token>
            <token name="optional_genes">
                <param name="analysis" type="data" format="zip" optional="true" label="Regions" help="The analysis from utrswitch regions. Needed if the sites name no gene."/>
            </token>
        </expand>
        <expand macro="cells_form"/>
    </inputs>
    <outputs>
        <expand macro="cells_output"/>
        <data name="scores" format="tabular" from_work_dir="results/cells/scores.tsv" label="${tool.name} on ${on_string}: each cell's score of 3'UTR length"/>
        <data name="sites" format="tabular" from_work_dir="results/sites.tsv" label="${tool.name} on ${on_string}: poly(A) sites"/>
        <expand macro="analysis_output"/>
    </outputs>
    <tests>
        <test expect_num_outputs="4">
            <conditional name="samples">
                <param name="layout" value="counts"/>
                <param name="counts" value="cells/true_cells.h5ad" ftype="h5ad"/>
            </conditional>
            <output name="scores">
                <assert_contents>
                    <has_text_matching expression="^sample\tbarcode\t.*\tscore"/>
                    <has_n_lines min="100"/>
                </assert_contents>
            </output>
            <output name="results" ftype="zip">
                <assert_contents>
                    <has_archive_member path="results/plan.json">
                        <has_text text="_vs_rest"/>
                    </has_archive_member>
                </assert_contents>
            </output>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Takes the place of *utrswitch plan* and *utrswitch sites* for single cells. It calls poly(A) sites over all cells, counts
each cell's molecules at them, and sums the cells of each donor and type, so that donors are the replicates. By default,
each type is compared with the rest, and the conditions within each type.

**Example**

Put Cell Ranger's BAM files through *utrswitch coverage*. Choose that collection with a sample sheet, the analysis from
*utrswitch regions*, and a table with the columns ``barcode``, ``sample`` and ``cell_type``. After a new clustering,
start again from here: the BAM files are not read twice. Scanpy opens *cells by sites*.

@HELP_STEPS@
    ]]></help>
    <expand macro="citations"/>
</tool>
