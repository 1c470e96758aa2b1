#!/usr/bin/env nextflow

// The steps of `utrswitch run`, as tasks. Most write their share of the results tree into a folder named part.
// Parts are kept in the order of the steps, since a later one may hold a newer plan.json.

include { readJson } from './modules/helpers/files'
include { helpText ; givenOptions ; withSimulated ; optionsOf ; startsFromLaunchDir ; sampleFiles ; coverageTasks ; inputsOf ; runRequest } from './modules/helpers/options'
include { checkOutdir ; publication ; carryOut } from './modules/helpers/publish'

include { SIMULATE_DATA     } from './modules/simulate_data'
include { PLAN_RUN ; PLAN_RUN as PLAN_FROM_LAUNCH_DIR } from './modules/plan_run'
include { MAKE_REGIONS      } from './modules/make_regions'
include { CHECK_INPUTS      } from './modules/check_inputs'
include { EXTRACT_COVERAGE  } from './modules/extract_coverage'
include { INSPECT_LIBRARIES } from './modules/inspect_libraries'
include { CALL_SITES        } from './modules/call_sites'
include { SUM_CELLS         } from './modules/sum_cells'
include { GATHER_COUNTS     } from './modules/gather_counts'
include { MBETA             } from './modules/mbeta'
include { CHANGEPOINT_FIT ; CHANGEPOINT_TEST ; CHANGEPOINT_GATHER } from './modules/changepoint'
include { MDFDR             } from './modules/mdfdr'
include { ENRICH            } from './modules/enrich'
include { COMPARE_CONTRASTS } from './modules/compare_contrasts'
include { FIND_MOTIFS       } from './modules/find_motifs'
include { WRITE_PHENOTYPES  } from './modules/write_phenotypes'
include { EXPORT_TRACKS     } from './modules/export_tracks'
include { RECORD_RUN        } from './modules/record_run'
include { REPORT            } from './modules/report'
include { LIST_MOVES ; LIST_MOVES as CHECK_OUTDIR ; LIST_MOVES as LIST_REPORT_MOVES } from './modules/list_moves'

workflow {
    if (params.help.toString() != 'false') {
        println(helpText())
    }
    else if (params.version.toString() != 'false') {
        println("utrswitch ${workflow.manifest.version}")
    }
    else {
        def asked = givenOptions(params)
        checkOutdir(asked.outdir)
        if (asked.input || asked.counts) {
            UTRSWITCH(channel.value(asked))
        }
        else {
            UTRSWITCH(SIMULATE_DATA(asked.test_data).part.map { part -> withSimulated(asked, part) })
        }
    }
}

workflow UTRSWITCH {
    take:
    given // one map of all the options

    main:
    PREPARE(given)
    COUNT(PREPARE.out.run, PREPARE.out.parts)
    TEST(COUNT.out.run, COUNT.out.parts, COUNT.out.coverage)
    INTERPRET(COUNT.out.run, TEST.out.parts)
    versions = PREPARE.out.versions.mix(COUNT.out.versions, TEST.out.versions, INTERPRET.out.versions)
    FINISH(COUNT.out.run, INTERPRET.out.parts, COUNT.out.coverage, versions)
}

// Checks all that can be checked without reading a sample. Every later task waits for `run`.
workflow PREPARE {
    take:
    given

    main:
    PLAN_RUN(optionsOf(given, 'plan_run'), given.map { options -> [options.input ?: [], options.input?.parent?.toUriString() ?: '.'] })
    elsewhere = withPlan(given, PLAN_RUN.out.part.toList()).filter { options -> startsFromLaunchDir(options, options.plan) }
    PLAN_FROM_LAUNCH_DIR(optionsOf(elsewhere, 'plan_run'), given.map { options -> [options.input ?: [], launchDir.toString()] })
    MAKE_REGIONS(given.filter { options -> options.annotation }.map { options -> options.annotation })
    parts = PLAN_RUN.out.part.concat(PLAN_FROM_LAUNCH_DIR.out.part, MAKE_REGIONS.out.part).toList()
    CHECK_INPUTS(optionsOf(given, 'check_inputs'), latest(parts, 'plan.json'), latest(parts, 'regions.tsv'))
    checked = withPlan(given, parts).combine(CHECK_INPUTS.out.findings).map { options, findings ->
        def known = options + readJson(findings)
        def fault = faultOf { known.samples = sampleFiles(known.plan) } ?: faultOf { known.inputs = inputsOf(known) }
        fault ? error(fault) : known
    }
    // A folder that no run has written to may hold someone's files, which the moves would refuse only at the end.
    strange = checked.filter { options -> options.outdir.exists() && !options.outdir.resolve('.utrswitch').exists() }
    CHECK_OUTDIR(strange.combine(PLAN_RUN.out.part).map { options, part -> publication(options, [part], [], [], false).task })
    run = checked.combine(CHECK_OUTDIR.out.moves.count()).map { options, _checks -> options }.first()
    versions = PLAN_RUN.out.versions.mix(MAKE_REGIONS.out.versions, CHECK_INPUTS.out.versions)

    emit:
    run
    parts
    versions
}

// Brings any input to what is tested. The libraries settle the assay, and cells get a plan whose samples are their sums.
workflow COUNT {
    take:
    planned
    prepared

    main:
    regions = latest(prepared, 'regions.tsv')
    reads = planned.filter { options -> options.plan.assay != 'counts' }
    EXTRACT_COVERAGE(reads.flatMap { options -> coverageTasks(options) })
    coverage = EXTRACT_COVERAGE.out.coverage.toSortedList { a, b -> a.name <=> b.name }
    INSPECT_LIBRARIES(optionsOf(reads, 'inspect_libraries'), latest(prepared, 'plan.json'), regions, coverage)
    inspected = prepared.flatten().concat(INSPECT_LIBRARIES.out.part).toList()
    plan = latest(inspected, 'plan.json')
    libraries = latest(inspected, 'libraries.json')

    settled = withPlan(planned, inspected)
    bulk = settled.filter { options -> !options.plan.cells }
    SUM_CELLS(optionsOf(settled.filter { options -> options.plan.cells }, 'sum_cells'), plan, regions, coverage, libraries)
    CALL_SITES(optionsOf(bulk.filter { options -> options.plan.assay == '3prime' }, 'call_sites'), plan, regions, coverage, libraries)
    tables = planned.map { options -> [options.samples.collect { one -> one.name }, options.samples.collect { one -> one.paths.first() }] }
    GATHER_COUNTS(optionsOf(bulk.filter { options -> options.plan.assay == 'counts' }, 'gather_counts'), plan, regions, tables)
    parts = inspected.flatten().concat(SUM_CELLS.out.part, CALL_SITES.out.part, GATHER_COUNTS.out.part).toList()
    run = withPlan(planned, parts)
    versions = EXTRACT_COVERAGE.out.versions.mix(INSPECT_LIBRARIES.out.versions, SUM_CELLS.out.versions, CALL_SITES.out.versions, GATHER_COUNTS.out.versions)

    emit:
    run
    parts
    coverage
    versions
}

workflow TEST {
    take:
    run
    counted
    samples

    main:
    plan = latest(counted, 'plan.json')
    regions = latest(counted, 'regions.tsv')
    counts = run.combine(counted.map { folders -> [folders] }).map { options, folders -> newest(folders, 'sites.tsv') ?: options.counts ?: [] }.first()
    MBETA(optionsOf(run.filter { options -> options.plan.assay != 'rnaseq' }, 'mbeta'), plan, counts)

    // Sums of cells are tested from their counts alone.
    reads = run.filter { options -> options.plan.assay != 'cells' }
    coverage = reads.combine(samples.flatten()).map { _options, path -> path }.toList()
    libraries = reads.combine(latest(counted, 'libraries.json').flatten()).map { _options, path -> path }.toList()
    has_sites = MBETA.out.part.map { part -> readJson(part.resolve('notes/mbeta.json')).facts.has_sites }.ifEmpty(true)
    switching = run.combine(has_sites).filter { _options, found -> found }.map { options, _found -> options }.first()
    settings = optionsOf(switching, 'changepoint')
    CHANGEPOINT_FIT(settings, plan, regions, coverage, libraries, counts)
    shards = switching.flatMap { options -> shardRanges(options.plan.shards, options.max_test_tasks) }
    CHANGEPOINT_TEST(settings, plan, regions, coverage, libraries, counts, CHANGEPOINT_FIT.out.model, shards)
    tested = CHANGEPOINT_TEST.out.shards.flatten().collect(sort: { one -> one.name })
    CHANGEPOINT_GATHER(switching.map { options -> options.method }, plan, tested)
    MDFDR(optionsOf(switching.filter { options -> options.plan.contrasts }, 'mdfdr'), CHANGEPOINT_GATHER.out.tests)
    parts = counted.flatten().concat(MBETA.out.part, CHANGEPOINT_FIT.out.part, CHANGEPOINT_GATHER.out.part, MDFDR.out.part).toList()
    versions = MBETA.out.versions.mix(CHANGEPOINT_FIT.out.versions, CHANGEPOINT_TEST.out.versions, CHANGEPOINT_GATHER.out.versions, MDFDR.out.versions)

    emit:
    parts
    versions
}

workflow INTERPRET {
    take:
    run
    tables

    main:
    compared = run.filter { options -> options.plan.contrasts }
    ENRICH(optionsOf(compared.filter { options -> options.gene_sets }, 'enrich'), tables)
    COMPARE_CONTRASTS(optionsOf(run.filter { options -> options.plan.contrasts.size() > 1 }, 'compare_contrasts'), tables)
    FIND_MOTIFS(optionsOf(compared.filter { options -> options.wants_motifs }, 'find_motifs'), tables)
    WRITE_PHENOTYPES(optionsOf(run.filter { options -> options.phenotypes }, 'write_phenotypes'), tables)
    EXPORT_TRACKS(optionsOf(run, 'export_tracks'), tables)
    parts = tables.flatten().concat(ENRICH.out.part, COMPARE_CONTRASTS.out.part, FIND_MOTIFS.out.part, WRITE_PHENOTYPES.out.part, EXPORT_TRACKS.out.part).toList()
    versions = ENRICH.out.versions.mix(COMPARE_CONTRASTS.out.versions, FIND_MOTIFS.out.versions, WRITE_PHENOTYPES.out.versions, EXPORT_TRACKS.out.versions)

    emit:
    parts
    versions
}

// The tables are published together, and before the report starts, so no fault in it can cost them.
workflow FINISH {
    take:
    run
    parts
    coverage
    versions

    main:
    RECORD_RUN(run.map { options -> runRequest(options) }, parts)
    all_parts = parts.flatten().concat(RECORD_RUN.out.part).toList()
    used = versions
        .mix(RECORD_RUN.out.versions)
        .collect { one -> one.text }
        .map { texts -> texts.toSet().sort().join('') }
        .collectFile(name: 'utrswitch_software_mqc_versions.yml', sort: false)
    tables = run
        .combine(all_parts.map { folders -> [folders] })
        .combine(coverage.map { files -> [files] })
        .combine(used)
        .combine(RECORD_RUN.out.summary)
        .map { options, folders, samples, versions_file, summary ->
            log.info("${summary.getText('UTF-8')}Putting the results in ${options.outdir.toUriString()}.")
            publication(options, folders + (options.simulated ?: []), samples, [versions_file], false)
        }
    LIST_MOVES(tables.filter { one -> !one.is_done }.map { one -> one.task })
    published = moved(tables, LIST_MOVES.out.moves).mix(tables.filter { one -> one.is_done }).first().map { one -> one.options }

    REPORT(optionsOf(published.filter { options -> !options.skip_report }, 'report'), all_parts, coverage)
    report = REPORT.out.part.combine(published).map { part, options -> publication(options, [part], [], [], true) }
    LIST_REPORT_MOVES(report.filter { one -> !one.is_done }.map { one -> one.task })
    moved(report, LIST_REPORT_MOVES.out.moves)
}

def moved(publications, moves) {
    publications.combine(moves).map { one, listed, records, warnings ->
        warnings.readLines().each { line -> log.warn(line) }
        def fault = faultOf { carryOut(one, readJson(listed).moves, records) }
        fault ? error(fault) : one
    }
}

// Inside an operator, Nextflow shows a function's error only as "InvocationTargetException". So the operator raises it.
def faultOf(action) {
    try {
        action.call()
        return null
    }
    catch (Exception fault) {
        return reasonOf(fault)
    }
}

def reasonOf(fault) {
    fault.cause ? reasonOf(fault.cause) : fault instanceof IOException ? fault.toString() : fault.message ?: fault.toString()
}

// The file of this name in the last part that has one, or an empty list, which a task takes for no file.
def newest(folders, name) {
    folders.collect { folder -> folder.resolve(name) }.findAll { path -> path.exists() }.reverse()[0] ?: []
}

def latest(parts, name) {
    parts.map { folders -> newest(folders, name) }
}

def withPlan(given, parts) {
    given.combine(latest(parts, 'plan.json').flatten()).map { options, plan -> options + [plan: readJson(plan)] }.first()
}

// Each task stages every sample, so a cohort's many shards are shared among a bounded number of tasks.
def shardRanges(shards, most) {
    def each = Math.ceil(shards / Math.max(1, most as Integer)) as Integer
    (0..<shards).collate(each).collect { some -> [some.first(), some.last()] }
}
