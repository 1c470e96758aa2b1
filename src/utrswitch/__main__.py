"""`python -m utrswitch`."""

import sys

from utrswitch.commands.main import main

sys.exit(main())
