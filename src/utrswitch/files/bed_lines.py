"""How the lines of every kind of BED file are told apart."""

import re

REMARK = re.compile(r"(?:#|```|(?:track|browser)(?:\s|$))")  # how a line that holds no feature begins
