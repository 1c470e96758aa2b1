"""What the page costs: its size, and the time to write it, to open it and to draw a gene. Needs Chromium.

    python benchmarks/report_page.py --genes 20000
    python benchmarks/report_page.py --results results

The browser's CPU seconds are those of the page's main thread.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright
from timing import UTRSWITCH, print_table, simulated, timed, timed_run

from utrswitch.results.reader import Results

GENES_DRAWN = 20
UNTIL = "(selector) => new Promise((resolve) => setInterval(() => document.querySelector(selector) && resolve(), 10))"
DRAW = """async (gene) => {
    const view = document.getElementById("gene-view");
    const drawn = new Promise((resolve) => new MutationObserver(resolve).observe(view, { childList: true }));
    location.hash = "gene=" + encodeURIComponent(gene);
    await drawn;
    await new Promise(requestAnimationFrame);
}"""


def in_browser(page: Path, genes: list[str]) -> list[float]:
    """Seconds until a linked gene is drawn, until all else is too, and for the slowest of the other genes."""
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        session = tab.context.new_cdp_session(tab)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})

        def busy(script: str, argument: str) -> float:
            tab.evaluate(script, argument)
            metrics = session.send("Performance.getMetrics")["metrics"]
            return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

        tab.goto(f"{page.resolve().as_uri()}#gene={genes[0]}", wait_until="commit")
        opened, whole = busy(UNTIL, "#gene-view svg"), busy(UNTIL, "body[data-drawn]")
        return [opened, whole, np.diff([whole, *(busy(DRAW, gene) for gene in genes[1:])]).max()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, help="A run to report on, in place of a simulated one.")
    parser.add_argument("--genes", type=int, default=20_000)
    options = parser.parse_args()
    workdir, results = Path(tempfile.mkdtemp()), options.results
    if results is None:
        size = "--genes", options.genes, "--depth", 1200, "--last-exons", 0.3, "--intronic-sites", 0.3
        data, results = simulated(workdir / "data", "--format", "coverage", *size), workdir / "results"
        timed_run(data / "samples.csv", data / "genes.gtf", results, "--polya-sites", data / "atlas.bed")
    cost = timed(UTRSWITCH, "report", "--results", results, "--outdir", workdir)
    tested = Results(results).switches().query("status == 'tested'")
    genes = tested["gene_name"].drop_duplicates().sample(1 + GENES_DRAWN, random_state=1).tolist()
    seconds = [cost.wall, cost.cpu, *in_browser(workdir / "report.html", genes)]
    print_table(
        ["Regions tested", "MB", "Written (s)", "Written (CPU s)", "Open (CPU s)", "All drawn", "Slowest gene"],
        [[f"{len(tested):,}", f"{(workdir / 'report.html').stat().st_size / 1e6:.1f}", *(f"{s:.2f}" for s in seconds)]],
    )
    shutil.rmtree(workdir)


if __name__ == "__main__":
    main()
