"""State that is wrong under a correct checksum is refused, or runs without a crash."""

import struct
from pathlib import Path

import numpy as np

import oraclecb as ocb
from tests.helpers import ROOT, python
from tests.models.layout import pack, unpack
from tests.models.stored import STORED

WORDS = [
    *(struct.pack("<Q", n) for n in (0, 1, 2, 3, 17, 2**16, 2**32 - 1, 2**40, 2**63, 2**64 - 1)),
    *(struct.pack("<d", x) for x in (np.nan, np.inf, -np.inf, -1, 1e300, 1e-300)),
    *(struct.pack("<f", x) for x in (np.nan, np.inf, -1e38)),
    *(bytes([n]) for n in (0, 1, 2, 3, 255)),
]


def mutations(data, start, rng, count):
    # Most bytes are weights. Counts and indices are small integers, so those get half the tries.
    cells = np.frombuffer(data, np.uint8)
    small = np.flatnonzero((cells[:-3] != 0) & (cells[2:-1] == 0) & (cells[3:] == 0))
    small = small[small >= start]
    for _ in range(count):
        at = rng.choice(small) if rng.random() < 0.5 else rng.integers(start, len(data))
        word = WORDS[rng.integers(len(WORDS))][: len(data) - at]
        yield at, data[:at] + word + data[at + len(word) :]


def try_mutations(folder, count, seed=0, cases=STORED):
    path, rng, ran = Path(folder, "model"), np.random.default_rng(seed), 0
    for case in cases:
        case.trained().save(path)
        header, data = unpack(path.read_bytes())
        contexts, losses = case.problem(25)
        for at, mutated in mutations(data, header["state"]["start"], rng, count):
            print(case.name, "at byte", at, flush=True)
            path.write_bytes(pack(header, mutated))
            try:
                learner = ocb.load(path)
                chosen = learner.choose_batch(contexts).index
                best = learner.predict(contexts)
                played = ocb.simulate(learner, contexts, losses=losses).index
            except ValueError:
                continue
            assert {*chosen, *best, *played} <= set(range(losses.shape[1]))
            ran += 1
    print(ran / (count * len(cases)))


def test_mutated_state(tmp_path):
    # In a process of its own, so that a crash is reported with its cause.
    script = f"from {__name__} import try_mutations; try_mutations({str(tmp_path)!r}, 150)"
    finished = python("-c", script, cwd=ROOT)
    last_line = finished.stdout.splitlines()[-1:]
    assert finished.returncode == 0, (last_line, finished.stderr)
    assert 0.2 < float(last_line[0]) < 0.99
