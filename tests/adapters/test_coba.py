import pickle

import numpy as np
import pytest

import oraclecb as ocb
from oraclecb.adapters import as_coba
from oraclecb.adapters._pending import MOST_PENDING
from tests.helpers import output_of

cb = pytest.importorskip("coba")
from coba.pipes.rows import LazyDense, LazySparse  # noqa: E402
from coba.primitives import Categorical, HashableDense, HashableSparse  # noqa: E402

ROUNDS = 400
LEVELS = ["a", "b", "c"]
ONE_HOT = [(1, 0, 0), (0, 1, 0), (0, 0, 1)]
CONTEXTS = {
    "list": lambda k: [float(k), k % 2],
    "tuple": lambda k: HashableDense(ONE_HOT[k]),
    "lazy dense": lambda k: LazyDense(lambda: [k, k % 2]),
    "lazy sparse": lambda k: LazySparse(lambda: {LEVELS[k]: 1}),
    "hashable sparse": lambda k: HashableSparse({k: 1.0}),
    "categorical": lambda k: Categorical(LEVELS[k], LEVELS),
    "categorical in a row": lambda k: [0.5, Categorical(LEVELS[k], LEVELS)],
    "categorical in a dict": lambda k: {"c": Categorical(LEVELS[k], LEVELS)},
    "text in a row": lambda k: [None, LEVELS[k]],
    "string": LEVELS.__getitem__,
    "integer": int,
    "float": float,
}
ACTIONS = {
    "integers": [0, 1, 2],
    "floats": [0.0, 0.5, 1.0],
    "strings": LEVELS,
    "categoricals": [Categorical(level, LEVELS) for level in LEVELS],
    "one-hot": ONE_HOT,
    "vectors": [[2.0, 0.0], [0.0, 2.0], [-1.0, -1.0]],
    "text in rows": [[1.0, level] for level in LEVELS],
    "dicts": [{level: 1.0} for level in LEVELS],
    "lazy dense": [LazyDense(list(row)) for row in ONE_HOT],
    "lazy sparse": [LazySparse({level: 1}) for level in LEVELS],
}


class Listed:
    def __init__(self, interactions):
        self.interactions, self.params = interactions, {}

    def read(self):
        return (dict(each) for each in self.interactions)


def matching(context=CONTEXTS["list"], actions=LEVELS, changing=False):
    """Context k pays for action k. The order varies, and so may the others on offer."""
    rng = np.random.default_rng(0)
    for k in rng.integers(3, size=ROUNDS).tolist():
        order = rng.permutation(3).tolist()
        if changing and rng.random() < 0.5:
            order.remove((k + 1) % 3)
        yield {
            "context": context(k),
            "actions": [actions[a] for a in order],
            "rewards": [float(a == k) for a in order],
        }


def logged(interactions, without=()):
    rng = np.random.default_rng(1)
    for each in interactions:
        a = rng.integers(len(each["actions"]))
        event = {"action": each["actions"][a], "reward": each["rewards"][a]}
        event |= {"probability": 1 / len(each["actions"]), **each}
        yield {key: value for key, value in event.items() if key not in without}


def run(adapter, interactions, evaluator=None, batch=None):
    environments = cb.Environments(Listed(list(interactions)))
    environment = (environments.batch(batch) if batch else environments)[0]
    return list((evaluator or cb.SequentialCB()).evaluate(environment, adapter))


def late_reward(rows):
    return np.mean([row["reward"] for row in rows[len(rows) // 2 :]])


def default(actions=None, **settings):
    return as_coba(ocb.SquareCB(actions, seed=0, **settings))


def exp4():
    table = np.array([[0, 0, 1, 2], [1, 0, 2, 0], [2, 0, 0, 1]], np.uint8)
    return as_coba(ocb.EXP4(ocb.policies.Table(table, 3), seed=0))


@pytest.mark.parametrize("form", CONTEXTS)
def test_it_learns_from_every_form_of_context(form):
    assert late_reward(run(default(), matching(CONTEXTS[form]))) > 0.85


@pytest.mark.parametrize("form", ACTIONS)
@pytest.mark.parametrize("learn", ["on", "off"])
def test_it_learns_every_form_of_action_in_changing_sets(form, learn):
    adapter = default()
    events = logged(matching(CONTEXTS["tuple"], ACTIONS[form], changing=True))
    assert late_reward(run(adapter, events, cb.SequentialCB(learn=learn))) > 0.85
    assert adapter.learner.rounds == ROUNDS


@pytest.mark.parametrize("form", ["lazy dense", "lazy sparse"])
def test_lazy_rows_are_read_without_an_evaluator(form):
    adapter, actions = default(), ACTIONS[form]
    for _ in range(60):
        adapter.learn(CONTEXTS[form](1), actions[0], 0.0)
        adapter.learn(CONTEXTS[form](1), actions[2], 0.0)
        adapter.learn(CONTEXTS[form](1), actions[1], 1.0)
    assert adapter.score(CONTEXTS[form](1), actions, actions[1]) > 0.8


def test_on_policy_it_draws_what_the_learner_would():
    events, direct = list(matching()), ocb.SquareCB(None, seed=0)
    for event, row in zip(events, run(default(), events), strict=True):
        decision = direct.choose(event["context"], event["actions"])
        direct.learn(decision, reward=event["rewards"][decision.index])
        assert (row["action"], row["probability"]) == (decision.action, decision.probability)


@pytest.mark.parametrize("build", [default, exp4])
@pytest.mark.parametrize("record", [["reward"], ["reward", "action"]], ids=["scored", "drawn"])
def test_off_policy_it_learns_what_learn_log_would(build, record):
    events = list(logged(matching(int if build is exp4 else CONTEXTS["list"], [0, 1, 2])))
    adapter, direct = build(), build().learner
    run(adapter, events, cb.SequentialCB(record, learn="off", eval="ips"))
    column = {key: [event[key] for event in events] for key in events[0]}
    facts = {"probability": column["probability"], "reward": column["reward"]}
    offered = {"actions": 3} if build is exp4 else {"offered": column["actions"]}
    direct.learn_log(ocb.Log(column["context"], column["action"], **facts, **offered))
    np.testing.assert_allclose(
        adapter.learner.probabilities(column["context"][:9], 3),
        direct.probabilities(column["context"][:9], 3),
        rtol=1e-9,
    )


@pytest.mark.parametrize("form", ["integers", "categoricals", "vectors", "dicts"])
@pytest.mark.parametrize("without", [["probability"], ["probability", "actions", "rewards"]])
def test_a_log_needs_neither_probabilities_nor_the_other_actions(form, without):
    adapter, problem = default(), list(matching(CONTEXTS["tuple"], ACTIONS[form]))
    run(adapter, logged(problem, without), cb.SequentialCB(learn="off", eval=None))
    assert late_reward(run(adapter, problem, cb.SequentialCB(learn=None))) > 0.85


@pytest.mark.parametrize("size", [1, 2, 3, 16])
@pytest.mark.parametrize("learn", ["on", "off"])
def test_batches(size, learn):
    adapter, events = default(), logged(matching(changing=True), ["probability"])
    assert late_reward(run(adapter, events, cb.SequentialCB(learn=learn), size)) > 0.85
    assert adapter.learner.rounds == ROUNDS


def test_batches_are_scored():
    evaluator = cb.SequentialCB(["reward"], learn="off", eval="ips")
    assert late_reward(run(default(), logged(matching()), evaluator, 8)) > 0.75


def test_rejection_sampling():
    adapter = default()
    rows = run(adapter, logged(matching()), cb.RejectionCB(seed=1))
    assert adapter.learner.rounds == len(rows) > 50
    assert late_reward(rows) > 0.75


@pytest.mark.parametrize("form", ["integers", "one-hot"])
def test_a_learner_over_policies(form):
    assert late_reward(run(exp4(), matching(int, ACTIONS[form]))) > 0.85


def test_a_learner_over_policies_refuses_a_log_without_probabilities():
    events = logged(matching(int, [0, 1, 2]), ["probability"])
    with pytest.raises(ValueError, match="needs the probability"):
        run(exp4(), events, cb.SequentialCB(learn="off"))


def test_the_constructors_features_serve_for_the_ids_on_offer():
    adapter = default({"a": [0.0], "b": [1.0], "c": [0.9]})
    for _ in range(50):
        adapter.learn(None, "a", 0.0)
        adapter.learn(None, "b", 1.0)
    expected = adapter.learner.probabilities([None], mask=[True, False, True])[0, 2]
    assert adapter.score(None, ["c", "a"], "c") == expected > 0.5
    assert adapter.score(None, ["c", "a"], "b") == 0


def test_a_value_that_goes_missing_later_is_the_mean():
    adapter = default()
    run(adapter, matching())
    mean = np.mean([event["context"][0] for event in matching()])
    missing = adapter.score([None, 1], LEVELS, "b")
    assert missing == pytest.approx(adapter.score([mean, 1], LEVELS, "b"))


@pytest.mark.parametrize("learn", ["on", "off", "ips"])
def test_a_reward_outside_the_bounds_is_refused(learn):
    with pytest.raises(ValueError, match=r"outside the learner's bounds \(0.0, 0.5\)"):
        run(default(bounds=(0, 0.5)), logged(matching()), cb.SequentialCB(learn=learn))


def test_bad_arguments_are_refused():
    with pytest.raises(ValueError, match="continuous"):
        default().predict([1.0], [])
    with pytest.raises(TypeError, match="must be an oraclecb learner"):
        as_coba(cb.RandomLearner())


def test_unanswered_predictions_do_not_pile_up():
    adapter, sizes = default(), []
    for _ in range(2):
        for step in range(MOST_PENDING):
            adapter.predict([float(step)], LEVELS)
        sizes.append(len(pickle.dumps(adapter)))
    assert sizes[1] < 1.01 * sizes[0]


def test_an_experiment_gives_the_same_results_in_several_processes():
    script = """if True:
        import coba as cb, oraclecb as ocb
        environments = cb.Environments.from_mlp_synthetic(100, seed=[1, 2])
        for processes in 1, 2:
            learner = ocb.adapters.as_coba(ocb.SquareCB(None, seed=0, bounds=(-1, 2)))
            result = cb.Experiment(environments, learner).run(quiet=True, processes=processes)
            rewards = result.interactions["reward"]
            print(result.learners["family"][0], len(rewards), round(sum(rewards), 3))
    """
    alone, together = output_of("-c", script).splitlines()
    assert alone == together
    assert alone.startswith("oraclecb.SquareCB 200 ")
