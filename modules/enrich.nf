include { mergeParts ; stubFiles ; writeVersions } from './helpers/shell'

process ENRICH {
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
    enrich.py --results results ${options} --outdir part
    ${writeVersions(task, workflow.manifest.version)}
    """

    stub:
    stubFiles(['part/stub/enrichment.tsv', 'part/notes/enrich.json'])
}
