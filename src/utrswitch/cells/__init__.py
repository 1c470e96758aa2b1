"""Single cells: their table, their counts at sites, and the sums of them that are tested."""
