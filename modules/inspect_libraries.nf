include { ifStaged ; stubFiles ; writeVersions } from './helpers/shell'

process INSPECT_LIBRARIES {
    label 'process_low'

    input:
    tuple val(options), path(files, stageAs: 'inputs/?/*'), path(references, stageAs: 'references/*')
    path 'plan.json'
    path regions, stageAs: 'regions.tsv'
    path coverage, stageAs: 'coverage/*'

    output:
    path 'part', emit: part
    path 'versions.yml', emit: versions

    script:
    """
    inspect_libraries.py --plan plan.json ${ifStaged(regions, '--regions regions.tsv')} --coverage coverage \\
        ${options} --threads ${task.cpus} --outdir part
    ${writeVersions(task, workflow.manifest.version)}
    """

    stub:
    stubFiles(['part/libraries.json', 'part/notes/libraries.json'])
}
