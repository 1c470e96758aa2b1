"""Usage across a cohort, as phenotypes and covariates for mapping QTLs."""
