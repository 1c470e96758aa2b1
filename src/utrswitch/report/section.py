"""A part of the report, which shows itself in a notebook."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import ParamSpec

from utrswitch.report.content import Block
from utrswitch.report.page.html import notebook_html

Arguments = ParamSpec("Arguments")


class Section:
    """With no content, it shows nothing."""

    def __init__(self, title: str, blocks: Iterable[Block]) -> None:
        self.title, self.blocks = title, list(blocks)

    def _repr_html_(self) -> str:
        return notebook_html(self.title, self.blocks, pictures=True)

    def __repr__(self) -> str:
        return self.title if self.blocks else ""


def section(title: str) -> Callable[[Callable[Arguments, Iterable[Block]]], Callable[Arguments, Section]]:
    """Turns a function that yields content into one that returns the section."""

    def decorate(content: Callable[Arguments, Iterable[Block]]) -> Callable[Arguments, Section]:
        @wraps(content)
        def titled(*args: Arguments.args, **options: Arguments.kwargs) -> Section:
            return Section(title, content(*args, **options))

        return titled

    return decorate
