"""From alignments and tracks to one small file a sample."""
