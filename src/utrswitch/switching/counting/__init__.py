"""From regions and samples to binned counts."""
