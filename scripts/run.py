"""Runs sayso from this clone, in the current folder: `python3 scripts/run.py demo`."""

import os
import sys

from environment import prepare

python = prepare()
os.execv(python, [python, "-P", "-m", "sayso", *sys.argv[1:]])
