"""How the lines of every kind of BED file are told apart."""

import re

REMARK = re.compile(r"(?:#|```|(?:track|browser)(?:\s|$))")  # how a line that holds no feature begins

# BED allows any run of spaces and tabs between columns. Only with single tabs may a name hold a space.
LOOSELY_SPACED = re.compile(r'(?![^\t]*\t *\d+ *\t *\d+ *(?:\t|$))[^\s#,;"]+[ \t]+\d+[ \t]+\d+(?:\s|$)')
