"""Fail the build if a kernel object exports code. Usage: check_exports.py NM OBJECT...

An inline function that several instruction sets share could win the link with AVX-512 code in it
and crash older CPUs, so a kernel object may export its table and nothing else.
"""

import subprocess
import sys

nm, *objects = sys.argv[1:]
listing = subprocess.run([nm, "-gPA", *objects], check=True, capture_output=True, text=True).stdout
functions = [line for line in listing.splitlines() if line.rpartition(": ")[2].split()[1] in "TW"]
if functions:
    sys.exit("kernel objects must not export functions:\n" + "\n".join(functions))
