"""The report, as a reader meets it."""

import itertools
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pypdf
import pytest

from utrswitch.commands.main import main
from utrswitch.report.notebooks import notebook_path
from utrswitch.results.palette import CALL_COLOURS, GROUP_COLOURS
from utrswitch.results.reader import Results


@pytest.fixture(scope="module")
def page(results, tmp_path_factory):
    """Made from a copy with no data beside it, with no home folder, and with a broken `python3` kernel installed."""
    root = tmp_path_factory.mktemp("elsewhere")
    copy = shutil.copytree(results, root / "results")
    (copy / "pandas.py").write_text("raise SystemExit")
    (kernel := root / "kernels" / "python3").mkdir(parents=True)
    (kernel / "kernel.json").write_text(json.dumps({"argv": ["false"], "language": "python", "display_name": "x"}))
    (long := root / ("long" * 30)).mkdir()
    environment = os.environ | {"HOME": os.devnull, "JUPYTER_PATH": str(root), "TMPDIR": str(long)}
    command = [Path(sys.executable).with_name("utrswitch"), "report", "--results", copy, "--report-genes", "2"]
    subprocess.run(command, env=environment, check=True)
    return copy / "report.html"


def run_in_process(name, folder, **parameters):
    """The HTML that a notebook's cells show, without the cost of a kernel."""
    names, shown = {}, []
    for cell in nbformat.read(notebook_path(name), 4).cells:
        if cell.source.startswith("report."):
            shown.append(eval(cell.source, names)._repr_html_())
        elif cell.cell_type == "code":
            exec(cell.source, names)
            names |= {"results": folder, "report_genes": 1, **parameters}
    return re.sub(r"base64,[^\"]*", "", "\n".join(shown))


def test_browser_sorts_and_searches_offline(page, odd_names):
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    switches, problems = next(iter(Results(page.parent).switch_tables.values())), []
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium).new_page()
        for event in "console", "pageerror", "dialog":
            tab.on(event, problems.append)
        tab.on("request", lambda request: request.url == page.as_uri() or problems.append(request.url))
        tab.goto(page.as_uri())
        table = tab.locator("section:has(#all-genes) .searchable").first
        genes = table.locator("tbody td:first-child")
        tested = switches.dropna(subset="delta_usage").set_index("gene_name")["delta_usage"]
        for extreme in tested.min(), tested.max():
            table.get_by_role("button", name="Change").click()
            assert tested[[genes.first.inner_text()]].tolist()[0] == pytest.approx(extreme, abs=0.01)
        first = genes.all_inner_texts()
        table.get_by_role("button", name="Next").click()
        assert genes.all_inner_texts() != first
        for query, found in ("gene11", "Gene11"), ("G00012", "Gene12"), (odd_names[0] + "60", odd_names[0] + "60"):
            table.get_by_role("searchbox").fill(query)
            assert genes.first.inner_text() == found
        assert set(odd_names[1]) <= set(tab.locator("section:has(#samples) td").all_inner_texts())
        assert tab.locator("h2").all_inner_texts() == [
            *("Finding", "Overview", "Top genes", "All genes", "Gene sets", "Contrasts compared", "Samples", "Methods")
        ]
        assert tab.locator(".lead").first.inner_text().startswith("Called")
        assert tab.evaluate("[...document.images].every((image) => image.naturalWidth > 1000)")
        assert tab.get_by_alt_text("Usage across conditions").is_visible()
        assert "import " not in tab.inner_text("body")
    assert problems == []


def test_nothing_that_is_sent_on_holds_a_folder_of_this_machine(page, results):
    assert str(results.parent) not in page.read_text()
    assert str(page.parent) not in page.with_name("report.ipynb").read_text()


def test_pdf_has_the_pages_headings_figures_and_names(results, tmp_path, odd_names):
    options = ["--results", str(results), "--outdir", str(tmp_path), "--pdf-report", "--report-genes", "0"]
    assert main(["report", *options]) == 0
    html, pages = (tmp_path / "report.html").read_text(), pypdf.PdfReader(tmp_path / "report.pdf").pages
    text = "".join("".join(page.extract_text() for page in pages).split())
    wanted = [*re.findall(r"<h2[^>]*>([^<]*)", html), odd_names[0], *odd_names[1]]
    assert [words for words in wanted if words.replace(" ", "") not in text] == []
    figures = list(tmp_path.glob("report_files/*"))
    assert len(figures) == html.count("<img ") == sum(len(page.images) for page in pages) > 5
    assert all(figure.read_bytes().startswith(b"\x89PNG") for figure in figures)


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
    html = run_in_process("explore.ipynb", results, genes=["<nonesuch>", "gene11"])
    assert "no gene or region &#39;&lt;nonesuch&gt;" in html and html.count("<img") == 1 and 'alt="Gene11"' in html


@pytest.mark.parametrize(
    ("simulation", "options", "edit", "expected"),
    [
        ("--genes 1 --switching 0", "", None, ["No switch was called", "only to show the data"]),
        ("--genes 25", "", lambda index, row: {"condition": "liver"}, ["one condition", "Principal components"]),
        ("--genes 5 --replicates 100", "", None, ["The first 40 of 200 rows", "(n = 100)"]),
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
            ['alt="Heat map', 'alt="mBeta in', "doi:10.1371"],
        ),
    ],
    ids=["one gene, no call", "one condition", "200 samples", "time course", "count table"],
)
def test_unusual_runs_are_reported(make_run, simulation, options, edit, expected):
    html = run_in_process("report.ipynb", make_run(simulation, options, edit))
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
    html = run_in_process("report.ipynb", make_run("--genes 40 --format counts --replicates 1 --switching 0", options))
    methods = re.search("<blockquote>.*</blockquote>", html)[0]
    assert "estimated across genes" in methods
    assert [words for words in ("mBeta", "Gene sets", "tandem") if words in methods] == []
    assert "too few samples" in html and "No sample was flagged" not in html


def test_a_direction_that_was_not_looked_for_is_not_reported_as_absent(make_run):
    run = make_run("--genes 40 --switching 0.5 --min-change 0.4 --depth 1500", "--direction lengthening")
    html = run_in_process("report.ipynb", run)
    assert "Only lengthening was looked for." in html
    assert re.search(r"Called \d+ 3&#39;UTRs lengthened in treated", html)


def test_samples_may_be_named_like_the_columns_of_other_tables(make_run):
    names = ["first", "second", "name", "level", "sample", "condition"]
    run = make_run("--genes 40 --depth 60", "--min-reads 5", lambda index, row: {"sample": names[index]})
    usage = Results(run).sample_values("usage.tsv")
    assert 0 < np.isnan(usage).mean() < 1
    assert "Principal components" in run_in_process("report.ipynb", run)
