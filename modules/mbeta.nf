include { quoted ; stubFiles ; writeVersions } from './helpers/shell'

process MBETA {
    label 'process_medium'

    input:
    tuple val(options), path(files, stageAs: 'inputs/?/*'), path(references, stageAs: 'references/*')
    path 'plan.json'
    path counts, stageAs: 'counts/*'

    output:
    path 'part', emit: part
    path 'versions.yml', emit: versions

    script:
    """
    mbeta.py --plan plan.json --counts ${quoted(counts)} --skip-unsupported ${options} --threads ${task.cpus} --outdir part
    ${writeVersions(task, workflow.manifest.version)}
    """

    stub:
    """
    ${stubFiles(['part/normalised_counts.tsv', 'part/notes/mbeta.json'])}
    echo '{"facts": {"has_sites": true}}' > part/notes/mbeta.json
    """
}
