"""ORACLECB_FUZZ=n runs n times as many cases."""

import os

import pytest

from tests.caps import on_linux
from tests.fuzz import decisions, logs, models, samplers
from tests.helpers import ROOT, python

pytestmark = on_linux

CASES = {
    models.model_header: 600,
    models.model_arrays: 400,
    models.named_state: 1000,
    models.format_1_state: 300,
    decisions.decision_json: 3000,
    logs.vw_text: 500,
    logs.dsjson: 500,
    logs.vw_json: 300,
    logs.json_lines: 600,
    logs.long_json_lines: 100,
    logs.delimited: 1000,
    logs.parquet: 60,
    samplers.sampler_file: 150,
    samplers.sampler_state: 200,
    samplers.sampler_json: 300,
    samplers.sampler_logs: 150,
    samplers.table_of_slots: 100,
    samplers.vw_slots: 300,
    samplers.pending_file: 100,
}


@pytest.mark.parametrize("target", CASES, ids=lambda target: target.__name__)
@pytest.mark.parametrize("batch", range(int(os.environ.get("ORACLECB_FUZZ", 1))))
def test_mutated_input(target, batch):
    count = CASES[target]
    script = f"""if True:
        from tests.fuzz.driver import run
        from {target.__module__} import {target.__name__} as target
        run(target, range({batch * count}, {(batch + 1) * count}))
    """
    # In a process of its own, so that a crash is reported with its case.
    finished = python("-c", script, cwd=ROOT)
    last = finished.stdout.split()[-1:]
    assert finished.returncode == 0, f"case {last}\n{finished.stderr}"
    # Otherwise the cases stop at the first check, or change nothing.
    assert 0.02 < int(last[0]) / count < 0.95
