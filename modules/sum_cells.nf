include { ifStaged ; stubFiles ; writeVersions } from './helpers/shell'

process SUM_CELLS {
    label 'process_medium'

    input:
    tuple val(options), path(files, stageAs: 'inputs/?/*'), path(references, stageAs: 'references/*')
    path 'plan.json'
    path regions, stageAs: 'regions.tsv'
    path coverage, stageAs: 'coverage/*'
    path libraries, stageAs: 'libraries.json'

    output:
    path 'part', emit: part
    path 'versions.yml', emit: versions

    script:
    """
    sum_cells.py --plan plan.json ${ifStaged(regions, '--regions regions.tsv')} ${ifStaged(coverage, '--coverage coverage --libraries libraries.json')} \\
        ${options} --threads ${task.cpus} --outdir part
    ${writeVersions(task, workflow.manifest.version)}
    """

    stub:
    stubFiles(['part/cells.h5ad', 'part/sites.tsv', 'part/notes/cells.json'])
}
