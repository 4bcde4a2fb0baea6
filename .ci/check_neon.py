"""Fail unless the kernels for aarch64 compute on NEON vectors. Usage: check_neon.py OBJECT..."""

import re
import subprocess
import sys
from pathlib import Path

ARITHMETIC = r"\tf(?:add|sub|mul|div|ml[as]|madd|msub|sqrt)\t"
# Only one lane: the last elements of an array, and what follows from a vector's sum.
SCALAR, VECTOR = re.compile(ARITHMETIC + r"[sd]\d"), re.compile(ARITHMETIC + r"v\d+\.(?:4s|2d)")
ON_INTEGERS = re.compile(r"\t(?:add|sub|uabd|[su]min|[su]max|cm\w\w)\tv\d+\.(?:16b|8h|4s|2d)")
# Each comes only from an intrinsic in simd.hpp, and shows that its branch for NEON was taken.
TELLTALES = "fmla", "fsqrt", "uabd", "fcvtl2"

listings = {
    Path(path).name: subprocess.check_output(["aarch64-linux-gnu-objdump", "-d", path], text=True)
    for path in sys.argv[1:]
}
faults = [name for name in TELLTALES if not any(f"\t{name}\tv" in x for x in listings.values())]
print(f"{'instructions in':20} {'vector':>7} {'scalar':>7}")
for name, listing in listings.items():
    vector = len(VECTOR.findall(listing)) + len(ON_INTEGERS.findall(listing))
    scalar = len(SCALAR.findall(listing))
    print(f"{name:20} {vector:7} {scalar:7}")
    if vector <= scalar:
        faults.append(name)
if faults:
    sys.exit(f"too little NEON: {', '.join(faults)}")
