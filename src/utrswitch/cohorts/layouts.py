"""Phenotypes as tensorQTL and QTLtools read them."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pysam

from utrswitch.files.result_tables import write_table

_LONGEST_FOR_TABIX = 2**29


def by_gene(sites: pd.DataFrame, chroms: str) -> pd.DataFrame:
    """In order of position, with a gene's phenotypes together at its likeliest site: a group shares one window."""
    surest = sites.sort_values(["site_probability", "phenotype_id"], ascending=[False, True])
    genes = surest.groupby(["gene_id", "chrom"])
    names = sites["chrom"] if chroms == "as_annotated" else sites["chrom"].str.removeprefix("chr")
    placed = sites.assign(
        chrom="chr" + names if chroms == "with_chr" else names,
        end=genes["site"].transform("first"),
        group=sites["gene_id"].map(one_word),
    )
    return placed.sort_values(["chrom", "end", "gene_id", "phenotype_id"])


def one_word(name: str) -> str:
    """The mappers split lines at any white space."""
    return re.sub(r"\s", "_", name)


def write_phenotypes(sites: pd.DataFrame, values: np.ndarray, people: Sequence[str], folder: Path) -> None:
    """`sites` comes from `by_gene`, and `values` has its rows."""
    sites, scores = sites.reset_index(), pd.DataFrame(values, columns=list(people))
    place = {"#chr": sites["chrom"], "start": sites["end"] - 1, "end": sites["end"]}
    tensorqtl = place | {"phenotype_id": sites["phenotype_id"]}
    qtltools = place | {"pid": sites["phenotype_id"], "gid": sites["group"], "strand": sites["strand"]}
    for name, columns in ("phenotypes.bed", tensorqtl), ("phenotypes.qtltools.bed", qtltools):
        write_table(pd.concat([pd.DataFrame(columns), scores], axis=1), folder / name, digits=5)
        pysam.tabix_index(str(folder / name), preset="bed", csi=bool(sites["end"].max() >= _LONGEST_FOR_TABIX))
    write_table(sites[["phenotype_id", "group"]], folder / "phenotype_groups.tsv", header=False)


def write_covariates(covariates: pd.DataFrame, people: Sequence[str], path: Path) -> None:
    table = pd.DataFrame(covariates.to_numpy(float).T, columns=list(people))
    table.insert(0, "id", list(map(one_word, covariates.columns)), allow_duplicates=True)
    write_table(table, path, digits=8)
