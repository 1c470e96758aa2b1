"""One function a step, from files to files."""
