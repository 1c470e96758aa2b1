"""Failures that the user can mend. The command prints them as one line."""


class InputError(Exception):
    """A file is missing, unreadable or malformed. The message says which, where, and what to do."""


class UsageError(InputError):
    """An option has a wrong value, or options do not fit together."""
