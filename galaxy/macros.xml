<macros>
    <import>macros_options.xml</import>
    <import>macros_samples.xml</import>
    <token name="@TOOL_VERSION@">0.2.0</token>
    <token name="@VERSION_SUFFIX@">0</token>
    <token name="@PROFILE@">26.0</token>
    <xml name="requirements">
        <requirements>
            <requirement type="package" version="@TOOL_VERSION@">utrswitch</requirement>
            <container type="docker">localhost/utrswitch:@TOOL_VERSION@</container>
        </requirements>
        <version_command>utrswitch --version</version_command>
    </xml>
    <token name="@THREADS@">--threads \${GALAXY_SLOTS:-1}</token>

    <!-- Users' text reaches the shell through quote() alone, so nothing in it needs to be rewritten. -->
    <token name="@IMPORTS@"><![CDATA[
#import re
#from shlex import quote
    ]]></token>
    <xml name="any_text">
        <sanitizer sanitize="false"/>
        <validator type="regex" message="Use one line of text, with no tab.">^[^\x00-\x1f]*\Z</validator>
    </xml>

    <!-- Turns $given, from macros_options.xml, into $options. Results name their inputs, so datasets are linked under their names. -->
    <token name="@SET_OPTIONS@"><![CDATA[
#set $words = []
#for $flag, $holds, $value in $given
    #if $holds == 'files'
        #for $number, $dataset in enumerate(filter(None, $value), 1)
            #set $folder = '%s%d' % ($flag[2:], $number)
            #set $link = $folder + '/' + re.sub(r'^\.|[^A-Za-z0-9._-]+', '_', str($dataset.element_identifier))[:100]
            #if $dataset.ext in ('xlsx', 'h5ad') and not $link.endswith('.' + $dataset.ext)
                #set $link += '.' + $dataset.ext
            #end if
            mkdir -p $folder && ln -sf '$dataset' '$link' &&
            #silent $words.append($flag + '=' + $link)
        #end for
    #elif $holds == 'analysis'
        #if $value
            python -I -m zipfile -e '$value' earlier &&
            #silent $words.append($flag + '=earlier/results')
        #end if
    #elif $holds == 'switch'
        #silent $words.extend(str($value).split())
    #elif str($value).strip() and ($holds == 'value' or $value)
        #silent $words.append($flag + '=' + str($value).strip())
    #end if
#end for
#set $options = ' '.join(map(quote, $words))
    ]]></token>
    <xml name="annotation" token_optional="false" token_help="">
        <param argument="--annotation" type="data" format="gtf,gtf.gz,gff3,gff3.gz,gff,bed" optional="@OPTIONAL@" label="Gene annotation" help="GTF, GFF3, BED12 or a BED6 of 3'UTRs, for the assembly that the reads were aligned to. @HELP@"/>
    </xml>

    <!-- The step tools hand on the results folder as one ZIP file. Each step adds its part. -->
    <xml name="analysis_input" tokens="after">
        <param name="analysis" type="data" format="zip" label="Analysis so far" help="The analysis from @AFTER@."/>
    </xml>
    <xml name="analysis_output">
        <data name="results" format="zip" from_work_dir="results.zip" label="${tool.name} on ${on_string}: analysis">
            <yield/>
        </data>
    </xml>
    <!-- Anyone can upload a ZIP file, so nothing in it may land beside the job's links or on Python's path. -->
    <token name="@UNPACK@"><![CDATA[
python -I -m zipfile -e '$analysis' unpacked &&
if [ ! -d unpacked/results ]; then
    echo 'Error: This ZIP file is not an analysis. Choose the one from the step before.' >&2;
    exit 1;
fi &&
mv unpacked/results results
    ]]></token>
    <token name="@PACK@">python -I -m zipfile -c results.zip results</token>
    <token name="@COUNTS@"><![CDATA[\$(for table in results/counts.tsv results/sites.tsv; do [ -e \$table ] && echo --counts \$table; done)]]></token>
    <!-- A step that ran twice would leave later results beside tables that they were not made from. -->
    <token name="@REFUSE_IF_DONE@"><![CDATA[
if [ -e 'results/$done' ]; then
    echo 'Error: This analysis has been through this step already. Choose the one from the step before.' >&2;
    exit 1;
fi
    ]]></token>

    <xml name="tables_output" tokens="name,file,label">
        <collection name="@NAME@" type="list" label="${tool.name} on ${on_string}: @LABEL@">
            <discover_datasets directory="results" pattern="(?P&lt;designation&gt;[^/]+)/@FILE@\.tsv$" recurse="true" match_relative_path="true" format="tabular"/>
            <yield/>
        </collection>
    </xml>
    <xml name="cells_output">
        <data name="matrix" format="h5ad" from_work_dir="results/cells.h5ad" label="${tool.name} on ${on_string}: cells by sites">
            <yield/>
        </data>
    </xml>
    <xml name="phenotype_outputs">
        <data name="phenotypes" format="bgzip" from_work_dir="results/qtl/phenotypes.bed.gz" label="${tool.name} on ${on_string}: phenotypes for tensorQTL">
            <yield/>
        </data>
        <data name="qtltools" format="bgzip" from_work_dir="results/qtl/phenotypes.qtltools.bed.gz" label="${tool.name} on ${on_string}: phenotypes for QTLtools">
            <yield/>
        </data>
        <data name="covariates" format="tabular" from_work_dir="results/qtl/covariates.tsv" label="${tool.name} on ${on_string}: covariates">
            <yield/>
        </data>
    </xml>
    <!-- A default Galaxy shows a web page as its source text, so the report in the history is the PDF. -->
    <xml name="report_outputs">
        <data name="report" format="pdf" from_work_dir="results/report.pdf" label="${tool.name} on ${on_string}: report"/>
        <collection name="tracks" type="list:list" label="${tool.name} on ${on_string}: browser tracks">
            <discover_datasets directory="results" pattern="(?P&lt;identifier_0&gt;(?!apaeval/)[^/]+)/(?P&lt;identifier_1&gt;[^/]+)\.bed$" recurse="true" match_relative_path="true" format="bed"/>
        </collection>
    </xml>

    <xml name="has_report">
        <output name="report" ftype="pdf">
            <assert_contents>
                <has_size min="100000"/>
            </assert_contents>
        </output>
    </xml>
    <xml name="has_switches">
        <assert_contents>
            <has_line_matching expression="region_id\tgene_id\tgene_name\t.*\tcall.*"/>
            <has_line_matching expression="[^\t]+\tG\d+\t.*\tshortened(\t.*)?"/>
            <has_line_matching expression="[^\t]+\tG\d+\t.*\tlengthened(\t.*)?"/>
        </assert_contents>
    </xml>

    <token name="@HELP_STEPS@"><![CDATA[
**The step tools**

The tool *utrswitch* does everything in one job. The step tools read each sample in a job of its own, and let you
repeat one step with other options. Each hands the next an *analysis*: a ZIP file of the results so far.

============ ==============================================================================
Data         Order of steps
============ ==============================================================================
RNA-seq      regions and coverage, plan, changepoint, mdfdr, (enrich), report
3'-end reads regions and coverage, plan, sites, mbeta, changepoint, mdfdr, (enrich), report
Counts       (regions), plan, mbeta, changepoint, mdfdr, (enrich), report
Single cells regions and coverage, cells, mbeta, changepoint, mdfdr, (enrich), report
============ ==============================================================================
    ]]></token>
    <token name="@HELP_SWITCHES@"><![CDATA[
The table of switches has a row for each 3' end. Every sign is the target condition's, against the reference.

=================================== ===============================================================
Column                              Meaning
=================================== ===============================================================
``call``                            ``shortened``, ``lengthened`` or ``none``, in the target
``site``, ``site_low``, ``_high``   Last base of the shorter isoform, and its 95% interval
``usage_reference``, ``_target``    Share of transcripts that reach past the site, from 0 to 1
``delta_usage``                     Target minus reference: below 0 is shorter in the target
``q_value``                         False discovery rate for any change in the region
``status``                          ``tested``, or why not
=================================== ===============================================================
    ]]></token>
    <token name="@HELP_REPORT@"><![CDATA[
The *report* in your history is a PDF. For the report as a web page, with all genes in tables that you can search and
sort, download the *analysis*, unzip it, and open ``results/report.html``. Its figures are in ``results/report_files``.
    ]]></token>

    <xml name="citations">
        <citations>
            <citation type="bibtex">@misc{utrswitch, title = {utrswitch @TOOL_VERSION@}, author = {{The utrswitch authors}}}</citation>
            <citation type="doi">10.1093/bioinformatics/btu189</citation>
            <citation type="doi">10.1371/journal.pone.0123658</citation>
        </citations>
    </xml>
</macros>
