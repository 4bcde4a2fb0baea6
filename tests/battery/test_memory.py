"""Unanswered decisions and loads leave nothing behind."""

import gc
import itertools

import oraclecb as ocb
from tests.battery.cases import CASES
from tests.helpers import MEGABYTE, memory_growth


def leave_unanswered(count):
    for case in CASES:
        learner, (contexts, _) = case.trained(), case.problem(20)
        for context in itertools.islice(itertools.cycle(contexts), count):
            learner.choose(context)
        for _ in range(count // 20):
            learner.choose_batch(contexts)


def load_repeatedly(folder, count):
    for case in CASES:
        if not case.in_python:
            case.trained().save(f"{folder}/model")
            for _ in range(count):
                ocb.load(f"{folder}/model")
            gc.collect()


def test_unanswered_decisions():
    # Some 200,000 in all, so even the smallest allocation would show if each left one.
    work = f"from {__name__} import leave_unanswered; leave_unanswered(2400)"
    # The heap settles only in the second pass over the largest models.
    assert memory_growth(f"{work}; {work}", work) < 3 * MEGABYTE


def test_loads(tmp_path):
    setup = f"from {__name__} import load_repeatedly; load_repeatedly({str(tmp_path)!r}, 10)"
    assert memory_growth(setup, f"load_repeatedly({str(tmp_path)!r}, 100)") < 3 * MEGABYTE
