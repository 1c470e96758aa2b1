include { quoted ; stubFiles ; writeVersions } from './helpers/shell'

// The samples' files are not staged here: the workflow looks for them, wherever they are.
def planCommand(sheet, base_dir, options) {
    "plan_run.py ${sheet ? '--input ' + quoted(sheet) : ''} --base-dir ${quoted(base_dir)} --skip-file-check ${options} --output part/plan.json"
}

process PLAN_RUN {
    label 'process_single'

    input:
    tuple val(options), path(files, stageAs: 'inputs/?/*'), path(references, stageAs: 'references/*')
    tuple path(sheet, stageAs: 'sheet/*'), val(base_dir)

    output:
    path 'part', emit: part
    path 'versions.yml', emit: versions

    script:
    """
    ${planCommand(sheet, base_dir, options)}
    ${writeVersions(task, workflow.manifest.version)}
    """

    // Even a stub run needs the real plan, which decides what tasks follow.
    stub:
    """
    ${planCommand(sheet, base_dir, options)}
    ${stubFiles([])}
    """
}
