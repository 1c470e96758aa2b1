"""Renders an executed notebook as a page, with its code hidden."""

import re
from pathlib import Path

from nbconvert.exporters.templateexporter import TemplateExporter
from nbformat import NotebookNode

from utrswitch import __version__

TEMPLATES = Path(__file__).parent / "templates"

# Users' text is escaped, so only our own tags can match this.
_HEADING = re.compile(r'<h2 id="([\w-]+)">([^<]*)</h2>')


def render(notebook: NotebookNode) -> str:
    sections = [
        output["data"]["text/html"]
        for cell in notebook.cells
        for output in cell.get("outputs", ())
        if "text/html" in output.get("data", ())
    ]
    exporter = TemplateExporter(
        template_file="report.html.j2",
        template_paths=[str(TEMPLATES)],
        default_preprocessors=[],
    )
    contents = [heading for section in sections for heading in _HEADING.findall(section)]
    resources = {"sections": sections, "contents": contents, "version": __version__}
    return exporter.from_notebook_node(notebook, resources)[0]
