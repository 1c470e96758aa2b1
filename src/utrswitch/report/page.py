"""Renders an executed notebook as a page, with its code hidden."""

import base64
import re
from pathlib import Path

from nbconvert.exporters.templateexporter import TemplateExporter
from nbformat import NotebookNode

from utrswitch import __version__

TEMPLATES = Path(__file__).parent / "templates"
FIGURES = "report_files"

# Users' text is escaped, so only our own tags can match these.
_HEADING = re.compile(r'<h2 id="([\w-]+)">([^<]*)</h2>')
_IMAGE = re.compile(r'<img src="data:image/png;base64,([^"]*)"')
_DATA = re.compile(r'<script type="application/json">[^<]*</script>')


def render(notebook: NotebookNode, *, plain: bool = False) -> str:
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
    resources = {"sections": sections, "contents": contents, "plain": plain, "version": __version__}
    return exporter.from_notebook_node(notebook, resources)[0]


def without_embeds(page: str) -> tuple[str, dict[str, bytes]]:
    """Take out the tables' data and the images, which are returned by their path from the page."""
    images: dict[str, bytes] = {}

    def linked(image: re.Match[str]) -> str:
        name = f"{FIGURES}/figure_{len(images) + 1}.png"
        images[name] = base64.b64decode(image[1])
        return f'<img src="{name}"'

    return _IMAGE.sub(linked, _DATA.sub("", page)), images
