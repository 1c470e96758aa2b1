"""What the run did, in the sentences of a paper's methods. Each rests on a setting or on a step's notes."""

from collections.abc import Iterator
from typing import Any

from utrswitch import __version__
from utrswitch.design.plan import Contrast
from utrswitch.errors import counted
from utrswitch.results.reader import Results
from utrswitch.results.sample_qc import quality

MAX_CONTRASTS_NAMED = 6
REFERENCES = {
    "Benjamini and Hochberg 1995": "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a practical "
    "and powerful approach to multiple testing. Journal of the Royal Statistical Society B 57:289-300. "
    "doi:10.1111/j.2517-6161.1995.tb02031.x",
    "Genovese et al. 2006": "Genovese CR, Roeder K, Wasserman L (2006). False discovery control with p-value "
    "weighting. Biometrika 93:509-524. doi:10.1093/biomet/93.3.509",
    "Guo et al. 2010": "Guo W, Sarkar SK, Peddada SD (2010). Controlling false discoveries in multidimensional "
    "directional decisions, with applications to gene expression data on ordered categories. Biometrics 66:485-492. "
    "doi:10.1111/j.1541-0420.2009.01292.x",
    "Liu and Xie 2020": "Liu Y, Xie J (2020). Cauchy combination test: a powerful test with analytic p-value "
    "calculation under arbitrary dependency structures. Journal of the American Statistical Association 115:393-402. "
    "doi:10.1080/01621459.2018.1554485",
    "Storey et al. 2004": "Storey JD, Taylor JE, Siegmund D (2004). Strong control, conservative point estimation and "
    "simultaneous conservative consistency of false discovery rates: a unified approach. Journal of the Royal "
    "Statistical Society B 66:187-205. doi:10.1111/j.1467-9868.2004.00439.x",
    "Tan et al. 2015": "Tan YD, Chandler AM, Chaudhury A, Neilson JR (2015). A powerful statistical approach for "
    "large-scale differential transcription analysis. PLoS ONE 10:e0123658. doi:10.1371/journal.pone.0123658",
    "Wang et al. 2014": "Wang W, Wei Z, Li H (2014). A change-point model for identifying 3'UTR switching by "
    "next-generation RNA sequencing. Bioinformatics 30:2162-2170. doi:10.1093/bioinformatics/btu189",
}
_DATA = {"rnaseq": "RNA-seq libraries", "3prime": "3'-end libraries", "counts": "samples of a count table"}
_KINDS = {"tandem": "within a last exon", "last_exon": "between last exons", "intronic": "at intronic poly(A) sites"}
_BIASES = {
    "three_prime_bias": "3' bias",
    "background": "unspliced RNA",
    "dna_per_kb": "genomic DNA",
    "gc_bias": "GC bias",
}
_OVERRIDES = {
    "force_assay": "the assay",
    "force_strandedness": "strandedness",
    "ignore_library_types": "mixed library types",
    "skip_assembly_check": "the assembly",
}
_NORMALISATIONS = {
    "robust": "Library sizes were fitted to the features that do not change.",
    "total": "Counts were normalised by each library's total.",
    "none": "Counts were not normalised.",
}
Settings = dict[str, Any]  # of the run, with a list of file names in place of each path; empty if made step by step


def methods_paragraph(run: Results, settings: Settings, version: str | None) -> str:
    opening = f"{_data(run)} were analysed with utrswitch {version or __version__}."
    parts = _reading, _sites, _cells, _questions, _switching, _expression, _gene_sets, _motifs
    return " ".join([opening, *(sentence for part in parts for sentence in part(run, settings))])


def _joined(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _file(settings: Settings, name: str) -> str:
    return f" ({', '.join(settings[name])})" if settings.get(name) else ""


def _data(run: Results) -> str:
    if run.plan.assay == "cells":
        return f"Data from {counted(run.facts('cells').get('cells', 0), 'cell')}"
    if run.facts("gather").get("kind") == "transcripts":
        return f"Transcript counts of {counted(len(run.plan.samples), 'sample')}"
    return f"Data from {len(run.plan.samples):,} {_DATA[run.plan.assay]}"


def _reading(run: Results, settings: Settings) -> Iterator[str]:
    checks = quality(run)
    if "layout" in checks and run.plan.assay != "cells":
        layouts = {"track": "coverage tracks", "paired": "paired-end reads", "single": "single-end reads"}
        strands = {"forward": "forward-stranded", "reverse": "reverse-stranded"}
        kinds = checks.groupby(["layout", "strandedness"]).size()
        named = [
            f"{strands.get(strand, strand)} {layouts.get(layout, layout)}" + f" (n = {n})" * (len(kinds) > 1)
            for (layout, strand), n in kinds.items()
        ]
        yield f"The input was {_joined(named)}."
        if (checks["layout"] == "track").any():
            yield "A track's number of reads was estimated from its steps in coverage."
    if run.facts("libraries").get("assay_found"):
        yield "The kind of library was recognised from the data."
    if overridden := [words for name, words in _OVERRIDES.items() if settings.get(name)]:
        yield f"The checks of {_joined(overridden)} were overridden."
    options = run.facts("libraries").get("reading_options") or settings
    if options and ("records" in checks or (run.plan.assay == "cells" and not settings.get("counts"))):
        multimapped = "counted at their primary alignment" if options.get("keep_multimapped") else "left out"
        duplicates = "left out" if options.get("drop_duplicates") else "kept"
        yield f"Reads that map to several places were {multimapped}, and reads marked as duplicates were {duplicates}."
        if run.plan.assay == "cells" or (
            run.plan.assay == "3prime" and checks.filter(["reads_with_umi"]).any(axis=None)
        ):
            yield "UMIs were ignored." if options.get("ignore_umis") else "Reads with one UMI were counted once."
    if run.regions:
        yield f"The genes' 3' ends were taken from the annotation{_file(settings, 'annotation')}."


def _sites(run: Results, settings: Settings) -> Iterator[str]:
    if (gathered := run.facts("gather")).get("kind") == "transcripts":
        lengths = ", allowing for their effective lengths" * (gathered["counted"] == "fragments")
        yield f"Transcripts that end within {gathered['ends_merged_within']} nt of each other were summed{lengths}."
        if any(gathered.get("decay_added", ())):
            yield "Differences in 3' bias were evened out, by degrading the better libraries' counts to match."
    if settings.get("sites_from") or run.facts("changepoint").get("sites_from"):
        yield f"Samples were measured at the sites of an earlier run{_file(settings, 'sites_from')}, and on its scale."
    elif sites := run.facts("sites"):
        priming = "after removing likely" if sites["priming_checked"] else "with no check for"
        yield f"Read ends were clustered into {counted(sites['sites'], 'poly(A) site')}, {priming} internal priming."
        if settings:
            yield (
                f"A site took the ends within {settings['cluster_radius']} nt, could lie up to "
                f"{settings['max_downstream']:,} nt past its gene, and needed {settings['min_site_reads']} reads and "
                f"{100 * settings['min_site_share']:g}% of the gene's."
            )
        if settings.get("polya_sites"):
            others = "kept" if settings["keep_novel_sites"] else "left out"
            yield f"Sites were matched to known ones{_file(settings, 'polya_sites')}, and the others were {others}."
    elif run.plan.assay == "rnaseq" and settings and run.facts("changepoint").get("method") != "published":
        guides = [f"known poly(A) sites{_file(settings, 'polya_sites')}"] if settings.get("polya_sites") else []
        guides += [f"poly(A) signals in the genome{_file(settings, 'fasta')}"] if settings.get("fasta") else []
        guided = f"guided by {_joined(guides)}" if guides else "with no atlas of known sites or genome sequence"
        reach = f"followed up to {settings['max_extension']:,} nt past the annotated end"
        yield f"Poly(A) sites were placed from coverage, {reach}, {guided}."


def _cells(run: Results, settings: Settings) -> Iterator[str]:
    if not (facts := run.facts("cells")):
        return
    yield f"Molecules were summed by donor and cell group, and sums of under {facts['min_cells']} cells were dropped."
    contrasts = facts.get("contrasts", {}).values()
    if any(one["replicates"] == "donors" for one in contrasts):
        paired = ", and groups were compared within donors where possible" * any(one["paired"] for one in contrasts)
        yield f"Donors were the replicates{paired}."
    if any(one["replicates"] == "cells" for one in contrasts):
        yield "Where there was one donor, variation was taken from its cells, and the result is about that donor."


def _questions(run: Results, settings: Settings) -> Iterator[str]:
    if contrasts := list(run.plan.contrasts):
        questions = []
        if len(types := run.facts("cells").get("type_contrasts") or {}) > 1:
            questions.append(f"each of {len(types)} cell types against all other cells")
            contrasts = [contrast for contrast in contrasts if contrast.id not in types.values()]
        within = {name for name, one in run.facts("cells").get("contrasts", {}).items() if one.get("cell_type")}
        if len(own := [contrast for contrast in contrasts if contrast.id in within]) > 1:
            pairs = dict.fromkeys(f"{contrast.target} against {contrast.reference}" for contrast in own)
            questions.append(f"{_joined(list(pairs))} within each type ({len(own)} contrasts)")
            contrasts = [contrast for contrast in contrasts if contrast.id not in within]
        more = len(contrasts) - MAX_CONTRASTS_NAMED
        questions += [*map(_question, contrasts[:MAX_CONTRASTS_NAMED]), *[counted(more, "more contrast")] * (more > 0)]
        yield f"We tested {'; '.join(questions)}."
    elif len(run.sample_values(run.usage_overview)):
        yield "The share of the long isoform was estimated in each sample, at one site for each region."


def _question(contrast: Contrast) -> str:
    target, reference = (
        f"{name} (n = {contrast.side.count(side)})" for name, side in ((contrast.target, 1), (contrast.reference, -1))
    )
    if contrast.kind == "two_groups":
        words = f"{target} against {reference}"
    elif contrast.kind == "interaction":
        words = (
            f"whether the change from {contrast.reference} to {contrast.target} depends on {contrast.interaction[0]}"
        )
    else:
        shape = "a trend with" if contrast.kind == "numeric" else "any difference between the levels of"
        words = f"for {shape} {contrast.variable} (n = {len(contrast.samples)})"
    return words + (f", adjusting for {' and '.join(contrast.blocking)}" if contrast.blocking else "")


def _switching(run: Results, settings: Settings) -> Iterator[str]:
    test, calls = run.facts("changepoint"), run.facts("mdfdr")
    if not (any(map(len, run.switch_tables.values())) and test and calls):
        return
    published = test["method"] == "published"
    model = (
        "the change-point test of Wang et al. 2014, on reads pooled over replicates"
        if published
        else "a change-point test that builds on Wang et al. 2014 and allows for variation between libraries"
    )
    kinds = [_KINDS[kind] for kind in test["events"]] if run.regions else ["between any sites of a gene"]
    regions = f"Regions with at least {test['min_reads']} reads in each group"
    yield f"{regions} were tested for switches {_joined(kinds)}, by {model}."
    if not published:
        yield from _corrections(run, test)
        if settings.get("hidden_factors") == 0:
            yield "Hidden factors were not looked for."
        yield (
            "A region's candidate sites were combined by the Cauchy method (Liu and Xie 2020), and regions were "
            "weighted blind to the labels (Genovese et al. 2006)."
        )
    limits = [f"an odds ratio beyond {odds:g}-fold"] if (odds := calls.get("min_odds_ratio") or 1) > 1 else []
    limits += [f"a change in usage of at least {delta:g}"] if (delta := calls.get("min_delta_usage")) else []
    what = {"both": "Shortening and lengthening were"}.get(calls["direction"], f"Only {calls['direction']} was")
    apart = " for each kind of switch" * (
        len(kinds) > 1 and bool(calls.get("fdr_by_kind"))
    )  # release 0.1.0 pooled the kinds
    yield (
        f"{what} called at a mixed directional false discovery rate of {100 * calls['alpha']:g}%{apart} (Benjamini and "
        f"Hochberg 1995; Guo et al. 2010){f', requiring {_joined(limits)}' if limits else ''}."
    )
    if calls.get("fdr_by_kind") and not published:
        yield "That rate allowed for the estimated share of regions that do not switch (Storey et al. 2004)."


def _corrections(run: Results, test: dict[str, Any]) -> Iterator[str]:
    checks = quality(run)
    if any(len(contrast.samples) == 2 for contrast in run.plan.contrasts):
        yield "With one library a side, that variation was estimated across genes."
    if biases := [words for name, words in _BIASES.items() if name in checks and checks[name].notna().any()]:
        uncorrected = "" if _BIASES["gc_bias"] in biases else ", but not for GC bias"
        yield f"Each library was corrected for {_joined(biases)}{uncorrected}."
    yield from _hidden_factors(test, "The test")
    if source := {"reads": "spliced reads", "coverage": "steps in coverage"}.get(test.get("junctions", "")):
        yield f"Changes in splicing were told from changes in cleavage by {source}."


def _hidden_factors(facts: dict[str, Any], test: str) -> Iterator[str]:
    counts = [len((one or {}).get("hidden_factors", ())) for one in facts.get("contrasts", {}).values()]
    if any(counts):
        where = f" in {sum(map(bool, counts))} of the contrasts" * (len(counts) > 1)
        most = "up to " * (len(set(counts) - {0}) > 1) + counted(max(counts), "hidden factor")
        yield f"{test} allowed for {most}{where}, learnt from the residuals across genes."


def _expression(run: Results, settings: Settings) -> Iterator[str]:
    facts = run.facts("mbeta")
    if not any(one.get("tested") for one in facts.get("contrasts", {}).values()):
        return
    test = {
        "calibrated": "a calibrated form of the mBeta t-test",
        "published": "the mBeta t-test",
        "bootstrap": "the mBeta t-test with bootstrap p-values",
        "baggerly": "the plain beta t-test",
    }[facts["test"]]
    yield (
        f"Changes in the expression of each {facts['mbeta_level']} with a mean count of at least "
        f"{facts['min_mean_count']:g} were tested by {test} (Tan et al. 2015), at a false discovery rate of "
        f"{100 * facts['alpha']:g}% (Benjamini and Hochberg 1995)."
    )
    yield _NORMALISATIONS[facts["normalisation"]]
    yield from _hidden_factors(facts, "That test")


def _gene_sets(run: Results, settings: Settings) -> Iterator[str]:
    facts = run.facts("enrich")
    tables = (run.table(name, f"{kind}.tsv") for name, kinds in facts.get("contrasts", {}).items() for kind in kinds)
    if not any(rows is not None and len(rows) for rows in tables):
        return
    how = "a test that allows for each gene's chance of being called, as fitted from its read depth and 3'UTR length"
    least, most = settings.get("min_set_size", 1), settings.get("max_set_size")
    sizes = [f"at least {least}"] * (least > 1) + [f"at most {most}"] * bool(most)
    yield (
        f"Gene sets ({', '.join(facts['files'])}){f' of {_joined(sizes)} tested genes' if sizes else ''} were tested "
        f"for over-representation among the called genes, against all tested genes, by "
        f"{how if facts['test'] == 'corrected' else 'the hypergeometric test'}, with control of the false discovery "
        "rate (Benjamini and Hochberg 1995)."
    )


def _motifs(run: Results, settings: Settings) -> Iterator[str]:
    if run.facts("motifs").get("contrasts"):
        named = {"mirnas": "microRNA seeds", "motifs": "motifs", "features": "features"}
        sought = [words + _file(settings, name) for name, words in named.items() if settings.get(name)]
        yield f"Lost and gained segments were searched for {_joined(sought or ['motifs'])}."
