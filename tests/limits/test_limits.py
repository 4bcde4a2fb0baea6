import gzip
import json
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import oraclecb as ocb
from oraclecb.oracles import SGD, Ridge
from oraclecb.policies import Table, Trees
from oraclecb.readers import LogSource
from tests.caps import capped, on_linux
from tests.helpers import MEGABYTE, ROOT, output_of

pytestmark = on_linux


class Limit(NamedTuple):
    attempt: Callable  # takes a size
    within: int
    past: int
    message: str
    megabytes: int = 64


def play(learner, context=None):
    for loss in 0, 1:
        learner.learn(learner.choose(context), loss=loss)
    assert learner.rounds == 2


def play_default(context):
    play(ocb.SquareCB(2), context)


def nested(depth):
    return json.loads('{"a":' * depth + "1" + "}" * depth)


def aliased(depth):
    """Tiny in memory, with 10**depth leaves."""
    return [aliased(depth - 1)] * 10 if depth else 1.0


def on_file(content, read=ocb.read_log):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "log").write_bytes(content.encode() if type(content) is str else content)
        assert len(read(Path(folder, "log"))) == 1


def dsjson(context):
    label = {"_label_cost": 0, "_label_probability": 1, "_labelIndex": 0}
    on_file(json.dumps(label | {"c": {"_multi": [{}]} | context}))


def gzipped_line(start, megabytes, end=b""):
    content = gzip.compress(start) + gzip.compress(b"a" * MEGABYTE) * megabytes
    on_file(content + gzip.compress(end), lambda path: list(LogSource(path, bounds=(0, 1))))


def over_trees(actions, features, bins=32):
    play(ocb.EpsilonGreedy(actions, Trees(actions, bins=bins)), np.ones(features))


def weighted(weight):
    bandit = ocb.SquareCB(2)
    bandit.learn(bandit.choose([1.0]), loss=1, weight=weight)
    assert np.isfinite(bandit.expected_losses([[2.0]])).all()


def one_long_page(slots):
    short = "ccb action | a\nccb slot 0:0:1 |\n\n"
    long = "ccb action | a\n" * slots + "".join(f"ccb slot {at}:0:1 |\n" for at in range(slots))
    on_file(short * 10_000 + long, lambda path: ocb.read_log(path)[-1:])


def slots_with_own_actions(slots):
    lines = (f"ccb slot {at}:0:1 {at} |\n" for at in range(slots))
    on_file("ccb action | a\n" * slots + "".join(lines))


def a_row_for_each_slot(slots):
    rows = "".join(f"{at},a,0\n" for at in range(slots))
    on_file(f"position,action,loss\n{rows}", lambda path: ocb.read_log(path, slot="position")[:1])


MILLION = 10**6
LIMITS = {
    "actions": Limit(
        lambda n: play(ocb.SquareCB(n, SGD())), 10**7, 10**7 + 1, "1 to 10,000,000", 800
    ),
    # The dict and the list count as values too.
    "values in a dict": Limit(
        lambda n: play_default({"a": [1.0] * (n - 2)}), MILLION, MILLION + 1, "1,000,000", 300
    ),
    "aliased values": Limit(lambda n: play_default({"a": aliased(n)}), 4, 14, "1,000,000"),
    "features of an action": Limit(
        lambda n: play(ocb.SquareCB(np.ones((2, n)))), MILLION, MILLION + 1, "1,000,000", 400
    ),
    "nesting": Limit(lambda n: play_default(nested(n)), 16, 17, "16 levels"),
    "magnitude": Limit(lambda n: play_default([float(n)]), 10**100, 2 * 10**100, r"1e\+100"),
    "weight": Limit(weighted, 10**15, 10**15 + 1, r"1e\+15"),
    "seed": Limit(lambda n: play(ocb.SquareCB(2, seed=n)), 2**64 - 1, 2**64, "seed"),
    "size of a model": Limit(
        lambda n: play(ocb.SquareCB(2, Ridge()), np.ones(n)), 1000, 27_000, "8 GiB.*use fewer"
    ),
    "actions of policies": Limit(
        lambda n: play(ocb.SoftPolicyElimination(Table([[0, 1]], n)), 0), 65536, 65537, "65,536"
    ),
    "features of trees": Limit(lambda n: over_trees(2, n), 2000, 2001, "2000; use depth=1"),
    "bins of trees": Limit(lambda n: over_trees(1024, 2, n), 181, 182, "use fewer bins"),
    "features of ridge policies": Limit(
        lambda n: play(ocb.Cover(2), np.ones(n)), 2000, 2001, "at most 2000"
    ),
    "policies of Cover": Limit(lambda n: play(ocb.Cover(2, size=n)), 1024, 1025, "1 to 1024"),
    "size of a Cover": Limit(
        lambda n: play(ocb.Cover(n, size=1024), np.ones(200)), 10, 65536, "8 GiB.*smaller size"
    ),
    "fractional ids": Limit(
        lambda n: ocb.Log(None, np.arange(n) + 0.5, loss=0), 500, 501, "over 500.*Interval"
    ),
    "an id beyond the events": Limit(
        lambda n: on_file(f"{n}:0:1 | a"), 65536, 65537, "line 1.*give actions"
    ),
    "one long page": Limit(one_long_page, 64, 10_000, "10,000 slots.*leave it out", 200),
    "slots with their own actions": Limit(slots_with_own_actions, 3000, 65537, "too many", 200),
    "slots of a table": Limit(a_row_for_each_slot, 200, 201, "201 different slots", 1500),
    "features in a line": Limit(
        lambda n: on_file("1:0:1 |" + " a" * n), MILLION, MILLION + 1, "line 1.*1000000"
    ),
    "namespace": Limit(
        lambda n: on_file("1:0:1 |" + "n" * n + " a" * 10**5), 1000, 1001, "line 1.*1000 bytes"
    ),
    "action lines": Limit(
        lambda n: on_file("shared |\n0:0:1 |\n" + "|\n" * (n - 1)),
        1000,
        10**7 + 1,
        "line 1.*blank lines",
        2000,
    ),
    "features in DSJSON": Limit(
        lambda n: dsjson({"a": [1] * n}), MILLION, MILLION + 1, "line 1.*1000000", 128
    ),
    "nesting in DSJSON": Limit(lambda n: dsjson(nested(n)), 16, 17, "line 1.*16 levels"),
    "nesting in what DSJSON skips": Limit(
        lambda n: dsjson({"_a": nested(n)}), 200, 201, "line 1.*nested"
    ),
    "bytes in an event": Limit(partial(gzipped_line, b"1:0:1 | "), 4, 4000, "256 MiB", 1000),
    "bytes in a line of JSON": Limit(
        partial(gzipped_line, b'{"action":1,"loss":0,"x":"', end=b'"}'), 4, 4000, "256 MiB", 1000
    ),
    "bytes in a record": Limit(
        partial(gzipped_line, b"action,loss,x\n1,0,"), 4, 4000, "line 2.*16 MiB", 200
    ),
}


def try_both_sides(name):
    limit = LIMITS[name]
    with capped(limit.megabytes, seconds=20):
        with pytest.raises(ValueError, match=limit.message):
            limit.attempt(limit.past)
        limit.attempt(limit.within)


@pytest.mark.parametrize("name", LIMITS)
def test_a_limit_from_both_sides(name):
    script = f"from {__name__} import try_both_sides; try_both_sides({name!r})"
    # Threads would reserve address space in proportion to the machine.
    output_of("-c", script, cwd=ROOT, ORACLECB_THREADS="1", MALLOC_ARENA_MAX="1")
