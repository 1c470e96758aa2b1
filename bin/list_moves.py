#!/usr/bin/env python3
"""The pipeline's list of the moves that publish its results. See --help."""

import sys

from utrswitch.commands.main import main

if __name__ == "__main__":
    sys.exit(main(step="moves"))
