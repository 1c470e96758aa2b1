include { mergeParts ; stubFiles ; writeVersions } from './helpers/shell'

process COMPARE_CONTRASTS {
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
    compare_contrasts.py --results results ${options} --outdir part
    ${writeVersions(task, workflow.manifest.version)}
    """

    stub:
    stubFiles(['part/comparison/genes.tsv', 'part/notes/compare.json'])
}
