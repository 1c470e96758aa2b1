"""What the notebooks call: each function gives one section, which is empty if the run has nothing for it."""

from collections.abc import Iterator, Sequence

from markupsafe import Markup

from utrswitch.errors import InputError
from utrswitch.report import expression_section, sample_section, set_sections, switch_sections
from utrswitch.report.html import Section, bullets, paragraph, table, tag
from utrswitch.report.methods_section import methods as _methods
from utrswitch.results.isoforms import SPLICED_EVENTS
from utrswitch.results.reader import Results
from utrswitch.results.summary import summarise

_LEADS = ("Called", "No switch", "In expression")  # how the summary's sentence of results begins
_TERMS = (
    "Many genes make mRNAs with a short or a long 3'UTR, by ending at an earlier or a later poly(A) site. A gene is "
    "called shortened if the long isoform's share (its distal usage) falls, and lengthened if it rises. "
    "How much the gene is expressed plays no part in this."
)
_SPLICED_TERMS = (
    "In a switch between last exons or at an end in an intron, the short isoform is the one that ends first along "
    "the gene. Its 3'UTR need not be shorter, and its protein may differ."
)


def finding(run: Results) -> Section:
    def content() -> Iterator[Markup]:
        summary = summarise(run.folder)
        for name, sentences in summary.contrasts.items():
            yield from switch_sections.contrast_heading(run, name)
            lead = next((words for start in _LEADS for words in sentences if words.startswith(start)), sentences[-1])
            yield paragraph(lead, css="lead")
            yield paragraph(*(words for words in sentences if words != lead))
        yield paragraph(*summary.overview, css="" if summary.contrasts else "lead")
        if summary.warnings:
            yield tag("div", tag("h4", "Before you rely on this") + bullets(summary.warnings), "warning")
        if run.switch_tables:
            spliced = set(SPLICED_EVENTS) & set(run.facts("changepoint").get("events", ()))
            yield paragraph(_TERMS, _SPLICED_TERMS if spliced else "", css="note")

    return Section("Finding", content())


def switches(run: Results) -> Section:
    return Section("Overview", switch_sections.overview(run))


def top_genes(run: Results, most: int = 8) -> Section:
    return Section("Top genes", switch_sections.top_genes(run, most))


def gene_table(run: Results) -> Section:
    return Section("All genes", switch_sections.gene_tables(run))


def enrichment(run: Results) -> Section:
    return Section("Gene sets", set_sections.enrichment(run))


def motifs(run: Results) -> Section:
    return Section("Lost and gained motifs", set_sections.motifs(run))


def comparison(run: Results) -> Section:
    return Section("Contrasts compared", set_sections.comparison(run))


def expression(run: Results) -> Section:
    return Section("Expression", expression_section.expression(run))


def samples(run: Results) -> Section:
    return Section("Samples", sample_section.samples(run))


def methods(run: Results) -> Section:
    return Section("Methods", _methods(run))


def chosen_genes(run: Results, genes: Sequence[str] | str, contrast: str | None = None) -> Section:
    """Each gene's figure, and its rows in every contrast. With no genes, the top three."""

    def content() -> Iterator[Markup]:
        yield switch_sections.how_to_read(run)
        for gene in genes.replace(",", " ").split() if isinstance(genes, str) else map(str, genes):
            try:
                yield switch_sections.gene_figure(run, gene, contrast)
            except InputError as error:  # one mistyped name should not hide the others
                yield paragraph(str(error), css="warning")
            ids = run.genes["gene_id"].iloc[run.gene_index.find(gene)]
            for name, rows in run.switch_tables.items():
                if len(own := rows[rows["gene_id"].isin(ids) | (rows["region_id"] == gene)]):
                    yield from switch_sections.contrast_heading(run, name)
                    yield table(switch_sections.switch_cells(own, run.contrast(name)))

    return Section("Genes", content() if genes else switch_sections.top_genes(run, 3))
