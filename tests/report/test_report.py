"""The report, as a reader meets it."""

import base64
import gzip
import itertools
import json
import re
import shutil

import nbformat
import numpy as np
import pandas as pd
import pypdf
import pytest

import utrswitch
from utrswitch import report
from utrswitch.commands.main import main
from utrswitch.files.notes import Notes, write_notes
from utrswitch.files.result_tables import write_table
from utrswitch.plots.gene_view import gene_view
from utrswitch.plots.labels import place_labels
from utrswitch.report.charts import chart_of
from utrswitch.report.content import Caution, Table, still
from utrswitch.report.genes.browser import browser_data
from utrswitch.report.notebooks import notebook_path
from utrswitch.report.page.html import page_html
from utrswitch.results.palette import CALL_COLOURS, GROUP_COLOURS
from utrswitch.results.reader import Results


def words_of(folder):
    """What the page says before any script has run, without the cost of a kernel."""
    parts = [page_html(one.title, one.blocks) for one in report.all_sections(Results(folder), 1)]
    return re.sub(r"<script.*?</script>", "", "\n".join(parts))


def unpacked(text):
    return json.loads(gzip.decompress(base64.b64decode(text)))


def methods_of(folder):
    return next(block.words for block in report.methods(Results(folder)).blocks if block.role == "quote")


def run_in_process(name, folder, **parameters):
    """The sections that a notebook's cells show."""
    names, shown = {}, []
    for cell in nbformat.read(notebook_path(name), 4).cells:
        if cell.source.startswith("report."):
            shown.append(eval(cell.source, names))
        elif cell.cell_type == "code":
            exec(cell.source, names)
            names |= {"results": folder, "report_genes": 1, **parameters}
    return shown


def test_nothing_that_is_sent_on_holds_a_folder_of_this_machine(page, results):
    assert str(results.parent) not in page.read_text()
    assert str(page.parent) not in page.with_name("report.ipynb").read_text()


def test_pdf_has_the_pages_headings_figures_and_names(results, tmp_path, odd_names):
    options = ["--results", str(results), "--outdir", str(tmp_path), "--pdf-report", "--report-genes", "1"]
    assert main(["report", *options]) == 0
    html, pages = (tmp_path / "report.html").read_text(), pypdf.PdfReader(tmp_path / "report.pdf").pages
    text = "".join("".join(page.extract_text() for page in pages).split())
    wanted = [*re.findall(r"<h2[^>]*>([^<]*)", html), odd_names[0], *odd_names[1], "The first 40 of"]
    assert [words for words in wanted if words.replace(" ", "") not in text] == []
    figures = list(tmp_path.glob("report_files/*"))
    assert len(figures) == html.count("<figure>") + 1 == sum(len(page.images) for page in pages) > 5
    assert all(figure.read_bytes().startswith(b"\x89PNG") for figure in figures)


def test_the_notebook_has_every_section_in_order_and_imports_public_names_only(results):
    titles = [section.title for section in report.all_sections(Results(results))]
    assert [section.title for section in run_in_process("report.ipynb", results)] == titles
    for name in "report.ipynb", "explore.ipynb":
        code = "\n".join(
            cell.source for cell in nbformat.read(notebook_path(name), 4).cells if cell.cell_type == "code"
        )
        assert re.findall(r".*\bimport\b.*", code) == ["from utrswitch import Results, report"]
        assert set(re.findall(r"report\.(\w+)", code)) <= set(report.__all__)


def test_a_failing_report_leaves_the_folder_as_it_was(results, tmp_path, capsys):
    copy = shutil.copytree(results, tmp_path / "results")
    (copy / "notes" / "mdfdr.json").write_text("{")
    before = {path: path.read_bytes() for path in copy.rglob("*") if path.is_file()}
    assert main(["report", "--results", str(copy)]) == 1
    assert "mdfdr.json" in (message := capsys.readouterr().err) and message.count("\n") == 1
    assert {path: path.read_bytes() for path in copy.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize("name", ["report.ipynb", "explore.ipynb"])
def test_shipped_notebooks_take_parameters_and_hold_no_output(name):
    cells = [cell for cell in nbformat.read(notebook_path(name), 4).cells if cell.cell_type == "code"]
    assert cells[0].metadata["tags"] == ["parameters"]
    assert not any(cell.outputs or cell.execution_count for cell in cells)


def test_explorer_draws_chosen_genes_past_a_mistyped_one(results):
    html = run_in_process("explore.ipynb", results, genes=["<nonesuch>", "gene11"])[0]._repr_html_()
    assert "no gene or region &#39;&lt;nonesuch&gt;" in html and html.count("<img") == 1 and 'alt="Gene11"' in html


@pytest.mark.parametrize(
    ("simulation", "options", "edit", "expected"),
    [
        ("--genes 1 --switching 0", "", None, ["No switch was called", "only to show the data"]),
        ("--genes 25", "", lambda index, row: {"condition": "liver"}, ["one condition", "Principal components"]),
        ("--genes 5 --replicates 100", "", None, ["The first 40 of 200 rows", "(n = 100)", "pool 24 evenly chosen"]),
        (
            "--genes 5 --conditions 4",
            "--variable hours --numeric hours",
            lambda index, row: {"hours": index // 3 * 6},
            ["by hours", "Long in high hours"],
        ),
        (
            "--genes 120 --format counts",
            "--counts DATA/counts.tsv",
            None,
            ["Heat map of", "mBeta in", "doi:10.1371", "Library sizes were fitted"],
        ),
        (
            "--genes 40 --protocol 3prime_reverse",
            "",
            None,
            ["A spike is a poly(A) site", "Read ends were clustered", "with no check for internal priming"],
        ),
        ("--genes 30", "--method published", None, ["on reads pooled over replicates"]),
        (
            "--genes 30 --replicates 4",
            "--interaction sex --interaction-reference f",
            lambda index, row: {"sex": "fm"[index % 2]},
            ["The samples of side A", "depends on sex"],
        ),
    ],
    ids=[
        "one gene, no call",
        "one condition",
        "200 samples",
        "time course",
        "count table",
        "3' ends",
        "published",
        "interaction",
    ],
)
def test_unusual_runs_are_reported(make_run, simulation, options, edit, expected):
    html = words_of(make_run(simulation, options, edit))
    assert [words for words in expected if words not in html] == []
    assert not re.search(r"\b(nan|None|inf)\b", html)


# Machado, Oliveira and Fernandes 2009, at full severity, for linear RGB.
COLOUR_BLINDNESS = {
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


@pytest.mark.parametrize("kind", COLOUR_BLINDNESS)
@pytest.mark.parametrize("colours", [set(CALL_COLOURS.values()), GROUP_COLOURS])
def test_colours_stay_apart_for_colour_blind_readers(kind, colours):
    def lab(colour):
        linear = (np.frombuffer(bytes.fromhex(colour[1:]), np.uint8) / 255) ** 2.2
        seen = np.clip(COLOUR_BLINDNESS[kind] @ linear, 0, 1)
        x, y, z = np.cbrt([[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]] @ seen)
        return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])

    assert min(np.linalg.norm(lab(a) - lab(b)) for a, b in itertools.combinations(colours, 2)) > 15


def test_a_killed_kernel_is_one_line(results, tmp_path, monkeypatch, capsys):
    notebook = nbformat.read(notebook_path("report.ipynb"), 4)
    notebook.cells[2].source = "import os; os._exit(9)"
    nbformat.write(notebook, tmp_path / "report.ipynb")
    monkeypatch.setattr("utrswitch.report.notebooks.notebook_path", lambda name: tmp_path / name)
    assert main(["report", "--results", str(results), "--outdir", str(tmp_path / "out")]) == 1
    assert "could not be made (Kernel died" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_the_report_claims_only_what_was_done(make_run):
    options = "--counts DATA/counts.tsv --gene-sets DATA/sets.gmt"
    html = words_of(make_run("--genes 40 --format counts --replicates 1 --switching 0", f"{options} --alpha 0.001"))
    methods = re.search("<blockquote>.*</blockquote>", html)[0]
    assert "estimated across genes" in methods
    assert [words for words in ("mBeta", "Gene sets", "tandem") if words in methods] == []
    assert "too few samples" in html and "No sample was flagged" not in html


def test_a_direction_that_was_not_looked_for_is_not_reported_as_absent(make_run):
    run = make_run("--genes 40 --switching 0.5 --min-change 0.4 --depth 1500", "--direction lengthening")
    html = words_of(run)
    assert "Only lengthening was looked for." in html
    assert re.search(r"Called \d+ 3&#39;UTRs lengthened in treated", html)


def test_samples_may_be_named_like_the_columns_of_other_tables(make_run):
    names = ["first", "second", "name", "level", "sample", "condition"]
    run = make_run("--genes 40 --depth 60", "--min-reads 5", lambda index, row: {"sample": names[index]})
    usage = Results(run).sample_values("usage.tsv")
    assert 0 < np.isnan(usage).mean() < 1
    assert "Principal components" in words_of(run)


def test_every_warning_has_advice_and_like_ones_share_it(results, tmp_path):
    copy = shutil.copytree(results, tmp_path / "results")
    advised = [f"Contrast {number} is odd. What to do: ask." for number in range(5)]
    write_notes(copy, "export", Notes([*advised, "A warning of release 0.1.0.", "Another. Give --fasta."]))
    cautions = [block for block in report.finding(Results(copy)).blocks if isinstance(block, Caution)]
    assert all(caution.advice and "What to do" not in " ".join(caution.problems) for caution in cautions)
    [shared] = [caution for caution in cautions if caution.advice == "ask."]
    assert [*shared.problems, *shared.more] == [f"Contrast {number} is odd." for number in range(5)]
    assert Caution(["Another."], "give --fasta.", []) in cautions
    assert any("A warning of release 0.1.0." in caution.problems for caution in cautions)


def test_a_flagged_sample_names_the_calls_that_rest_on_it(results, tmp_path):
    copy = shutil.copytree(results, tmp_path / "results")
    run, name = Results(copy), "treated_vs_control"
    contrast, checks, usage = run.contrast(name), run.table("qc", "samples.tsv"), run.sample_usage(name)
    flagged = contrast.samples[contrast.side.index(1)]
    is_flagged = checks["sample"] == flagged
    write_table(
        checks.assign(flags=np.where(is_flagged, "outlier", None), noise=1 + 3 * is_flagged), copy / "qc/samples.tsv"
    )
    best = run.switches(name).query("call != 'none'").nsmallest(1, "p_value").iloc[0]
    usage.loc[(usage["region_id"] == best["region_id"]) & (usage["sample"] != flagged), "usage"] = 0.5
    write_table(usage, copy / name / "sample_usage.tsv")
    words = " ".join(report.samples(Results(copy)).blocks[0].problems)
    assert "kept, with less weight (4.0 times" in words
    assert f"The rest depend on it: {best['gene_name']!r}" in words


def test_methods_name_the_settings_that_changed_the_result(results, make_run):
    full, plain = methods_of(results), methods_of(make_run("--genes 20 --skip-genome", "--min-delta-usage 0.1"))
    assert [words for words in ("(atlas.bed)", "(genome.fa)", "(genes.gtf)", "(sets.gmt)") if words not in full] == []
    assert "not for GC bias" in plain and "GC bias" in full and "not for GC bias" not in full
    assert "no atlas" in plain and "at least 0.1" in plain
    assert "several places were left out" in plain and "duplicates were kept" in plain


def test_a_genes_sites_stay_together_under_their_total_when_the_table_is_cut(make_run, monkeypatch):
    monkeypatch.setattr("utrswitch.report.sections.expression.MOST_ROWS", 31)
    run = Results(make_run("--genes 60 --format counts", "--counts DATA/counts.tsv"))
    [rows] = [block.rows for block in still(report.expression(run).blocks) if isinstance(block, Table)]
    assert 5 < rows["gene_id"].nunique() < 30
    for gene, own in rows.groupby("gene_id"):
        sites = run.mbeta().query("gene_id == @gene")
        assert set(own["feature_id"]) - {"all sites"} == set(sites["feature_id"])
        assert np.ptp(np.flatnonzero(rows["gene_id"] == gene)) == len(own) - 1
        assert own["mean_target"].iloc[0] == pytest.approx(sites["mean_target"].sum())


def test_plots_of_a_count_table_give_its_own_reads(make_run):
    folder = make_run("--genes 60 --format counts", "--counts DATA/counts.tsv")
    table, view = pd.read_csv(folder.parent / "data" / "counts.tsv", sep="\t"), gene_view(Results(folder), "G00007")
    given = table[table["gene_id"] == "G00007"]
    assert view.unit == "reads" and view.totals == pytest.approx(given[list(view.totals)].sum().to_dict(), rel=1e-3)


def test_shared_genes_are_those_called_in_both_contrasts(results):
    run = Results(results)
    first, second = (
        {*table.query("call != 'none'")[["gene_id", "event"]].itertuples(index=False)}
        for table in run.switch_tables.values()
    )
    rows = next(block.rows for block in report.comparison(run).blocks if isinstance(block, Table))
    assert {*rows[["gene_id", "event"]].itertuples(index=False)} == first & second != set()


@pytest.mark.parametrize("seed", range(5))
def test_labels_cover_no_point_and_no_other_label(seed):
    points = np.random.default_rng(seed).normal(135, 40, (80, 2))
    labels = place_labels(*points.T, ((index, "ABCDEF") for index in range(80)), ((0, 270), (0, 270)), 10)
    middles = np.array([label.middle for label in labels])
    assert len(labels) == 10
    assert not (np.abs(middles[:, None] - points) < [24, 10]).all(axis=2).any()
    assert (np.abs(middles[:, None] - middles) < [42, 13]).all(axis=2).sum() == len(labels)


def test_a_run_past_the_pages_size_keeps_every_gene_and_says_what_gave_way(results, monkeypatch):
    monkeypatch.setattr("utrswitch.report.genes.rows.MOST_ROWS", 200)
    monkeypatch.setattr("utrswitch.report.genes.browser.PAGE_BYTES", 3_350_000)
    run = Results(results)
    table = report.gene_table(run).blocks[0]
    assert set(table.rows["gene_id"]) == set(run.genes["gene_id"])
    assert re.search(r"draws \d+ of \d+ regions", html := words_of(results)) and "are left out" in html


def test_a_folder_without_its_coverage_still_gives_usage(results, tmp_path):
    run = Results(shutil.copytree(results, tmp_path / "results", ignore=shutil.ignore_patterns("coverage")))
    browser = report.top_genes(run).blocks[-1]
    view = unpacked(browser_data(browser).chunks[0])[browser.top[0].gene]
    assert "heights" not in view and len(view["usage"]["0"]) == 6


def test_a_table_with_no_genes_has_expression_alone(make_run, tmp_path):
    data = make_run("--genes 60 --format counts", "--counts DATA/counts.tsv").parent / "data"
    table = pd.read_csv(data / "counts.tsv", sep="\t")
    table.iloc[:, [0, *range(-6, 0)]].to_csv(tmp_path / "counts.csv", index=False)
    run = utrswitch.run(data / "samples.csv", tmp_path / "out", counts=tmp_path / "counts.csv", skip_report=True)
    assert re.findall("<h2[^>]*>([^<]*)", words_of(run.folder)) == ["Finding", "Expression", "Samples", "Methods"]


def test_cell_types_are_drawn_from_their_scores_and_contrasts(tmp_path):
    import anndata

    rng = np.random.default_rng(1)
    cells = pd.DataFrame({"cell_type": np.repeat(list("ABCDE"), 90), "sample": np.tile(["s1", "s2", "s3"], 150)})
    is_short = (cells["cell_type"] == "A").to_numpy()[:, None] & (np.arange(40) < 8)
    distal = rng.binomial(10, np.where(is_short, 0.2, 0.6))
    sites = {"gene_id": np.repeat([f"G{n}" for n in range(40)], 2), "chrom": "1", "strand": "+"}
    sites = pd.DataFrame(sites | {"position": 500 * np.arange(1, 81)}).rename(index=str)
    places = {"X_umap": rng.normal(size=(450, 2)) + 8 * (np.arange(450) // 90)[:, None]}
    counts = np.stack([10 - distal, distal], axis=2).reshape(450, 80)
    anndata.AnnData(counts, cells.rename(index="cell{}".format), sites, obsm=places).write_h5ad(tmp_path / "cells.h5ad")
    assert (
        main(["run", "--counts", str(tmp_path / "cells.h5ad"), "--outdir", str(tmp_path / "out"), "--skip-report"]) == 0
    )
    run = Results(tmp_path / "out")
    lengths, heat_map, embedding = (block.plots[0] for block in report.cell_types(run).blocks[1:])
    scores = run.table("cells", "scores.tsv").groupby("cell_type")["score"].mean()
    assert lengths.y.ticks[4] == "A" and min(lengths.layers[0].lengths) == pytest.approx(scores["A"])
    change = run.switches("A_vs_rest").set_index("gene_name")["delta_usage"]
    assert {f"G{n}" for n in range(8)} <= set(genes := list(heat_map.y.ticks.values()))
    assert heat_map.layers[0].values[:, 0] == pytest.approx(100 * change[genes].to_numpy())
    assert sorted(label.text for label in embedding.labels) == list("ABCDE")
    assert all(chart_of(block)[0].png(20) for block in report.cell_types(run).blocks[1:])
    html = words_of(run.folder)
    assert "each of 5 cell types against all other cells" in html and "Contrast (one of 5)" in html


def test_reads_are_drawn_after_the_file_of_chromosome_aliases_is_gone(tmp_path):
    sheet = utrswitch.simulate_data(tmp_path, genes=10, format="coverage", skip_genome=True)
    annotation, aliases = tmp_path / "genes.gtf", tmp_path / "aliases.tsv"
    annotation.write_text(re.sub(r"(?m)^chr", "piece", annotation.read_text()))
    aliases.write_text("".join(f"piece{number}\tchr{number}\n" for number in range(1, 5)))
    utrswitch.run(sheet, tmp_path / "out", annotation=annotation, chrom_aliases=aliases, skip_report=True, threads=1)
    aliases.unlink()
    run = Results(tmp_path / "out")
    row = run.switches().nlargest(1, "reads_target").iloc[0]
    assert sum(gene_view(run, row["region_id"]).totals.values()) >= row["reads_target"] > 0
