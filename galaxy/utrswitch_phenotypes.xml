<tool id="utrswitch_phenotypes" name="utrswitch phenotypes" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>writes usage as phenotypes for tensorQTL and QTLtools</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="requirements"/>
    <command detect_errors="exit_code"><![CDATA[
@IMPORTS@
#for $number, $analysis in enumerate($analyses, 1)
    @UNPACK@ && mv results analysis$number && rm -r unpacked &&
#end for
@PHENOTYPES_OPTIONS@
utrswitch phenotypes --quiet --outdir results/qtl $options
    #for $number, $analysis in enumerate($analyses, 1)
        --results analysis$number
    #end for
    #if $sheet
        --input '$sheet'
    #end if
    && cd results && python -I -m zipfile -c ../qtl.zip qtl
    ]]></command>
    <inputs>
        <param name="analyses" type="data" format="zip" multiple="true" label="Analysis" help="From utrswitch, or from utrswitch changepoint or a later step. Choose several to join batches that were measured at one run's sites."/>
        <param name="sheet" type="data" format="tabular,tsv,csv,txt,xlsx" optional="true" label="Sample sheet to take columns from" help="If empty: that of the analysis."/>
        <expand macro="phenotypes_form"/>
    </inputs>
    <outputs>
        <expand macro="phenotype_outputs"/>
        <data name="folder" format="zip" from_work_dir="qtl.zip" label="${tool.name} on ${on_string}: all files, with indexes"/>
    </outputs>
    <tests>
        <test expect_num_outputs="4">
            <param name="analyses" value="rnaseq/mdfdr.zip" ftype="zip"/>
            <output name="covariates">
                <assert_contents>
                    <has_text_matching expression="\tcontrol_1\t.*\ttreated_3\n"/>
                </assert_contents>
            </output>
            <output name="folder" ftype="zip">
                <assert_contents>
                    <has_archive_member path="qtl/phenotypes.tsv">
                        <has_text_matching expression="\nG\d+:" min="10"/>
                    </has_archive_member>
                </assert_contents>
            </output>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Filters, imputes and normalises each sample's usage at every well-supported site, for mapping 3'aQTLs. The covariates are
the libraries' measured biases, hidden factors, and the columns of the sheet that you name.

**Example**

Run *utrswitch* on a cohort, and choose its *analysis* here. Download *all files, with indexes*, and give
``phenotypes.bed.gz`` and ``covariates.tsv`` to tensorQTL. To add a batch, run *utrswitch* on it with the first analysis as
*Results of an earlier run*, and choose both analyses here.
    ]]></help>
    <expand macro="citations"/>
</tool>
