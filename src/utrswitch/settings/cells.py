"""Options for single cells."""

from dataclasses import dataclass
from importlib.util import find_spec

from utrswitch.errors import UsageError
from utrswitch.settings.base import option
from utrswitch.settings.design import DesignSettings
from utrswitch.settings.sites import SiteSettings

TYPE_COLUMN = "cell_type"


@dataclass(frozen=True, kw_only=True)
class CellSettings(DesignSettings, SiteSettings):
    cell_type: str = option(TYPE_COLUMN, "Column of the cell table that labels each cell's type or cluster.")
    donor: str | None = option(
        None, "Column that names each cell's donor. Default: donor, patient, individual or subject, or else the sample."
    )
    min_cells: int = option(10, "Fewest cells of one donor and label that are summed and tested.", minimum=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.has_cells and self.method == "published":
            raise UsageError("--method published cannot pair cells within donors. Leave it out for single cells.")
        if self.has_cells and not find_spec("anndata"):
            raise UsageError("Single cells need anndata. Run `pip install anndata`, or use Python 3.14 or earlier.")
        if self.cells and self.assay == "rnaseq":
            raise UsageError("--cells needs 3'-end reads, such as those of 10x 3'. Leave out --assay rnaseq.")
