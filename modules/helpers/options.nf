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
    if (!options.outdir || !(options.input || options.test_data)) {
        error('Give --input, the sample sheet, and --outdir. See --help.')
    }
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
    simulated.assay = options.test_data == '3prime' ? '3prime' : options.assay
    options + simulated + [simulated: [part]]
}

def optionsOf(given, step) {
    given.map { options -> commandLine(options, step) }
}

// The options that a script takes, as its words, the files that they name, and the genome with its indexes.
// A task sees no other option, so changing one reruns only the tasks that it can affect.
def commandLine(options, step) {
    def words = []
    def files = []
    def genome = []
    parameters().sort().findAll { name, about -> about.steps?.contains(step) && options[name] != null }.each { name, about ->
        def flag = '--' + name.replace('_', '-')
        if (name == 'fasta') {
            genome = [options.fasta] + indexesOf(options.fasta)
            words.add("${flag}=genome/${options.fasta.name}")
        }
        else if (about.format == 'file-path') {
            (about.list ? options[name] : [options[name]]).each { path ->
                files.add(path)
                words.add("${flag}=inputs/${files.size()}/${path.name}")
            }
        }
        else if (options[name].toString() != about.get('default')?.toString()) {
            words.add(about.type == 'boolean' ? flag : "${flag}=${options[name]}")
        }
    }
    [words.collect { word -> quoted(word) }.join(' '), files, genome]
}

// Nothing here depends on the other samples, so adding one leaves the others' tasks cached.
def sampleTasks(options) {
    def with_genome = commandLine(options, 'extract_coverage')
    def without = commandLine(options + [fasta: null], 'extract_coverage')
    def owners = [:]
    options.plan.samples.findAll { sample -> sample.files }.collect { sample ->
        def files = sample.files.collect { location -> inputFile(location, "Sample '${sample.name}'") }.unique { path -> identity(path) }
        files.each { path ->
            if (owners.putIfAbsent(identity(path), sample.name)) {
                error("${path} is listed for both '${owners[identity(path)]}' and '${sample.name}'. Give each its own file.")
            }
        }
        def maybe_cram = files.any { path -> !path.name.find(/(?i)\.(bam|sam|bw|bigwig|bg|bedgraph|gz|parquet)$/) }
        [sample.file_name, files] + (maybe_cram ? with_genome : without)
    }
}

// The options and inputs as the user gave them, for run.json.
def runRequest(options) {
    def known = parameters().sort().findAll { _name, about -> about.steps }
    def settings = known.collectEntries { name, about ->
        def value = options[name]
        def is_path = about.format == 'file-path' && value != null
        [name, !is_path ? value : about.list ? value.collect { path -> path.toUriString() } : value.toUriString()]
    }
    def inputs = options.inputs.collect { path ->
        [path: path.toUriString(), size: path.size(), modified: path.lastModified().intdiv(1000)]
    }
    groovy.json.JsonOutput.toJson([settings: settings, inputs: inputs])
}

def inputsOf(options) {
    def given = parameters().sort().findAll { _name, about -> about.format == 'file-path' }.collect { name, _about -> options[name] }
    def samples = options.plan.samples.collectMany { sample -> sample.files }.collect { location -> file(location, glob: false) }
    given.collectMany { paths -> paths instanceof List ? paths : paths == null ? [] : [paths] } + samples
}
