"""From transcripts to the 3' ends that are tested."""
