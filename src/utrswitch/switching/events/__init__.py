"""Tandem sites, last exons, intronic ends and counted sites."""
