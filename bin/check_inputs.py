#!/usr/bin/env python3
"""The pipeline's check of the options and reference files. See --help."""

import sys

from utrswitch.commands.main import main

if __name__ == "__main__":
    sys.exit(main(step="check"))
