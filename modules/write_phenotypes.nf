include { mergeParts ; stubFiles ; writeVersions } from './helpers/shell'

process WRITE_PHENOTYPES {
    label 'process_single'

    input:
    tuple val(options), path(files, stageAs: 'inputs/?/*'), path(references, stageAs: 'references/*')
    path parts, stageAs: 'parts/?'

    output:
    path 'part', emit: part
    path 'versions.yml', emit: versions

    script:
    """
    ${mergeParts()}
    write_phenotypes.py --results results ${options} --outdir part/qtl
    ${writeVersions(task, workflow.manifest.version)}
    """

    stub:
    stubFiles(['part/qtl/phenotypes.bed.gz', 'part/qtl/covariates.tsv'])
}
