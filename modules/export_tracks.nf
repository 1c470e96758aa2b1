include { mergeParts ; stubFiles ; writeVersions } from './helpers/shell'

process EXPORT_TRACKS {
    label 'process_single'

    input:
    tuple val(options), path(files, stageAs: 'inputs/?/*'), path(references, stageAs: 'references/*')
    path parts, stageAs: 'parts/?'

    output:
    path 'part', emit: part
    path 'versions.yml', emit: versions

    script:
    """
    ${mergeParts()}
    export_tracks.py --results results ${options} --outdir part
    ${writeVersions(task, workflow.manifest.version)}
    """

    stub:
    stubFiles(['part/stub/sites.bed', 'part/notes/export.json'])
}
