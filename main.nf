#!/usr/bin/env nextflow

// The steps of `utrswitch run`, as tasks. Most write their share of the results tree into a folder named part.

include { readJson } from './modules/helpers/files'
include { helpText ; givenOptions ; withSimulated ; optionsOf ; sampleTasks ; inputsOf ; runRequest } from './modules/helpers/options'
include { checkOutdir ; publication ; carryOut } from './modules/helpers/publish'

include { SIMULATE_DATA     } from './modules/simulate_data'
include { PLAN_RUN          } from './modules/plan_run'
include { MAKE_REGIONS      } from './modules/make_regions'
include { CHECK_INPUTS      } from './modules/check_inputs'
include { EXTRACT_COVERAGE  } from './modules/extract_coverage'
include { INSPECT_LIBRARIES } from './modules/inspect_libraries'
include { CALL_SITES        } from './modules/call_sites'
include { MBETA             } from './modules/mbeta'
include { CHANGEPOINT_FIT ; CHANGEPOINT_TEST ; CHANGEPOINT_GATHER } from './modules/changepoint'
include { MDFDR             } from './modules/mdfdr'
include { ENRICH            } from './modules/enrich'
include { COMPARE_CONTRASTS } from './modules/compare_contrasts'
include { FIND_MOTIFS       } from './modules/find_motifs'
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
        if (asked.input) {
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
    COUNT(PREPARE.out.run, PREPARE.out.plan, PREPARE.out.regions)
    TEST(PREPARE.out.run, PREPARE.out.plan, PREPARE.out.regions, COUNT.out.coverage, COUNT.out.libraries, COUNT.out.counts)
    tables = inOrder(PREPARE.out.parts.mix(COUNT.out.parts, TEST.out.parts))
    INTERPRET(PREPARE.out.run, tables)
    versions = PREPARE.out.versions.mix(COUNT.out.versions, TEST.out.versions, INTERPRET.out.versions)
    FINISH(PREPARE.out.run, inOrder(tables.flatten().mix(INTERPRET.out.parts)), COUNT.out.coverage, versions)
}

// Checks all that can be checked without reading a sample. Every later task waits for `run`.
workflow PREPARE {
    take:
    given

    main:
    PLAN_RUN(optionsOf(given, 'plan_run'), given.map { options -> [options.input, options.input.parent.toUriString()] })
    MAKE_REGIONS(given.filter { options -> options.annotation }.map { options -> options.annotation })
    regions = named(MAKE_REGIONS.out.part, 'regions.tsv').toList()
    plan = named(PLAN_RUN.out.part, 'plan.json')
    CHECK_INPUTS(optionsOf(given, 'check_inputs'), plan, regions)
    checked_run = given
        .combine(plan)
        .combine(CHECK_INPUTS.out.findings)
        .map { options, planned, findings ->
            def checked = options + [plan: readJson(planned)] + readJson(findings)
            def fault = faultOf { checked.sample_tasks = sampleTasks(checked) }
            fault ? error(fault) : checked + [inputs: inputsOf(checked)]
        }
    // A folder that no run has written to may hold someone's files, which the moves would refuse only at the end.
    strange = checked_run.filter { options -> options.outdir.exists() && !options.outdir.resolve('.utrswitch').exists() }
    CHECK_OUTDIR(strange.combine(PLAN_RUN.out.part).map { options, part -> publication(options, [part], [], [], false).task })
    run = checked_run.combine(CHECK_OUTDIR.out.moves.count()).map { options, _checks -> options }.first()
    parts = PLAN_RUN.out.part.mix(MAKE_REGIONS.out.part)
    versions = PLAN_RUN.out.versions.mix(MAKE_REGIONS.out.versions, CHECK_INPUTS.out.versions)

    emit:
    run
    plan
    regions
    parts
    versions
}

workflow COUNT {
    take:
    run
    plan
    regions

    main:
    EXTRACT_COVERAGE(run.flatMap { options -> options.sample_tasks })
    coverage = inOrder(EXTRACT_COVERAGE.out.coverage)
    INSPECT_LIBRARIES(optionsOf(run.filter { options -> !options.counts }, 'inspect_libraries'), plan, regions, coverage)
    libraries = named(INSPECT_LIBRARIES.out.part, 'libraries.json').toList()
    three_prime = run.filter { options -> options.plan.assay == '3prime' }
    CALL_SITES(optionsOf(three_prime, 'call_sites'), plan, regions, coverage, libraries)
    counts = run.flatMap { options -> options.counts ? [options.counts] : [] }.mix(named(CALL_SITES.out.part, 'sites.tsv')).toList()
    parts = INSPECT_LIBRARIES.out.part.mix(CALL_SITES.out.part)
    versions = EXTRACT_COVERAGE.out.versions.mix(INSPECT_LIBRARIES.out.versions, CALL_SITES.out.versions)

    emit:
    coverage
    libraries
    counts
    parts
    versions
}

workflow TEST {
    take:
    run
    plan
    regions
    coverage
    libraries
    counts

    main:
    MBETA(optionsOf(run.filter { options -> options.plan.assay != 'rnaseq' }, 'mbeta'), plan, counts)

    switching = run.filter { options -> options.has_sites }
    settings = optionsOf(switching, 'changepoint')
    CHANGEPOINT_FIT(settings, plan, regions, coverage, libraries, counts)
    shards = switching.flatMap { options -> shardRanges(options.plan.shards, options.max_test_tasks) }
    CHANGEPOINT_TEST(settings, plan, regions, coverage, libraries, counts, CHANGEPOINT_FIT.out.model, shards)
    tested = CHANGEPOINT_TEST.out.shards.flatten().collect(sort: { one -> one.name })
    CHANGEPOINT_GATHER(switching.map { options -> options.method }, plan, tested)
    MDFDR(optionsOf(switching.filter { options -> options.plan.contrasts }, 'mdfdr'), CHANGEPOINT_GATHER.out.tests)
    parts = MBETA.out.part.mix(CHANGEPOINT_FIT.out.part, CHANGEPOINT_GATHER.out.part, MDFDR.out.part)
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
    EXPORT_TRACKS(optionsOf(run, 'export_tracks'), tables)
    parts = ENRICH.out.part.mix(COMPARE_CONTRASTS.out.part, FIND_MOTIFS.out.part, EXPORT_TRACKS.out.part)
    versions = ENRICH.out.versions.mix(COMPARE_CONTRASTS.out.versions, FIND_MOTIFS.out.versions, EXPORT_TRACKS.out.versions)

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
    all_parts = inOrder(parts.flatten().mix(RECORD_RUN.out.part))
    used = versions
        .mix(RECORD_RUN.out.versions)
        .collect { one -> one.text }
        .map { texts -> texts.toSet().sort().join('') }
        .collectFile(name: 'utrswitch_software_mqc_versions.yml', sort: false)
    RECORD_RUN.out.summary.map { summary -> log.info(summary.getText('UTF-8').trim()) }
    tables = run.combine(all_parts.map { folders -> [folders] }).combine(coverage.map { files -> [files] }).combine(used)
        .map { options, folders, samples, versions_file ->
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

def named(parts, name) {
    parts.map { part -> part.resolve(name) }
}

// One list, in an order that does not depend on which task finished first, as -resume needs.
def inOrder(files) {
    files.toSortedList { a, b -> a.name <=> b.name ?: a.toString() <=> b.toString() }
}

// Each task stages every sample, so a cohort's many shards are shared among a bounded number of tasks.
def shardRanges(shards, most) {
    def each = Math.ceil(shards / Math.max(1, most as Integer)) as Integer
    (0..<shards).collate(each).collect { some -> [some.first(), some.last()] }
}
