"""The look that all figures share."""

import functools
import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ParamSpec

import matplotlib.style
from matplotlib.figure import Figure

from utrswitch.results.palette import INK, SLATE

WIDTH = 9.0  # inches
Arguments = ParamSpec("Arguments")

_STYLE = {
    "text.parse_math": False,  # a $ in a user's name is text
    "font.size": 9.5,
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": SLATE,
    "axes.labelcolor": INK,
    "axes.formatter.useoffset": False,
    "text.color": INK,
    "xtick.color": SLATE,
    "ytick.color": SLATE,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "xtick.labelsize": 8.5,
    "ytick.labelsize": 8.5,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "legend.handletextpad": 0.2,
    "figure.constrained_layout.wspace": 0.06,
    "svg.fonttype": "none",  # text stays editable, here and in PDF
    "pdf.fonttype": 42,
    "svg.hashsalt": "utrswitch",
}


@contextmanager
def _house_style() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


class Chart(Figure):
    """A figure that needs no pyplot, shows itself in a notebook, and keeps our style whenever it is saved."""

    def savefig(self, *args: Any, **options: Any) -> None:
        with _house_style():
            super().savefig(*args, **options)

    def png(self, dpi: int = 160) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=dpi, pil_kwargs={"compress_level": 4})
        return image.getvalue()

    def _repr_png_(self) -> bytes:
        return self.png(110)


def styled(draw: Callable[Arguments, Chart]) -> Callable[Arguments, Chart]:
    @functools.wraps(draw)
    def with_style(*args: Arguments.args, **options: Arguments.kwargs) -> Chart:
        with _house_style():
            return draw(*args, **options)

    return with_style
