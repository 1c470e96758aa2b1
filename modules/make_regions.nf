include { quoted ; stubFiles ; writeVersions } from './helpers/shell'

process MAKE_REGIONS {
    label 'process_single'

    input:
    path annotation, stageAs: 'annotation/*'

    output:
    path 'part', emit: part
    path 'versions.yml', emit: versions

    script:
    """
    make_regions.py --annotation ${quoted(annotation)} --output part/regions.tsv --outdir part
    ${writeVersions(task, workflow.manifest.version)}
    """

    stub:
    stubFiles(['part/regions.tsv', 'part/notes/regions.json'])
}
