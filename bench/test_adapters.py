"""The default learner inside coba and river, beside each library's own."""

import functools
import time

import numpy as np
import pytest
from problems import SPEED_SETS, Problem, load_or_generate
from ratios import OURS, Comparison, Report, verdict

import oraclecb as ocb

COBA = Report(
    "coba's synthetic environments under SequentialCB (mean reward; us a round)",
    (OURS, "VW", "gain", "wanted", "", f"{OURS} us", "VW us", "vs VW", ""),
)
RIVER = Comparison("pull + update, as_river", {"LinUCBDisjoint": 20}, "round")
WANTED_GAIN = {"linear": 0.0, "neighbors": 0.02, "kernel": 0.02, "mlp": 0.02}
# The linear and kernel rewards stray outside [0, 1].
COBA_BOUNDS = (-1, 2)
RIVER_ROWS = 2000


@pytest.mark.parametrize("action_features", [5, 0])
@pytest.mark.parametrize("kind", WANTED_GAIN)
@pytest.mark.parametrize(
    ("rounds", "seeds"), [(1000, 3), pytest.param(5000, 5, marks=pytest.mark.slow)]
)
def test_coba(record, kind, action_features, rounds, seeds):
    cb = pytest.importorskip("coba")
    pytest.importorskip("vowpalwabbit")
    build = getattr(cb.Environments, f"from_{kind}_synthetic")
    # Generated beforehand, so that the times are the evaluator's and the learner's.
    environments = build(
        rounds, n_action_features=action_features, seed=list(range(1, seeds + 1))
    ).materialize()

    def play(learner_for):
        start = time.process_time()
        rewards = [
            row["reward"]
            for seed, environment in enumerate(environments, 1)
            for row in cb.SequentialCB().evaluate(environment, learner_for(seed))
        ]
        assert len(rewards) == rounds * seeds
        return np.mean(rewards), (time.process_time() - start) / len(rewards) * 1e6

    ours, our_time = play(
        lambda seed: ocb.adapters.as_coba(ocb.SquareCB(None, seed=seed, bounds=COBA_BOUNDS))
    )
    theirs, their_time = play(lambda seed: cb.VowpalSquarecbLearner(seed=seed))
    gain, wanted = ours - theirs, WANTED_GAIN[kind]
    record(
        COBA,
        f"{kind}, {action_features} action features, {seeds} x {rounds}",
        *(f"{ours:.3f}", f"{theirs:.3f}", f"{gain:+.3f}", f"{wanted:+.2f}"),
        verdict(gain >= wanted),
        *(f"{our_time:.0f}", f"{their_time:.0f}", f"{their_time / our_time:.2f}x"),
        verdict(our_time < their_time),
    )


class TestRiver:
    @pytest.fixture(params=SPEED_SETS)
    def problem(self, request):
        # Standardised for both sides, since LinUCBDisjoint does not scale its features.
        whole = load_or_generate(request.param)
        return Problem(whole.name, whole.standardised()[:RIVER_ROWS], whole.labels[:RIVER_ROWS])

    def pull_by_pull(self, problem, build):
        names, arms = [f"f{j}" for j in range(problem.contexts.shape[1])], range(problem.actions)
        contexts = [dict(zip(names, row, strict=True)) for row in problem.contexts.tolist()]

        def play():
            policy, total = build(), 0.0
            for context, label in zip(contexts, problem.labels.tolist(), strict=True):
                arm = policy.pull(arms, context)
                reward = float(arm == label)
                policy.update(arm, context, reward)
                total += reward
            return 1 - total / len(contexts)

        return play

    def test_as_river(self, measure_pass, problem):
        pytest.importorskip("river")
        play = self.pull_by_pull(problem, lambda: ocb.adapters.as_river(ocb.SquareCB(None, seed=0)))
        measure_pass([RIVER], OURS, play, rounds=10)

    def test_lin_ucb_disjoint(self, measure_pass, problem):
        bandit = pytest.importorskip("river.bandit")
        play = self.pull_by_pull(problem, functools.partial(bandit.LinUCBDisjoint, seed=0))
        measure_pass([RIVER], "LinUCBDisjoint", play, rounds=2)
