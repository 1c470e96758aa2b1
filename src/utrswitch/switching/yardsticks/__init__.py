"""Label-blind usage, and what other samples need to be measured at the same sites and on the same scale."""
