"""Copy the tables that the benchmarks printed into docs/benchmarks.md.

A table replaces the fenced block that follows a comment with its title, less any part in brackets.
"""

import argparse
import re
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
BLOCK = re.compile(r"^<!-- (?P<title>[^\n]+) -->\n```text\n(?P<table>.*?)^```", re.M | re.S)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("outputs", nargs="+", type=Path, help="files with what was printed")
    printed = "\n\n".join(path.read_text("utf-8") for path in parser.parse_args().outputs) + "\n"

    def refreshed(block: re.Match[str]) -> str:
        title = block["title"]
        tables = re.findall(rf"^{re.escape(title)}(?: \(.*\))?\n(?:.+\n)+", printed, re.M)
        if not tables:
            print(f"not in the output, so left as it is: {title}")
            return block[0]
        return f"<!-- {title} -->\n```text\n{tables[-1]}```"

    PAGE.write_text(BLOCK.sub(refreshed, PAGE.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()
