"""From transcripts to last exons."""
