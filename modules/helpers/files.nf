// Users' files, which may be local or in a bucket.

def inputFile(location, owner, may_be_folder = false) {
    def path = file(location, glob: false)
    if (!path.exists() || (path.isDirectory() && !may_be_folder)) {
        error("${owner}: there is no file ${location}. Check the path.")
    }
    // Nextflow writes a staged file's path into a shell script, and does not escape these.
    def unsafe = [path.toUriString(), identity(path)].find { text -> text.find('[$*?\\[\\]{}\\p{Cntrl}]') }
    if (unsafe) {
        error("${owner}: Nextflow cannot stage ${unsafe}. Rename it, so that its path has none of \$ * ? [ ] { }.")
    }
    path
}

def identity(path) {
    path.scheme == 'file' ? path.toRealPath().toString() : path.toUriString()
}

def indexesOf(fasta) {
    ['.fai', '.gzi']
        .collect { suffix -> fasta.resolveSibling(fasta.name + suffix) }
        .findAll { index -> index.exists() && index.lastModified() >= fasta.lastModified() }
}

def readJson(path) {
    new groovy.json.JsonSlurperClassic().parseText(path.getText('UTF-8'))
}
