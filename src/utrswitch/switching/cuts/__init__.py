"""Where a region ends, and where its sites may be."""
