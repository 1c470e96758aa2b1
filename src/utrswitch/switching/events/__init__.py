"""Switches beyond one last exon: between last exons, and by cleavage in introns and upstream exons."""
