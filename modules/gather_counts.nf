include { ifStaged ; quoted ; stubFiles ; writeVersions } from './helpers/shell'

// It has no part if the table can be tested as it is.
process GATHER_COUNTS {
    label 'process_single'

    input:
    tuple val(options), path(files, stageAs: 'inputs/?/*'), path(references, stageAs: 'references/*')
    path 'plan.json'
    path regions, stageAs: 'regions.tsv'
    tuple val(names), path(counts, stageAs: 'counts/?/*', arity: '0..*')

    output:
    path 'part', emit: part, optional: true
    path 'versions.yml', emit: versions

    script:
    def links = [counts, names].transpose().collect { path, name -> "ln -s ${quoted('../' + path)} ${quoted('samples/' + name + '.counts')}" }
    """
    mkdir samples
    ${links.join('\n    ')}
    gather_counts.py --plan plan.json ${ifStaged(regions, '--regions regions.tsv')} ${ifStaged(names, '--files samples')} ${options} --outdir part
    ${writeVersions(task, workflow.manifest.version)}
    """

    stub:
    stubFiles(['part/sites.tsv', 'part/notes/gather.json'])
}
