"""Runs the tests, passing its arguments on to pytest. Those whose tool is missing are skipped."""

import subprocess
import sys

from environment import ROOT, prepare

command = [prepare("[dev]"), "-m", "pytest", "-q", "-n", "auto", "--dist", "worksteal"]
sys.exit(subprocess.call([*command, *sys.argv[1:]], cwd=ROOT))
