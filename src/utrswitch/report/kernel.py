"""An IPython extension for the kernel that makes the page. With it, each section also gives its part of the page."""

from typing import Any

from utrswitch.report.page.document import PAGE_PART
from utrswitch.report.page.html import notebook_html, page_html
from utrswitch.report.section import Section


def load_ipython_extension(shell: Any) -> None:
    shell.display_formatter.mimebundle_formatter.for_type(Section, _outputs)


def _outputs(section: Section) -> dict[str, str]:
    """The page draws its own figures, so no time is spent on pictures of them."""
    return {
        "text/html": notebook_html(section.title, section.blocks, pictures=False),
        PAGE_PART: page_html(section.title, section.blocks),
    }
