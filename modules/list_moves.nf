include { mergeParts ; quoted } from './helpers/shell'

// Only reads --outdir, of which a cloud task has a copy. The workflow makes the moves.
process LIST_MOVES {
    label 'process_single'
    cache false

    input:
    tuple path(parts, stageAs: 'parts/?'), path(coverage, stageAs: 'results/coverage/*'), path(versions, stageAs: 'results/pipeline_info/*'), path(earlier, stageAs: 'outdir'), val(inputs), val(adding)

    output:
    tuple path('moves.json'), path('results/.utrswitch', hidden: true), path('warnings.txt'), emit: moves

    script:
    listMoves(inputs, adding)

    stub:
    listMoves(inputs, adding)
}

def listMoves(inputs, adding) {
    """
    if [ -L outdir ] && [ ! -e outdir ]; then echo 'Error: tasks cannot see --outdir. Put it on the shared file system.' >&2; exit 1; fi
    ${mergeParts()}
    printf %s ${quoted(inputs)} > inputs.json
    list_moves.py --results results --earlier outdir --inputs inputs.json ${adding ? '--adding' : ''} --output moves.json 2>&1 | tee warnings.txt
    """
}
