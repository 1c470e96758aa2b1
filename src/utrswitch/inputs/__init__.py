"""Readers that turn users' files into checked, typed values."""
