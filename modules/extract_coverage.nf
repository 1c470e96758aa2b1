include { quoted ; stubFiles ; writeVersions } from './helpers/shell'

process EXTRACT_COVERAGE {
    tag "${name}"
    label 'process_low'

    input:
    tuple val(name), val(flags), path(reads, stageAs: 'reads/?/*', arity: '1..*'), val(options), path(files, stageAs: 'inputs/?/*'), path(references, stageAs: 'references/*')

    output:
    path "${name}.parquet", emit: coverage
    path 'versions.yml', emit: versions

    script:
    def inputs = [flags, reads].transpose().collect { flag, path -> flag + ' ' + quoted(path) }.join(' ')
    """
    extract_coverage.py ${inputs} ${options} --threads ${task.cpus} --output ${quoted(name + '.parquet')}
    ${writeVersions(task, workflow.manifest.version)}
    """

    stub:
    stubFiles([name + '.parquet'])
}
