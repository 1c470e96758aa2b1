// Puts results in --outdir. publishDir would leave an earlier run's files among them, and overwrite other people's.
// What goes, stays or is set aside is decided by the package, in LIST_MOVES.

include { identity } from './files'

def checkOutdir(outdir) {
    if (workflow.stubRun && outdir.resolve('run.json').exists() && outdir.resolve('run.json').size()) {
        error("${outdir} holds real results, which -stub-run would replace. Choose another --outdir.")
    }
}

// Every file under these folders, by its path inside them.
def filesIn(folders, prefix) {
    folders.collectMany { folder -> folder.listFiles() as List }.collectEntries { path ->
        path.isDirectory() ? filesIn([path], prefix + path.name + '/') : [(prefix + path.name): path]
    }
}

def publication(options, parts, coverage, versions, adding) {
    def outdir = options.outdir
    def tree = filesIn(parts, '') + coverage.collectEntries { path -> ['coverage/' + path.name, path] }
    def inside = outdir.exists() ? identity(outdir) + '/' : null
    def read = options.inputs.collect { path -> identity(path) }.findAll { path -> inside && path.startsWith(inside) }
    def task = [parts, coverage, versions, inside ? outdir : [], groovy.json.JsonOutput.toJson(read.collect { path -> path - inside }), adding]
    // A resumed run that changed nothing has the same run.json.
    def is_done = tree.every { name, path ->
        def target = outdir.resolve(name)
        def is_alike = target.exists() && target.size() == path.size() && target.isLink() == (options.publish_dir_mode == 'symlink')
        is_alike && (name != 'run.json' || target.text == path.text)
    }
    [options: options, task: task, is_done: is_done, tree: tree + versions.collectEntries { path -> ['pipeline_info/' + path.name, path] }]
}

// In a move, results/ stands for the new files and outdir/ for --outdir.
def carryOut(publication, moves, records) {
    def outdir = publication.options.outdir
    def sources = publication.tree + filesIn([records], '.utrswitch/')
    moves.each { from, to ->
        def source = from.startsWith('results/') ? sources[from - 'results/'] : outdir.resolve(from - 'outdir/')
        def target = to ? outdir.resolve(to - 'outdir/') : null
        def mode = from.startsWith('results/.utrswitch/') ? 'copy' : publication.options.publish_dir_mode
        target?.parent?.mkdirs()
        if (from.startsWith('results/')) {
            mode == 'copy' ? source.copyTo(target) : source.mklink(target, hard: mode == 'link')
        }
        else {
            target ? source.moveTo(target) : source.delete()
            if (source.scheme == 'file' && source.parent != outdir && !source.parent.list()) {
                source.parent.delete()
            }
        }
    }
}
