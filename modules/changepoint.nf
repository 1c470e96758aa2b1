include { ifStaged ; quoted ; stubFiles ; writeVersions } from './helpers/shell'

def dataOptions(regions, coverage, counts) {
    def reads = ifStaged(coverage, '--coverage coverage --libraries libraries.json')
    "--plan plan.json ${ifStaged(regions, '--regions regions.tsv')} ${reads} ${counts ? '--counts ' + quoted(counts) : ''}"
}

// Learns across genes, once, so the way that regions are shared out cannot change it.
process CHANGEPOINT_FIT {
    label 'process_medium'

    input:
    tuple val(options), path(files, stageAs: 'inputs/?/*'), path(references, stageAs: 'references/*')
    path 'plan.json'
    path regions, stageAs: 'regions.tsv'
    path coverage, stageAs: 'coverage/*'
    path libraries, stageAs: 'libraries.json'
    path counts, stageAs: 'counts/*'

    output:
    path 'stages/model.json', emit: model
    path 'part', emit: part
    path 'versions.yml', emit: versions

    script:
    """
    changepoint.py --stage fit ${dataOptions(regions, coverage, counts)} \\
        ${options} --threads ${task.cpus} --work stages --outdir part
    ${writeVersions(task, workflow.manifest.version)}
    """

    stub:
    stubFiles(['stages/model.json', 'part/qc/samples.tsv', 'part/notes/changepoint.json'])
}

process CHANGEPOINT_TEST {
    tag "${first}-${last}"
    label 'process_medium'

    input:
    tuple val(options), path(files, stageAs: 'inputs/?/*'), path(references, stageAs: 'references/*')
    path 'plan.json'
    path regions, stageAs: 'regions.tsv'
    path coverage, stageAs: 'coverage/*'
    path libraries, stageAs: 'libraries.json'
    path counts, stageAs: 'counts/*'
    path 'stages/model.json'
    tuple val(first), val(last)

    output:
    path 'stages/shard*', emit: shards
    path 'versions.yml', emit: versions

    script:
    """
    for ((shard = ${first}; shard <= ${last}; shard++)); do
        changepoint.py --stage test --shard \$shard ${dataOptions(regions, coverage, counts)} \\
            ${options} --threads ${task.cpus} --work stages --outdir part
    done
    ${writeVersions(task, workflow.manifest.version)}
    """

    stub:
    stubFiles((first..last).collect { shard -> "stages/shard${shard}.usage.arrow" })
}

process CHANGEPOINT_GATHER {
    label 'process_single'

    input:
    val method
    path 'plan.json'
    path shards, stageAs: 'stages/*'

    output:
    path 'part', emit: part
    path 'part/*/tests.parquet', emit: tests, optional: true
    path 'versions.yml', emit: versions

    script:
    """
    changepoint.py --stage gather --plan plan.json --method ${quoted(method)} --work stages --outdir part
    ${writeVersions(task, workflow.manifest.version)}
    """

    stub:
    stubFiles(['part/usage.tsv', 'part/stub/tests.parquet'])
}
