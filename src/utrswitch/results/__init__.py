"""The results folder, and what it says."""
