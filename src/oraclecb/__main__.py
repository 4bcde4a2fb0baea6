"""`python -m oraclecb`."""

import sys

from oraclecb.cli import main

sys.exit(main())
