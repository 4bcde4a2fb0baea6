"""Run a benchmark and record its tables, then redraw the charts and the README's figures.

    python bench/refresh.py field.py
    python bench/refresh.py test_train.py --slow

Whatever follows the script's name is passed on to it, or to pytest. Without a script, nothing is
measured, and the charts are drawn from the tables already recorded.
"""

import argparse
import os
import platform
import re
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import charts
import headlines
import recorded
from ratios import SUMMARY

from oraclecb import _core


def machine(simd: str | None) -> str:
    info = Path("/proc/cpuinfo")
    fields = dict(re.findall(r"(.+?)\s*: (.+)", info.read_text() if info.exists() else ""))
    family = f" (family {fields['cpu family']})" if "cpu family" in fields else ""
    name = fields.get("model name") or platform.processor() or platform.machine()
    return f"{name}{family}, {simd or _core.simd_path()}"


def run(script: str, options: list[str], simd: str | None) -> str:
    runner = ["-m", "pytest", "-q", "--benchmark-quiet"] if script.startswith("test_") else []
    command = [sys.executable, *runner, str(recorded.BENCH / script), *options]
    environment = os.environ | ({"ORACLECB_SIMD": simd} if simd else {})
    if simd == "avx2":
        environment["OPENBLAS_CORETYPE"] = "Haswell"  # holds NumPy to the same instructions
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=False)
    print(done.stdout)
    if done.returncode:
        sys.exit(f"{script} failed, so nothing of it was recorded")
    return done.stdout


def record(job: argparse.Namespace) -> None:
    script = Path(job.script).name
    output = job.printed.read_text("utf-8") if job.printed else run(script, job.options, job.simd)
    command = shlex.join([*(["--simd", job.simd] if job.simd else []), script, *job.options])
    found = recorded.printed_tables(output.split(SUMMARY)[-1], command, machine(job.simd))
    if not found:
        sys.exit(f"{script} printed no table")
    tables = recorded.load()
    for table in found:
        name = f"{table.name}, on {job.simd}" if job.simd else table.name
        before = f"had {len(tables[name].rows) - 1}" if name in tables else "new"
        print(f"recorded {name!r}: {len(table.rows) - 1} rows ({before})")
        tables[name] = replace(table, name=name)
    recorded.PAGE.write_text(recorded.as_page(tables), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--all", action="store_true", help="measure every recorded table again")
    parser.add_argument("--simd", help="force this SIMD path, and keep its tables apart")
    parser.add_argument("--printed", type=Path, help="take the script's output from this file")
    parser.add_argument("script", nargs="?", help="a file in bench/")
    parser.add_argument("options", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    if arguments.all:
        for command in dict.fromkeys(table.command for table in recorded.load().values()):
            record(parser.parse_args(shlex.split(command)))
    elif arguments.script:
        record(arguments)
    tables = recorded.load()
    recorded.PAGE.write_text(recorded.as_page(tables), "utf-8")
    charts.draw_all(tables)
    headlines.README.write_text(headlines.refreshed(tables), "utf-8")


if __name__ == "__main__":
    main()
