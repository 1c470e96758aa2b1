// Pieces of the tasks' scripts.

def quoted(word) {
    "'" + word.toString().replace("'", "'\\''") + "'"
}

// An optional input is staged under a fixed name, or not at all.
def ifStaged(files, words) {
    files ? words : ''
}

def mergeParts() {
    'mkdir -p results && for number in $(ls parts | sort -n); do cp -RL "parts/$number/." results; done'
}

// Naming the release makes it part of each task's hash, so -resume uses nothing that another release made.
def writeVersions(task, release) {
    def format = '"%s":\\n    utrswitch: %s\\n    pipeline: %s\\n'
    "printf '${format}' ${task.process} \"\$(utrswitch --version | cut -d ' ' -f 2)\" ${release} > versions.yml"
}

def stubFiles(names) {
    def words = (names + ['versions.yml']).collect { name -> quoted(name) }.join(' ')
    "for name in ${words}; do mkdir -p \"\$(dirname \"\$name\")\" && touch \"\$name\"; done"
}
