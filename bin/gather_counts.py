#!/usr/bin/env python3
"""`utrswitch gather` as a script of its own. See --help."""

import sys

from utrswitch.commands.main import main

if __name__ == "__main__":
    sys.exit(main(step="gather"))
