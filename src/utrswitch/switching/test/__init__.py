"""From log odds to p-values and calls."""
