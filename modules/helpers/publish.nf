// Puts a run's results in --outdir, in place of those of an earlier run.
//
// publishDir would leave the earlier run's other files among the new ones, and overwrite files that are not ours.
// Here a record says which files the pipeline published. Any other that is in the way is moved to set_aside/.

include { identity ; readJson } from './files'

def recordFile(outdir) {
    outdir.resolve('pipeline_info/published.json')
}

def readRecord(outdir) {
    def path = recordFile(outdir)
    def record = path.exists() ? readJson(path) : [files: [:]]
    if (path.exists() && record.format_version != 1) {
        error("${path}: this was written by a later utrswitch. Upgrade, or choose another --outdir.")
    }
    record
}

def writeRecord(outdir, files) {
    def scratch = recordFile(outdir).resolveSibling('published.partial')
    scratch.parent.mkdirs()
    scratch.setText(groovy.json.JsonOutput.toJson([format_version: 1, stub: workflow.stubRun, files: files]), 'UTF-8')
    scratch.moveTo(recordFile(outdir))
}

def checkOutdir(outdir) {
    if (outdir.resolve('plan.json').exists() && !recordFile(outdir).exists()) {
        error("${outdir} holds results that the pipeline did not write. Move them, or choose another --outdir.")
    }
    if (workflow.stubRun && readRecord(outdir).stub == false) {
        error("${outdir} holds real results, which -stub-run would replace. Choose another --outdir.")
    }
}

// Every file under these folders, by its path inside them.
def filesIn(folders, prefix = '') {
    def tree = [:]
    folders.each { folder ->
        folder.listFiles().each { path ->
            tree.putAll(path.isDirectory() ? filesIn([path], "${prefix}${path.name}/") : [("${prefix}${path.name}".toString()): path])
        }
    }
    tree
}

// run.json leaves first and arrives last, so it is there only while the tables are whole.
def publish(tree, options) {
    def outdir = options.outdir
    def earlier = readRecord(outdir).files
    def inputs = options.inputs.collect { path -> identity(path) }.toSet()
    def present = (tree.keySet() + earlier.keySet()).findAll { name -> isThere(outdir.resolve(name)) }
    def ours = present.findAll { name -> isUnchanged(outdir.resolve(name), earlier[name]) }
    def read = present.findAll { name -> outdir.resolve(name).exists() && inputs.contains(identity(outdir.resolve(name))) }
    def lost = read.find { name -> tree[name] && !isCopy(outdir.resolve(name), tree[name]) }
    if (lost) {
        error("${outdir.resolve(lost)} is an input, and a result would take its place. Choose another --outdir, and add -resume.")
    }
    def current = ours.findAll { name -> earlier[name].source == sourceOf(tree[name], options) }
    def reruns_from_coverage = read.any { name -> name.startsWith('coverage/') }
    def spared = present.findAll { name -> reruns_from_coverage && name.startsWith('coverage/') && !tree[name] }
    def staying = current + read + spared

    def files = earlier.subMap(ours.intersect(staying))
    writeRecord(outdir, tree.collectEntries { name, _path -> [name, [:]] } + earlier)
    (present - staying).sort { name -> name != 'run.json' }.each { name -> takeAway(outdir, name, ours.contains(name)) }
    (tree.keySet() - staying).sort { name -> name == 'run.json' }.each { name ->
        def target = place(tree[name], outdir.resolve(name), options.publish_dir_mode)
        files[name] = [source: sourceOf(tree[name], options), size: target.size(), modified: target.lastModified()]
    }
    writeRecord(outdir, files)
}

def sourceOf(path, options) {
    path == null ? null : "${options.publish_dir_mode} ${path.lastModified()} ${path.toUriString()}".toString()
}

def isThere(path) {
    path.exists() || path.isLink()
}

def isUnchanged(path, recorded) {
    recorded && (!path.exists() || (recorded.get('size') == path.size() && recorded.modified == path.lastModified()))
}

def isCopy(first, second) {
    first.size() == second.size() && java.nio.file.Files.mismatch(first, second) == -1
}

def takeAway(outdir, name, is_ours) {
    def path = outdir.resolve(name)
    if (is_ours) {
        path.delete()
    }
    else {
        def aside = outdir.resolve("set_aside/${workflow.start.toEpochSecond()}/${name}")
        aside.parent.mkdirs()
        path.moveTo(aside)
        log.warn("Moved ${name} to ${aside.toUriString()}, since no earlier run left it as it was.")
    }
    if (path.scheme == 'file' && path.parent != outdir && !path.parent.list()) {
        path.parent.delete()
    }
}

def place(source, target, mode) {
    target.parent.mkdirs()
    if (mode == 'copy') {
        source.copyTo(target)
    }
    else {
        source.mklink(target, hard: mode == 'link')
    }
    target
}
