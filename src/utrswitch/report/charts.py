"""Figures as pictures, for the PDF and for notebooks."""

from utrswitch.plots.draw import draw
from utrswitch.plots.gene import plot_gene
from utrswitch.plots.style import Chart
from utrswitch.report.content import Figure, GeneFigure


def chart_of(figure: Figure | GeneFigure) -> tuple[Chart, str]:
    """The picture and its name."""
    if isinstance(figure, Figure):
        return draw(figure.plots, figure.columns), figure.name
    chart = plot_gene(figure.run, figure.gene, figure.contrast)
    return chart, f"{chart.get_label()} {figure.contrast or ''}".strip()
