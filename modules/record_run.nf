include { mergeParts ; stubFiles ; writeVersions } from './helpers/shell'

// A function's result is no part of a task's hash, so a resumed run that changes nothing keeps its record.
def startTime() {
    workflow.start.toEpochSecond()
}

process RECORD_RUN {
    label 'process_single'

    input:
    // Not a collected file: that gets a new path in every run, so a resumed run would repeat the task.
    stdin
    path parts, stageAs: 'parts/?'

    output:
    path 'part', emit: part
    path 'summary.txt', emit: summary
    path 'versions.yml', emit: versions

    script:
    """
    cat > request.json
    ${mergeParts()}
    record_run.py --request request.json --started ${startTime()} --results results --outdir part 2>&1 | tee summary.txt
    ${writeVersions(task, workflow.manifest.version)}
    """

    stub:
    stubFiles(['part/run.json', 'summary.txt'])
}
