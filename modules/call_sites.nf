include { ifStaged ; stubFiles ; writeVersions } from './helpers/shell'

process CALL_SITES {
    label 'process_medium'

    input:
    tuple val(options), path(files, stageAs: 'inputs/?/*'), path(references, stageAs: 'references/*')
    path 'plan.json'
    path regions, stageAs: 'regions.tsv'
    path coverage, stageAs: 'coverage/*'
    path 'libraries.json'

    output:
    path 'part', emit: part
    path 'versions.yml', emit: versions

    script:
    """
    call_sites.py --plan plan.json ${ifStaged(regions, '--regions regions.tsv')} --coverage coverage --libraries libraries.json \\
        ${options} --threads ${task.cpus} --outdir part
    ${writeVersions(task, workflow.manifest.version)}
    """

    stub:
    stubFiles(['part/sites.tsv', 'part/notes/sites.json'])
}
