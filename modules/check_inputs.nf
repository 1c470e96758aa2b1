include { ifStaged ; stubFiles ; writeVersions } from './helpers/shell'

process CHECK_INPUTS {
    label 'process_single'

    input:
    tuple val(options), path(files, stageAs: 'inputs/?/*'), path(references, stageAs: 'references/*')
    path 'plan.json'
    path regions, stageAs: 'regions.tsv'

    output:
    path 'findings.json', emit: findings
    path 'versions.yml', emit: versions

    script:
    """
    check_inputs.py --plan plan.json ${ifStaged(regions, '--regions regions.tsv')} ${options} --output findings.json
    ${writeVersions(task, workflow.manifest.version)}
    """

    stub:
    """
    ${stubFiles([])}
    echo '{"wants_motifs": ${['--mirnas=', '--motifs=', '--features='].any { flag -> options.contains(flag) }}}' > findings.json
    """
}
