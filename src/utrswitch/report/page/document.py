"""Sets an executed notebook's sections as one page, with its scripts, styles and libraries inside."""

import re
from importlib.metadata import distribution
from pathlib import Path

from nbformat import NotebookNode

from utrswitch import __version__
from utrswitch.report.page.packing import packed

ASSETS = Path(__file__).parent / "assets"
PAGE_PART = "text/vnd.utrswitch.page"  # the type of output in which a cell gives its section
SCRIPTS = (
    "basics",
    "plots",
    "filters",
    "tables",
    "gene_data",
    "gene_figure",
    "gene_model",
    "gene_tables",
    "gene_view",
    "main",
)
STYLES = ("page", "tables", "genes", "print")

# Users' text is escaped, so only our own tags can match this.
_HEADING = re.compile(r'<h2 id="([\w-]+)">([^<]*)</h2>')


def take_sections(notebook: NotebookNode) -> list[str]:
    """Move the parts of the page out of the notebook, which they would only swell."""
    outputs = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", ())]
    return [data.pop(PAGE_PART) for data in outputs if PAGE_PART in data]


def render(notebook: NotebookNode, sections: list[str], name: str, byline: str) -> str:
    from nbconvert.exporters.templateexporter import TemplateExporter

    exporter = TemplateExporter(template_file="report.html.j2", template_paths=[str(ASSETS)], default_preprocessors=[])
    resources = {
        "run_name": name,
        "byline": byline,
        "sections": sections,
        "contents": [heading for section in sections for heading in _HEADING.findall(section)],
        "version": __version__,
        "script": "\n".join((ASSETS / f"{name}.js").read_text("utf-8") for name in SCRIPTS),
        "style": "\n".join((ASSETS / f"{name}.css").read_text("utf-8") for name in STYLES),
        "plotly": packed(_installed("plotly", "package_data/plotly.min.js")),
        "datatables": packed(_installed("itables", "html/dt_bundle.js")),
    }
    return exporter.from_notebook_node(notebook, resources)[0]


def _installed(package: str, path: str) -> str:
    """Only the file is needed, and importing the package would take a second."""
    return Path(str(distribution(package).locate_file(f"{package}/{path}"))).read_text("utf-8")
