include { stubFiles ; writeVersions } from './helpers/shell'

process MDFDR {
    label 'process_single'

    input:
    tuple val(options), path(files, stageAs: 'inputs/?/*'), path(references, stageAs: 'references/*')
    path tests, stageAs: 'tests/?/*', arity: '1..*'

    output:
    path 'part', emit: part
    path 'versions.yml', emit: versions

    script:
    """
    mdfdr.py ${tests.collect { path -> '--tests ' + path }.join(' ')} ${options} --outdir part
    ${writeVersions(task, workflow.manifest.version)}
    """

    stub:
    stubFiles(['part/stub/switches.tsv', 'part/stub/genes.tsv', 'part/notes/mdfdr.json'])
}
