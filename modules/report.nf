include { mergeParts ; stubFiles ; writeVersions } from './helpers/shell'

process REPORT {
    label 'process_single'

    input:
    tuple val(options), path(files, stageAs: 'inputs/?/*'), path(references, stageAs: 'references/*')
    path parts, stageAs: 'parts/?'
    path coverage, stageAs: 'results/coverage/*'

    output:
    path 'part', emit: part
    path 'versions.yml', emit: versions

    script:
    """
    ${mergeParts()}
    report.py --results results ${options} --outdir part
    ${writeVersions(task, workflow.manifest.version)}
    """

    stub:
    stubFiles(['part/report.html', 'part/report.ipynb', 'part/explore.ipynb'])
}
