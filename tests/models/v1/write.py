"""Writes these files: `python -m tests.models.v1.write`, from the root of the repository.

Once a version is released its files must keep loading, so they are not to be written again.
"""

import gzip
import json
import tempfile
from pathlib import Path

from tests.models.stored import STORED, answers


def main():
    folder, lines = Path(__file__).parent, []
    with tempfile.TemporaryDirectory() as scratch:
        for case in STORED:
            learner, draft = case.trained(), Path(scratch, "model")
            learner.save(draft)
            (folder / f"{case.name}.ocb.gz").write_bytes(gzip.compress(draft.read_bytes(), mtime=0))
            lines.append(f'"{case.name}": {json.dumps(answers(case, learner).round(7).tolist())}')
    (folder / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
