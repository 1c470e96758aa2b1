"""The tools and workflows in a running Galaxy. `make test-galaxy` starts one and runs these."""

import csv
import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pypdf
import pytest
import requests
from bioblend.galaxy import GalaxyInstance
from playwright.sync_api import expect, sync_playwright

TOOLS = Path(__file__).resolve().parents[1] / "galaxy"
DATA = TOOLS / "test-data"
URL, OUTPUT = os.environ["GALAXY_URL"], Path(os.environ["GALAXY_OUTPUT"])
CONTRAST = "treated_vs_control"
PATIENCE = 1800  # seconds
ODD_NAMES = ["donor one", 'O\'Neil "2"; ü', "$(echo three) `echo x` <b>"]


@pytest.fixture(scope="session")
def galaxy():
    requests.get(URL, timeout=PATIENCE)  # makes the user
    users = GalaxyInstance(URL, os.environ["GALAXY_ADMIN_KEY"]).users
    [user] = users.get_users(f_email=os.environ["GALAXY_USER"])
    return GalaxyInstance(URL, users.get_or_create_user_apikey(user["id"]))


class History:
    def __init__(self, galaxy, name):
        self.galaxy, self.id = galaxy, galaxy.histories.create_history(name)["id"]

    def fetch(self, target, paths):
        targets = json.dumps([target])
        files = {f"files_{number}|file_data": path.read_bytes() for number, path in enumerate(paths)}
        fields, key = {"history_id": self.id, "targets": targets}, {"x-api-key": self.galaxy.key}
        response = requests.post(f"{URL}/api/tools/fetch", fields, files=files, headers=key, timeout=PATIENCE)
        assert response.ok, response.text
        self.finish(response.json()["jobs"][0]["id"])
        return response.json()

    def upload(self, paths, kinds, names=()):
        """Datasets, each named after its file unless `names` are given."""
        target = {"destination": {"type": "hdas"}, "elements": elements(paths, kinds, names)}
        return [{"src": "hda", "id": output["id"]} for output in self.fetch(target, paths)["outputs"]]

    def collection(self, folder, condition, names=()):
        paths = sorted((DATA / folder).glob(f"{condition}_?.bam"))
        target = {"destination": {"type": "hdca"}, "collection_type": "list", "name": condition}
        fetched = self.fetch({**target, "elements": elements(paths, ["bam"] * len(paths), names)}, paths)
        return {"src": "hdca", "id": fetched["output_collections"][0]["id"]}

    def named(self, paths, kind, paired=False):
        """A collection from files by name. With `paired`, each name has two."""
        members = [
            {"name": name, "elements": elements(own, [kind] * 2, ["forward", "reverse"])}
            if paired
            else elements([own], [kind], [name])[0]
            for name, own in paths.items()
        ]
        target = {"destination": {"type": "hdca"}, "collection_type": "list:paired" if paired else "list"}
        files = [path for own in paths.values() for path in (own if paired else [own])]
        fetched = self.fetch({**target, "name": "samples", "elements": members}, files)
        return {"src": "hdca", "id": fetched["output_collections"][0]["id"]}

    def finish(self, job, state="ok"):
        self.galaxy.jobs.wait_for_job(job, maxwait=PATIENCE, interval=1, check=False)
        details = self.galaxy.jobs.show_job(job, full_details=True)
        assert details["state"] == state, details["stderr"]
        return details

    def run(self, inputs, state="ok", tool="run"):
        started = self.galaxy.tools.run_tool(self.id, f"utrswitch_{tool}", inputs)
        details = self.finish(started["jobs"][0]["id"], state)
        return {name: output["id"] for name, output in (details["outputs"] | details["output_collections"]).items()}

    def invoke(self, name, inputs):
        workflows, invocations = self.galaxy.workflows, self.galaxy.invocations
        workflow = workflows.import_workflow_dict({"yaml_content": (TOOLS / "workflows" / name).read_text()})
        invocation = workflows.invoke_workflow(workflow["id"], inputs, history_id=self.id, inputs_by="name")["id"]
        invocations.wait_for_invocation(invocation, maxwait=PATIENCE)
        for job in reversed(self.galaxy.jobs.get_jobs(invocation_id=invocation, order_by="create_time")):
            self.finish(job["id"])
        done = invocations.show_invocation(invocation)
        return {label: output["id"] for label, output in (done["outputs"] | done["output_collections"]).items()}

    def text(self, dataset):
        return self.galaxy.datasets.download_dataset(dataset).decode()

    def report(self, dataset):
        """The PDF's text without spaces, as lines may break anywhere, and its number of figures."""
        pages = pypdf.PdfReader(io.BytesIO(self.galaxy.datasets.download_dataset(dataset))).pages
        return "".join("".join(page.extract_text() for page in pages).split()), sum(len(page.images) for page in pages)

    def tables(self, collection):
        shown = self.galaxy.dataset_collections.show_dataset_collection(collection)
        return {element["element_identifier"]: self.text(element["object"]["id"]) for element in shown["elements"]}

    def show(self, page):
        page.goto(f"{URL}/history/set_as_current?id={self.id}")


def elements(paths, kinds, names):
    names = names or [path.name for path in paths]
    return [{"src": "files", "name": name, "ext": kind} for name, kind in zip(names, kinds, strict=True)]


def rows(text):
    return list(csv.DictReader(io.StringIO(text), delimiter="\t"))


def by_command(folder, outdir, *options):
    """The folder of the contrast, as `utrswitch run` writes it with no Galaxy."""
    inputs = ["--input", "samples.csv", "--annotation", "genes.gtf", "--blocking", "donor"]
    command = ["utrswitch", "run", *inputs, "--outdir", outdir, "--skip-report", *options]
    subprocess.run(command, cwd=DATA / folder, check=True)
    return outdir / CONTRAST


def switches_of(folder, outdir, *options):
    subprocess.run(["utrswitch", "run", *options, "--outdir", outdir, "--skip-report"], cwd=DATA / folder, check=True)
    return {path.parent.name: path.read_text() for path in outdir.glob("*/switches.tsv")}


def dataset(identifier):
    return {"src": "hda", "id": identifier}


def samples_of(folder):
    return [row["sample"] for row in csv.DictReader((DATA / folder / "samples.csv").read_text().splitlines())]


def with_sheet(files, sheet, **others):
    return {
        f"samples|{name}": value for name, value in dict(layout="sheet", files=files, sheet=sheet, **others).items()
    }


def through_steps(history, outputs, *tools):
    for tool in tools:
        outputs = history.run({"analysis": dataset(outputs["results"])}, tool=tool)
    return outputs


def conditions(control, treated, annotation, **others):
    files = {"control|files": control, "others_0|files": treated, "annotation": annotation}
    given = {"layout": "conditions", "others_0|condition": "treated", **files, **others}
    return {f"samples|{name}": value for name, value in given.items()}


@pytest.fixture(scope="session")
def history(galaxy):
    return History(galaxy, "Three donors")


@pytest.fixture(scope="session")
def rnaseq(history):
    genes, sets = history.upload([DATA / "rnaseq/genes.gtf", DATA / "rnaseq/sets.gmt"], ["gtf", "tabular"])
    return history.collection("rnaseq", "control"), history.collection("rnaseq", "treated"), genes, sets


@pytest.fixture(scope="session")
def expected(tmp_path_factory):
    return by_command("rnaseq", tmp_path_factory.mktemp("command"), "--gene-sets", "sets.gmt")


@pytest.fixture(scope="session")
def all_in_one(history, rnaseq):
    return history.run({**conditions(*rnaseq[:3], pairs="order"), "sets|gene_sets": rnaseq[3]})


@pytest.fixture
def page(galaxy):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1900, "height": 1400})
        page.set_default_timeout(PATIENCE * 100)
        page.goto(URL)
        yield page
        browser.close()


@pytest.mark.parametrize("tool", sorted(path.stem for path in TOOLS.glob("utrswitch_*.xml")))
def test_the_tools_own_tests(galaxy, tool):
    result = OUTPUT / f"{tool}.json"
    result.unlink(missing_ok=True)
    keys = ["-k", galaxy.key, "-a", os.environ["GALAXY_ADMIN_KEY"]]
    # One at a time: parallel tests overwrite each other's list of uploads in Galaxy's client.
    options = ["-t", tool, "--test-data", DATA, "-j", result]
    subprocess.run([Path(sys.executable).with_name("galaxy-tool-test"), "-u", URL, *keys, *options], check=False)
    tests = [test["data"] for test in json.loads(result.read_text())["tests"]]
    problems = [test.get("output_problems") or test.get("execution_problem") for test in tests]
    assert [test["status"] for test in tests] == ["success"] * (TOOLS / f"{tool}.xml").read_text().count("<test "), (
        problems
    )


def test_the_all_in_one_table_is_the_commands(history, all_in_one, expected):
    tables = history.tables(all_in_one["switches"])
    assert tables == {CONTRAST: (expected / "switches.tsv").read_text()}
    assert {row["call"] for row in rows(tables[CONTRAST])} == {"shortened", "lengthened", "none"}


def test_the_rnaseq_workflow_gives_the_commands_tables(history, rnaseq, expected):
    labels = "Reference samples", "Target samples", "Gene annotation", "Gene sets", "Pairing"
    outputs = history.invoke("rnaseq.gxwf.yml", dict(zip(labels, [*rnaseq, "order"], strict=True)))
    assert history.tables(outputs["Switches"]) == {CONTRAST: (expected / "switches.tsv").read_text()}
    assert history.tables(outputs["Enrichment"]) == {CONTRAST: (expected / "enrichment.tsv").read_text()}
    assert "matchedageneset" in history.report(outputs["Report"])[0]


def test_the_three_prime_workflow_gives_the_commands_tables(galaxy, tmp_path):
    history = History(galaxy, "3'-end reads")
    genes, genome = history.upload([DATA / "ends/genes.gtf", DATA / "ends/genome.fa"], ["gtf", "fasta"])
    control, treated = history.collection("ends", "control"), history.collection("ends", "treated")
    inputs = {"Reference samples": control, "Target samples": treated, "Gene annotation": genes}
    outputs = history.invoke("three_prime.gxwf.yml", {**inputs, "Genome sequence": genome, "Pairing": "order"})
    expected = by_command("ends", tmp_path, "--assay", "3prime", "--fasta", "genome.fa")
    assert history.text(outputs["Sites"]) == (tmp_path / "sites.tsv").read_text()
    assert history.tables(outputs["mBeta test"]) == {CONTRAST: (expected / "mbeta.tsv").read_text()}
    assert history.tables(outputs["Switches"]) == {CONTRAST: (expected / "switches.tsv").read_text()}


def test_transcript_counts_give_the_commands_tables_at_once_and_step_by_step(galaxy, tmp_path):
    history, folder = History(galaxy, "Salmon"), DATA / "quant"
    expected = switches_of("quant", tmp_path, "--input", "sheet.csv", "--annotation", "transcripts.gtf")
    files = history.named({name: folder / name / "quant.sf" for name in samples_of("quant")}, "tabular")
    sheet, genes = history.upload([folder / "sheet.csv", folder / "transcripts.gtf"], ["csv", "gtf"])
    assert history.tables(history.run(with_sheet(files, sheet, annotation=genes))["switches"]) == expected
    regions = dataset(history.run({"annotation": genes}, tool="regions")["results"])
    planned = history.run(with_sheet(files, sheet, analysis=regions) | {"annotation": genes}, tool="plan")
    assert history.tables(through_steps(history, planned, "changepoint", "mdfdr")["switches"]) == expected


def test_tracks_by_strand_at_an_earlier_runs_sites_give_the_commands_tables(
    history, rnaseq, all_in_one, expected, tmp_path
):
    options = "--input", "tracks.csv", "--annotation", "genes.gtf", "--sites-from", expected.parent, "--phenotypes"
    tables, folder = switches_of("rnaseq", tmp_path, *options), DATA / "rnaseq"
    tracks = {name: [folder / f"{name}.{way}.bedgraph" for way in ("plus", "minus")] for name in samples_of("rnaseq")}
    [sheet] = history.upload([folder / "tracks.csv"], ["csv"])
    inputs = with_sheet(history.named(tracks, "bedgraph", paired=True), sheet, annotation=rnaseq[2])
    outputs = history.run(inputs | {"references|sites_from": dataset(all_in_one["results"]), "cohort|phenotypes": True})
    assert history.tables(outputs["switches"]) == tables
    assert history.text(outputs["covariates"]) == (tmp_path / "qtl/covariates.tsv").read_text()


def test_single_cells_give_the_commands_tables_at_once_and_step_by_step(galaxy, tmp_path):
    history, folder = History(galaxy, "Single cells"), DATA / "cells"
    expected = switches_of(
        "cells", tmp_path, "--input", "samples.csv", "--annotation", "genes.gtf", "--cells", "cells.csv"
    )
    files = history.named({name: folder / f"{name}.bam" for name in samples_of("cells")}, "bam")
    paths = [folder / name for name in ("samples.csv", "genes.gtf", "cells.csv")]
    sheet, genes, cells = history.upload(paths, ["csv", "gtf", "csv"])
    outputs = history.run(with_sheet(files, sheet, annotation=genes) | {"single_cells|cells": cells})
    assert history.tables(outputs["switches"]) == expected
    assert galaxy.datasets.download_dataset(outputs["matrix"]) == (tmp_path / "cells.h5ad").read_bytes()
    read = history.named({name: tmp_path / "coverage" / f"{name}.parquet" for name in samples_of("cells")}, "parquet")
    regions = dataset(history.run({"annotation": genes}, tool="regions")["results"])
    summed = history.run(with_sheet(read, sheet, analysis=regions) | {"single_cells|cells": cells}, tool="cells")
    assert history.tables(through_steps(history, summed, "changepoint", "mdfdr")["switches"]) == expected


def test_a_workbook_of_sites_with_no_gene_gives_the_commands_tables(galaxy, tmp_path):
    history, folder = History(galaxy, "Workbooks"), DATA / "quant"
    options = "--input", "samples.xlsx", "--annotation", "genes.gtf", "--counts", "no_genes.xlsx"
    paths = [folder / name for name in options[1::2]]
    given = dict(zip(["sheet", "annotation", "counts"], history.upload(paths, ["xlsx", "gtf", "xlsx"]), strict=True))
    outputs = history.run({f"samples|{name}": value for name, value in (given | {"layout": "counts"}).items()})
    assert history.tables(outputs["switches"]) == switches_of("quant", tmp_path, *options) != {}


def test_odd_names_stay_text(galaxy, expected):
    history, target = History(galaxy, "Odd names"), "Crohn's $(echo 1) β"
    control, treated = (history.collection("rnaseq", condition, ODD_NAMES) for condition in ("control", "treated"))
    paths, names = [DATA / "rnaseq/genes.gtf", DATA / "rnaseq/sets.gmt"], ["my 'genes' $(echo 2)", "'sets', $(echo 3)"]
    genes, sets = history.upload(paths, ["gtf", "tabular"], names)
    named = {"control|reference": "it's `well`", "others_0|condition": target, "pairs": "name"}
    outputs = history.run({**conditions(control, treated, genes, **named), "sets|gene_sets": sets})
    sheet = [(row["sample"], row["pair"]) for row in rows(history.text(outputs["sheet"]))]
    assert sheet == [(f"{condition} {name}", name) for condition in ("it's `well`", target) for name in ODD_NAMES]
    [table] = history.tables(outputs["switches"]).values()
    calls = [
        {row["region_id"]: row["call"] for row in rows(t)} for t in (table, (expected / "switches.tsv").read_text())
    ]
    assert calls[0] == calls[1]
    assert ODD_NAMES[2].replace(" ", "") in history.report(outputs["report"])[0]


def test_a_bad_input_shows_our_line_in_the_history(galaxy, rnaseq, page, tmp_path):
    history, other = History(galaxy, "Wrong annotation"), tmp_path / "other.gtf"
    other.write_text((DATA / "rnaseq/genes.gtf").read_text().replace("chr", "scaffold_"))
    outputs = history.run(conditions(*rnaseq[:2], *history.upload([other], ["gtf"])), state="error")
    info = galaxy.datasets.show_dataset(outputs["report"])["misc_info"]
    assert info.startswith("Error: reads/") and "scaffold_1" in info and "Traceback" not in info
    history.show(page)
    page.goto(URL)
    page.locator(".content-item", has_text=": report").first.click()
    expect(page.locator(".content-item", has_text="scaffold_1").first).to_be_visible(timeout=60_000)
    page.screenshot(path=OUTPUT / "error.png")


def test_the_form_opens(history, rnaseq, page):
    history.show(page)
    page.goto(f"{URL}/?tool_id=utrswitch_run")
    page.get_by_text("Are the samples paired?").first.wait_for()
    expect(page.locator("#center").get_by_text("genes.gtf").first).to_be_visible(timeout=60_000)
    page.screenshot(path=OUTPUT / "form.png")


def test_a_default_galaxy_shows_the_report_with_its_figures(history, all_in_one, page):
    text, figures = history.report(all_in_one["report"])
    top = rows(history.tables(all_in_one["switches"])[CONTRAST])[0]["gene_name"]
    assert top in text and figures >= 10
    history.show(page)
    with page.expect_response(lambda response: response.headers.get("content-type") == "application/pdf"):
        page.goto(f"{URL}/datasets/{all_in_one['report']}/preview")
    page.wait_for_timeout(15_000)  # the browser's PDF viewer gives no sign that it has drawn
    page.screenshot(path=OUTPUT / "report.png")
