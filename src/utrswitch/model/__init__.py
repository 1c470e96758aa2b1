"""The values that steps hand to each other."""
