"""The report: a page to send, and the notebooks to take it further."""

from pathlib import Path

import nbformat

from utrswitch.files.writing import replacing
from utrswitch.report import all_sections
from utrswitch.report.notebooks import execute, notebook_path
from utrswitch.report.page.document import render, take_sections
from utrswitch.report.title import byline, run_name
from utrswitch.results.reader import Results
from utrswitch.settings.report import ReportSettings


def report(results: Path, outdir: Path, settings: ReportSettings) -> Path:
    """Write report.html, report.ipynb and explore.ipynb, and if asked report.pdf and report_files/."""
    run = Results(results)
    notebook = execute("report.ipynb", run.folder, {"results": ".", "report_genes": settings.report_genes})
    page = render(notebook, take_sections(notebook), run_name(run), byline(run))
    files: dict[str, bytes] = {}
    if settings.pdf_report:
        from utrswitch.report.pdf import as_pdf

        pdf, figures = as_pdf(all_sections(run, settings.report_genes), run_name(run), byline(run))
        files = {**figures, "report.pdf": pdf}
    files["report.ipynb"] = nbformat.writes(notebook).encode()
    files["explore.ipynb"] = notebook_path("explore.ipynb").read_bytes()
    files["report.html"] = page.encode()
    for name, content in files.items():
        with replacing(outdir / name) as scratch:
            scratch.write_bytes(content)
    return outdir / "report.html"
