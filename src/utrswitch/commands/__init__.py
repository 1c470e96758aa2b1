"""The command line: options, logging and progress."""
