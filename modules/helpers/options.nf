// From Nextflow's params to each task's command line. The values themselves are checked by the package.

include { identity ; indexesOf ; inputFile } from './files'
include { quoted } from './shell'

// Unlike readJson, this parser keeps the order of the options.
def schemaGroups() {
    new groovy.json.JsonSlurper().parseText(projectDir.resolve('nextflow_schema.json').text).get('$defs').values()
}

def parameters() {
    schemaGroups().collectEntries { group -> group.get('properties') }
}

def helpText() {
    def groups = schemaGroups().collect { group ->
        def lines = group.get('properties').collect { name, about ->
            def choices = about.get('enum') ? " [${about.get('enum').join('|')}]" : ''
            def usual = about.get('default') ? " Default: ${about.get('default')}." : ''
            "  --${name}${choices}\n      ${about.description}${usual}"
        }
        "${group.title}\n${lines.join('\n')}"
    }
    (['nextflow run . --input samples.csv --annotation genes.gtf --outdir results [-profile NAME] [-resume]'] + groups).join('\n\n')
}

// A map with every option, in which flags are booleans and files are paths that exist.
def givenOptions(params) {
    def known = parameters()
    def values = underOwnNames(params, known)
    def options = known.collectEntries { name, about -> [name, converted(name, values[name], about)] }
    if (!options.outdir || !(options.input || options.counts || options.test_data)) {
        error('Give --input, the sample sheet, and --outdir. See --help.')
    }
    known.findAll { name, about -> about.holds && options[name] != null }.each { name, about -> filesOf(options, name, about) }
    def needs_image = workflow.containerEngine || workflow.profile.tokenize(',').any { name -> name.endsWith('batch') }
    if (needs_image && !workflow.container) {
        error('This profile needs --container. docs/nextflow.md says how to build the image.')
    }
    options
}

// Nextflow ignores a misspelt option, and keeps the last of a repeated one. Either would change the results unseen.
def underOwnNames(params, known) {
    def own_names = [:]
    known.each { name, about -> ([name] + (about.aliases ?: [])).each { alias -> own_names[spelling(alias)] = name } }
    def ignored = params.ignore_params.toString().tokenize(', ').collect { name -> spelling(name) }
    def values = known.collectEntries { name, _about -> [name, params[name]] }
    params.each { name, value ->
        def own = own_names[spelling(name)]
        if (!own && !ignored.contains(spelling(name)) && !name.startsWith('config_profile_')) {
            error("There is no option --${name}. See --help. If your site's configuration sets it, add it to --ignore_params.")
        }
        if (own && own != name) {
            values[own] = value
        }
    }
    def typed = workflow.commandLine.findAll(/(?<= --)[\w-]+/).collect { name -> own_names[spelling(name)] }
    def repeated = known.find { name, about -> about.list && typed.count(name) > 1 }
    if (repeated) {
        error("Give --${repeated.key} once, with its values separated by commas.")
    }
    values
}

def spelling(name) {
    name.replaceAll('[-_]', '').toLowerCase()
}

// Values of the package's options are handed on as text. PLAN_RUN and CHECK_INPUTS refuse the wrong ones.
def converted(name, value, about) {
    if (value == null || value == '') {
        return about.get('default')
    }
    def text = value instanceof List ? value.join(',') : value.toString()
    def choices = about.type == 'boolean' ? ['true', 'false'] : about.steps ? null : about.get('enum')
    if (choices && !choices.contains(text.toLowerCase())) {
        error("--${name} cannot be '${text}': choose from ${choices.join(', ')}.")
    }
    if (about.format == 'file-path') {
        def items = value instanceof List ? value : about.list && !file(text, glob: false).exists() ? text.tokenize(',') : [text]
        def files = items.collect { item -> inputFile(item.toString().trim(), "--${name}") }
        return about.list ? files : files.first()
    }
    about.format ? file(text, glob: false) : about.type == 'boolean' ? text.toBoolean() : choices ? text.toLowerCase() : text
}

def withSimulated(options, part) {
    def data = part.resolve('data')
    def files = [input: 'samples.csv', annotation: 'genes.gtf', fasta: 'genome.fa', polya_sites: 'atlas.bed']
    def simulated = files.collectEntries { name, file_name -> [name, options[name] ?: data.resolve(file_name)] }
    simulated.gene_sets = options.gene_sets ?: [data.resolve('sets.gmt')]
    simulated.counts = options.test_data == 'counts' ? data.resolve('counts.tsv') : options.counts
    simulated.cells = options.test_data == 'cells' ? data.resolve('cells.csv') : options.cells
    options + simulated + [simulated: [part]]
}

def optionsOf(given, step) {
    given.map { options -> commandLine(options, step) }
}

// The options that a script takes: its words, the files that they name, and the files that must lie side by side.
// A task sees no other option, so changing one reruns only the tasks that it can affect.
def commandLine(options, step) {
    def words = []
    def files = []
    def references = []
    parameters().sort().findAll { name, about -> about.steps?.contains(step) && options[name] != null }.each { name, about ->
        def flag = '--' + name.replace('_', '-')
        if (name == 'fasta') {
            references.addAll([options.fasta] + indexesOf(options.fasta))
            words.add("${flag}=references/${options.fasta.name}")
        }
        else if (about.holds) {
            references.addAll(filesOf(options, name, about))
            words.add("${flag}=references")
        }
        else if (about.format == 'file-path') {
            filesOf(options, name, about).each { path ->
                files.add(path)
                words.add("${flag}=inputs/${files.size()}/${path.name}")
            }
        }
        else if (options[name].toString() != about.get('default')?.toString()) {
            words.add(about.type == 'boolean' ? flag : "${flag}=${options[name]}")
        }
    }
    [words.collect { word -> quoted(word) }.join(' '), files, references]
}

// Of a folder, only the files that the package reads.
def filesOf(options, name, about) {
    if (!about.holds) {
        return about.list ? options[name] : [options[name]]
    }
    def held = about.holds.collect { file_name -> options[name].resolve(file_name) }
    held.findAll { path -> path == held.first() || path.exists() }.collect { path -> inputFile(path.toUriString(), "--${name}") }
}

// As in `utrswitch run`, relative paths start from the launch folder if only that has any of the files.
def startsFromLaunchDir(options, plan) {
    def base = options.input?.parent?.toUriString() + '/'
    def relative = plan.samples.collectMany { sample -> sample.files }.findAll { path -> path.startsWith(base) }.collect { path -> path - base }
    relative.any { path -> launchDir.resolve(path).exists() } && !relative.any { path -> options.input.parent.resolve(path).exists() }
}

// Each sample's name, and its files with their strands. Only here can links to one file be told apart from two files.
def sampleFiles(plan) {
    def owners = [:]
    plan.samples.findAll { sample -> sample.files }.collect { sample ->
        def found = sample.files.withIndex().collect { location, place ->
            [path: inputFile(location, "Sample '${sample.name}'", plan.assay == 'counts'), strand: sample.strands[place]]
        }
        def files = found.unique { one -> identity(one.path) + one.strand }
        files.each { one ->
            def other = owners.putIfAbsent(identity(one.path), sample.name)
            if (other) {
                error("${one.path} is listed for both '${other}' and '${sample.name}'. Give each its own file.")
            }
        }
        [name: sample.file_name, paths: files.collect { one -> one.path }, strands: files.collect { one -> one.strand }]
    }
}

// Nothing here depends on the other samples, so adding one leaves the others' tasks cached.
def coverageTasks(options) {
    def with_genome = commandLine(options, 'extract_coverage')
    def without = commandLine(options + [fasta: null], 'extract_coverage')
    options.samples.collect { sample ->
        def flags = sample.strands.collect { strand -> strand == '+' ? '--plus' : strand == '-' ? '--minus' : '--bam' }
        def maybe_cram = sample.paths.any { path -> !path.name.find(/(?i)\.(bam|sam|bw|bigwig|bg|bedgraph|gz|parquet)$/) }
        [sample.name, flags, sample.paths] + (maybe_cram ? with_genome : without)
    }
}

// The options and inputs as the user gave them, for run.json.
def runRequest(options) {
    def known = parameters().sort().findAll { _name, about -> about.steps }
    def settings = known.collectEntries { name, about ->
        def value = options[name]
        def is_path = about.format && value != null
        [name, !is_path ? value : about.list ? value.collect { path -> path.toUriString() } : value.toUriString()]
    }
    def inputs = options.inputs.collect { path ->
        [path: path.toUriString(), size: path.size(), modified: path.lastModified().intdiv(1000)]
    }
    groovy.json.JsonOutput.toJson([settings: settings, inputs: inputs])
}

def inputsOf(options) {
    def given = parameters().sort().findAll { name, about -> about.format == 'file-path' && options[name] != null }
    given.collectMany { name, about -> filesOf(options, name, about) } + options.samples.collectMany { sample -> sample.paths }
}
