"""Options of the phenotypes and covariates that QTL mappers read."""

from dataclasses import dataclass

from utrswitch.settings.base import option
from utrswitch.settings.design import ColumnSettings


@dataclass(frozen=True, kw_only=True)
class PhenotypeSettings(ColumnSettings):
    covariates: tuple[str, ...] = option(
        (), "Columns of the sheet to add to the phenotypes' covariates, such as sex, age or genotype components."
    )
    genotype_id: str | None = option(
        None, "Column of the sheet that names each sample as the genotypes do. Default: the sample's own name."
    )
    genotype_chroms: str = option(
        "as_annotated",
        "How the genotypes name chromosomes, which the phenotypes must match.",
        choices=("as_annotated", "with_chr", "without_chr"),
    )
    phenotype_factors: int | None = option(
        None, "Hidden factors among the covariates. Default: as many as stand out from shuffled data.", minimum=0
    )
    min_site_probability: float = option(
        0.5, "Leave out of the phenotypes a site that is less likely than this.", minimum=0, maximum=1
    )
    max_missing: float = option(
        0.5,
        "Leave out of the phenotypes a site with no usage in more than this share of samples.",
        minimum=0,
        maximum=1,
    )
