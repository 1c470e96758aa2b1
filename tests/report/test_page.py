"""The page in Chromium, on the file alone. Any request, dialog or console message fails the test."""

import os
import re
import shutil
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from utrswitch.commands.main import main
from utrswitch.plots.gene_view import gene_view
from utrswitch.results.reader import Results

CONTRAST = "treated_vs_control"
STORED = Path(__file__).parents[1] / "stored" / "format_1"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@contextmanager
def opened(browser, file, fragment=""):
    tab, problems = browser.new_page(viewport={"width": 1280, "height": 900}), []
    tab.set_default_timeout(120_000)
    for event in "console", "pageerror", "dialog":
        tab.on(event, problems.append)
    tab.on("request", lambda request: request.url.startswith(file.as_uri()) or problems.append(request.url))
    tab.goto(file.as_uri() + fragment)
    tab.wait_for_selector("body[data-drawn]")
    yield tab, problems
    tab.close()
    assert problems == []


@pytest.fixture(scope="module")
def open_page(browser, page, tmp_path_factory):
    with opened(browser, Path(shutil.copy(page, tmp_path_factory.mktemp("alone")))) as tab_and_problems:
        yield tab_and_problems


@pytest.fixture
def tab(open_page):
    yield open_page[0]
    assert open_page[1] == []


@pytest.fixture
def table(tab):
    table = tab.locator('[data-name="switches"]')
    yield table
    for field in table.locator("textarea, input").all():
        field.fill("")
    for menu in table.locator(".controls select").all():
        menu.select_option("")


@pytest.fixture(scope="module")
def run(results):
    return Results(results)


def show(tab, **wanted):
    tab.evaluate("document.getElementById('gene-view').replaceChildren()")
    tab.evaluate("(hash) => { location.hash = hash }", "&".join(f"{key}={quote(name)}" for key, name in wanted.items()))
    tab.wait_for_selector("#gene-view p")
    return tab.locator("#gene-view")


def downloaded(tab, button):
    with tab.expect_download() as download:
        button.click()
    return download.value.path()


def rows_downloaded(tab, table):
    path = downloaded(tab, table.get_by_role("button", name="Download"))
    return pd.read_csv(path, keep_default_na=False, na_values=["NA"])


def attribute(view, selector, name):
    return view.locator(selector).evaluate_all("(all, name) => all.map((one) => one.getAttribute(name))", name)


def position_at(view, x):
    """Read off the figure's own axis."""
    ticks = [float(text.replace(",", "")) for text in view.locator(".tick").all_text_contents()]
    return np.polyval(np.polyfit(np.array(attribute(view, ".tick", "x"), float), ticks, 1), np.array(x, float))


def outlines(view):
    shapes = attribute(view, ".lane polygon", "points")
    return [np.array([pair.split(",") for pair in shape.split()], float) for shape in shapes]


@pytest.mark.parametrize("strand", "+-")
def test_the_figure_draws_the_tables_values_and_the_samples_reads(tab, run, strand):
    row = run.switches(CONTRAST).query("event == 'tandem' and strand == @strand").nsmallest(1, "p_value").iloc[0]
    view = show(tab, gene=row["gene_name"], region=row["region_id"], contrast=CONTRAST)
    words = view.inner_text()
    assert row["gene_name"] in words and f"{row['usage_target']:.0%}, against {row['usage_reference']:.0%}" in words
    assert f"{100 * row['delta_usage_low']:+z.0f} to {100 * row['delta_usage_high']:+z.0f}" in words
    assert position_at(view, attribute(view, ".site", "x1")) == pytest.approx([row["site"]], abs=1)
    left, width = (float(attribute(view, ".site-interval", name)[0]) for name in ("x", "width"))
    assert sorted(position_at(view, [left, left + width])) == pytest.approx([row["site_low"], row["site_high"]], abs=1)
    known = run.table("known_sites.tsv").query("chrom == @row.chrom")["position"].to_numpy()
    marks = [path[1:].split()[0] for path in attribute(view, ".known-site", "d")]
    assert marks and all(np.abs(known - site).min() < 2 for site in position_at(view, marks))

    usage = run.sample_usage(CONTRAST).query("region_id == @row.region_id").set_index("sample")["usage"]
    names = [text.rpartition(": ")[0] for text in view.locator(".usage circle").all_text_contents()]
    zero, _, whole = np.array(attribute(view, ".usage text[font-size]", "x"), float)
    drawn = (np.array(attribute(view, ".usage circle", "cx"), float) - zero) / (whole - zero)
    assert dict(zip(names, drawn, strict=True)) == pytest.approx(usage.to_dict(), abs=0.006)

    depths = [int(re.sub(r"\D", "", text)) for text in view.locator(".depth").all_text_contents()]
    for name, depth, outline in zip(names, depths, outlines(view), strict=True):
        places, heights = position_at(view, outline[:, 0]), outline[0, 1] - outline[:, 1]
        ends = run.libraries[name].read(row["chrom"], round(places.min()), round(places.max())).fragment_ends(strand)
        assert depth == pytest.approx(ends.count.sum(), abs=2)
        below = ends.count[ends.position < row["site"]].sum() / depth
        assert heights[places < row["site"]].sum() / heights.sum() == pytest.approx(below, abs=0.04)


def test_the_common_scale_shows_a_fall_in_expression(tab, run):
    rows = run.switches(CONTRAST).query("status == 'tested' and event == 'tandem'")
    row = rows.loc[(rows["reads_target"] / rows["reads_reference"]).idxmin()]
    view = show(tab, gene=row["region_id"], contrast=CONTRAST)
    assert np.ptp([np.ptp(outline[:, 1]) for outline in outlines(view)]) < 0.5
    view.get_by_label("Common scale").check()
    areas = np.array([(outline[0, 1] - outline[:, 1]).sum() for outline in outlines(view)])
    view.get_by_label("Common scale").uncheck()
    totals = gene_view(run, row["region_id"], CONTRAST).totals
    expected = np.array([reads / run.libraries[name].qc["fragments"] for name, reads in totals.items()])
    assert areas / areas.max() == pytest.approx(expected / expected.max(), abs=0.06) and areas.min() < 0.6 * areas.max()


def test_every_gene_opens_and_an_untested_one_says_why(tab, run):
    rows = pd.concat(run.switch_tables.values())
    tested = set(rows.query("status == 'tested'")["gene_name"])
    visit = """async (names) => {
        const view = document.getElementById("gene-view"), seen = [];
        for (const name of names) {
            const drawn = new Promise((resolve) => new MutationObserver(resolve).observe(view, { childList: true }));
            location.hash = "gene=" + encodeURIComponent(name);
            await drawn;
            const lanes = view.querySelectorAll(".lane").length;
            seen.push([view.querySelector("h3").firstChild.data, lanes, view.textContent]);
        }
        return seen;
    }"""
    names = sorted(set(rows["gene_name"]))
    for name, (heading, lanes, words) in zip(names, tab.evaluate(visit, names), strict=True):
        assert heading == name and not re.search("NaN|undefined|null", words)
        assert lanes == 6 if name in tested else "Not tested: too few reads.The gene is silent" in words
    assert "There is no gene “Gene1x”" in show(tab, gene="Gene1x").inner_text()
    assert show(tab, gene="g00011").locator("h3").inner_text().startswith("Gene11")


def test_a_point_of_the_volcano_is_the_tables_and_opens_its_gene(tab, run):
    rows = run.switches(CONTRAST).query("status == 'tested'").set_index("region_id")
    plot = tab.get_by_role("group", name=f"Switches in {CONTRAST}: Size and certainty")
    traces = plot.locator(".js-plotly-plot").evaluate("(plot) => plot.data.filter((trace) => trace.meta)")
    drawn = pd.concat(pd.DataFrame({"x": one["x"], "y": one["y"]}, one["meta"]["regions"]) for one in traces)
    assert sorted(drawn.index) == sorted(rows.index)
    assert drawn.loc[rows.index, "x"].tolist() == pytest.approx((100 * rows["delta_usage"]).tolist(), rel=1e-3)
    assert drawn.loc[rows.index, "y"].tolist() == pytest.approx((-np.log10(rows["p_value"])).tolist(), rel=1e-3)
    plot.locator(".trace").last.locator(".point").first.click(force=True)
    best = rows.query("call == 'lengthened'").nsmallest(1, "p_value")
    tab.wait_for_function(
        "(name) => document.querySelector('#gene-view h3')?.firstChild.data === name", arg=best["gene_name"].item()
    )


def test_filters_keep_the_right_rows_and_the_download_is_what_is_shown(tab, table, run):
    table.get_by_role("combobox", name="Call").select_option("Shortened (ends earlier)")
    table.get_by_role("combobox", name="Contrast").select_option(CONTRAST)
    table.get_by_label("q at most").fill("0.01")
    table.get_by_label("Change at least").fill("45")
    table.locator("th", has_text="Change").click()
    wanted = run.switches(CONTRAST).query("call == 'shortened' and q_value <= 0.01 and delta_usage <= -0.45")
    wanted, rows = wanted.sort_values("delta_usage"), rows_downloaded(tab, table)
    assert rows["region_id"].tolist() == wanted["region_id"].tolist() and len(rows) > 3
    assert rows["site"].tolist() == wanted["site"].tolist()
    for column in "delta_usage", "delta_usage_low", "usage_target", "p_value", "q_value":
        assert rows[column].tolist() == pytest.approx(wanted[column].tolist(), rel=1e-3, abs=0)
    assert table.locator("tbody a").all_inner_texts() == wanted["gene_name"].tolist()[:15]


def test_a_pasted_list_finds_whole_names_and_says_which_are_missing(table):
    for text, found in ("gene11\nG00012, nonesuch", {"Gene11", "Gene12"}), ("ene11", set()), ("Gene1", {"Gene1"}):
        table.get_by_role("searchbox").fill(text)
        assert set(table.locator("tbody a").all_inner_texts()) == found
    table.get_by_role("searchbox").fill("Gene11 nonesuch")
    assert table.get_by_text("Not in this table: nonesuch.").is_visible()


def test_odd_names_stay_text_in_the_page_and_its_downloads(tab, table, odd_names):
    gene, samples = odd_names[0] + "60", odd_names[1]
    table.get_by_role("searchbox").fill(f"{gene} =A1+B1 SEPT2")
    assert set(table.locator("tbody a").all_inner_texts()) == {gene, "=A1+B1", "SEPT2"}
    assert set(rows_downloaded(tab, table)["gene_name"]) == {gene, "'=A1+B1", "'SEPT2"}
    assert set(samples) <= set(tab.locator('[data-name="samples"] td').all_inner_texts())
    assert {"'=1+1", samples[0], samples[1]} <= set(
        rows_downloaded(tab, tab.locator('[data-name="samples"]'))["Sample"]
    )
    view = show(tab, gene=gene, contrast=CONTRAST)
    assert gene in view.inner_text() and all(name in view.text_content() for name in samples[3:])
    for owner, names in (view, samples[3:]), (tab.get_by_role("group", name="3'UTR usage"), samples[1:3]):
        image = ElementTree.parse(downloaded(tab, owner.get_by_role("button", name="Save SVG")))
        assert set(names) <= set(image.getroot().itertext())
        assert not [element for element in image.iter() if element.tag.endswith(("script", "img"))]
    assert tab.locator("img").count() == 0


def test_every_panel_is_drawn_and_can_be_saved(tab):
    panels = tab.locator(".plot").count()
    assert panels == tab.locator(".plot .js-plotly-plot").count() == tab.locator(".plot .save").count() > 15
    assert tab.get_by_role("group", name=f"Variation in {CONTRAST}").locator(".point").count() > 100
    assert tab.locator(".lead").first.inner_text().startswith("Called")
    assert "import " not in tab.inner_text("body")


def test_it_works_by_keyboard(tab, table):
    tab.get_by_role("combobox", name="Gene", exact=True).focus()
    tab.keyboard.type("gene12\n")
    tab.wait_for_selector("#gene-view:focus h3:has-text('G00012')")
    tab.keyboard.press("Tab")
    assert tab.get_by_label("Common scale").evaluate("(box) => box === document.activeElement")
    table.get_by_role("searchbox").focus()
    tab.keyboard.type("Gene13")
    while not tab.evaluate("document.activeElement.matches('th, th *')"):
        tab.keyboard.press("Tab")
    tab.keyboard.press("Enter")
    table.locator("th:first-child[aria-sort]").wait_for()
    while not tab.evaluate("document.activeElement.matches('td a')"):
        tab.keyboard.press("Tab")
    tab.keyboard.press("Enter")
    tab.wait_for_selector("#gene-view:focus h3:has-text('G00013')")


def test_print_says_how_many_rows_there_are_and_cuts_no_column(tab, table):
    tab.emulate_media(media="print")
    assert re.search(r"Rows 1 to 15 of \d{3}", table.inner_text())
    too_wide = "[...document.querySelectorAll('table')].filter((table) => table.offsetWidth > 981).length"
    assert tab.evaluate(too_wide) == 0
    tab.emulate_media(media="screen")


def test_a_phone_needs_no_sideways_scrolling(tab):
    tab.set_viewport_size({"width": 390, "height": 800})
    tab.wait_for_function("() => document.documentElement.scrollWidth <= 390")
    tab.wait_for_function("() => document.querySelector('.gene-figure svg').getAttribute('width') < 390")


def test_results_of_the_first_release_open_at_a_linked_gene(browser, tmp_path):
    assert main(["report", "--results", str(STORED), "--outdir", str(tmp_path)]) == 0
    run = Results(STORED)
    gene = run.switches().query("status == 'tested'").nlargest(1, "p_value")["gene_name"].item()
    with opened(browser, tmp_path / "report.html", f"#gene={gene}") as (tab, _):
        words = tab.inner_text("#gene-view")
        assert all(name in words for name in (gene, *(sample.name for sample in run.plan.samples)))
        assert tab.locator("#gene-view").bounding_box()["y"] < 200
        assert tab.locator(".warning").count() == tab.locator(".warning .advice").count() > 0


def test_many_contrasts_follow_one_menu_and_many_samples_share_lanes(browser, make_run):
    run = Results(make_run("--genes 20 --conditions 5 --replicates 5 --skip-genome"))
    assert main(["report", "--results", str(run.folder)]) == 0
    row = run.switches(CONTRAST).nlargest(1, "reads_target").iloc[0]
    with opened(browser, run.folder / "report.html", f"#gene={row['region_id']}&contrast={CONTRAST}") as (tab, _):
        view = tab.locator("#gene-view")
        assert view.locator(".lane").count() == 2 and "4 of 5 samples" in view.inner_text()
        assert all(name in view.inner_text() for name in run.contrast(CONTRAST).samples)
        volcano = tab.get_by_role("group", name=f"Switches in {CONTRAST}: Size and certainty")
        assert not volcano.is_visible()
        tab.locator(".contrast-menu select").last.select_option(CONTRAST)
        volcano.get_by_role("button", name="Save SVG").wait_for()
        assert volcano.locator(".point").count() == (run.switches(CONTRAST)["status"] == "tested").sum()
