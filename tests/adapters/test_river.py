import pickle

import numpy as np
import pytest

import oraclecb as ocb
from oraclecb.adapters import as_river
from oraclecb.adapters._pending import MOST_PENDING

bandit = pytest.importorskip("river.bandit")

ARMS = ["a", "b", "c"]
CONTEXTS = {
    "numbers": lambda k: {"x": float(k), "odd": k % 2},
    "categories": lambda k: {"kind": ARMS[k]},
    "sparse": lambda k: {k: 1},
    "tuples as keys": lambda k: {("word", k): 1, 0.5: True},
    "arrays in a dict": lambda k: {"embedding": np.eye(3)[k]},
    "array": lambda k: np.eye(3)[k],
}


def default(actions=None, **settings):
    return as_river(ocb.SquareCB(actions, seed=0, **settings))


def exp4():
    table = np.array([[0, 0, 1], [1, 0, 2], [2, 0, 0]], np.uint8)
    return as_river(ocb.EXP4(ocb.policies.Table(table, 3), seed=0))


def history(context=CONTEXTS["numbers"], arms=ARMS, events=1200):
    """A uniform log in which context k pays for arm k, and the arms on offer vary."""
    rng = np.random.default_rng(0)
    for k in rng.integers(3, size=events).tolist():
        offered = [a for a in rng.permutation(3) if a == k or rng.random() < 0.8]
        played = rng.choice(offered)
        yield [arms[a] for a in offered], context(k), arms[played], bool(played == k)


@pytest.mark.parametrize("form", CONTEXTS)
def test_replay_with_every_form_of_context(form):
    policy = default()
    total, used = bandit.evaluate_offline(policy, history(CONTEXTS[form]))
    assert policy.learner.rounds == used
    assert total.get() / used > 0.85
    assert sorted(policy.ranking) == ARMS


@pytest.mark.parametrize("arms", [[7, "b", -1], [0.0, 0.5, 1.0], list(np.arange(3))], ids=str)
def test_replay_with_every_form_of_arm(arms):
    total, used = bandit.evaluate_offline(default(), history(arms=arms))
    assert total.get() / used > 0.85


def test_evaluate_starts_each_episode_afresh():
    gym = pytest.importorskip("gymnasium")
    policy = default(bounds=(-10, 10))
    environment = gym.make("river_bandits/KArmedTestbed-v0", max_episode_steps=400)
    steps = list(bandit.evaluate([policy, bandit.RandomPolicy(seed=0)], environment, None, 2, 0))
    ours, random = ([s["reward"] for s in steps if s["policy_idx"] == i] for i in (0, 1))
    assert np.mean(ours) > np.mean(random) + 0.5
    assert policy.learner.rounds == 0


def test_an_update_may_leave_out_the_context():
    policy = default()
    for _ in range(200):
        arm = policy.pull(range(3))
        policy.update(arm, float(arm == 2))
    assert policy.ranking[0] == policy.learner.predict([None], 3)[0] == 2


@pytest.mark.parametrize("build", [lambda: default(3), exp4])
def test_late_updates_answer_their_own_pulls(build):
    policy, direct = build(), build().learner
    for _ in range(20):
        arms = [policy.pull([0, 1, 2], k) for k in range(3)]
        decisions = [direct.choose(k) for k in range(3)]
        assert arms == [decision.action for decision in decisions]
        for k in 1, 0, 2:
            policy.update(arms[k], k, arms[k] == k, w=2.0)
            direct.learn(decisions[k], reward=arms[k] == k, weight=2.0)
    assert (policy.learner.probabilities([0, 1, 2]) == direct.probabilities([0, 1, 2])).all()


def test_a_refilled_dict_is_not_taken_for_the_one_pulled():
    policy, direct, context = default(["a"]), ocb.SquareCB(["a"]), {"kind": "old"}
    for reward in 0.0, 1.0, 1.0:
        context["kind"] = "old"
        policy.pull(["a"], context)
        context["kind"] = f"new {reward}"
        policy.update("a", context, reward)
        direct.learn_log(ocb.Log([context], ["a"], reward=[reward]))
    assert policy.learner.expected_losses([context]) == direct.expected_losses([context])


@pytest.mark.parametrize("form", CONTEXTS)
def test_updates_without_pulls_are_a_warm_start(form):
    policy = default()
    for _, context, arm, reward in history(CONTEXTS[form], events=300):
        policy.update(arm, context, reward)
    assert np.mean([policy.pull(ARMS, CONTEXTS[form](k)) == ARMS[k] for k in [0, 1, 2] * 30]) > 0.85


def test_a_learner_over_policies_refuses_an_arm_that_it_did_not_pull():
    with pytest.raises(ValueError, match="needs the probability"):
        exp4().update(1, 0, 1.0)


def test_a_clone_starts_from_the_learner_as_it_was_given():
    learner = ocb.SquareCB(ARMS, seed=0)
    learner.learn(learner.choose({"x": 1.0}), reward=1.0)
    policy = as_river(learner)
    total, used = bandit.evaluate_offline(policy, history(events=100))
    assert policy.clone(include_attributes=True).learner.rounds == learner.rounds == used + 1
    clone = policy.clone()
    assert clone.learner.rounds == 1
    again, used_again = bandit.evaluate_offline(clone, history(events=100))
    assert (again.get(), used_again) == (total.get(), used)


def test_a_pull_survives_pickling():
    policy = exp4()
    arm = policy.pull([0, 1, 2], 1)
    restored = pickle.loads(pickle.dumps(policy))
    restored.update(arm, 1, 1.0)
    assert (restored.learner.rounds, policy.learner.rounds) == (1, 0)


def test_unanswered_pulls_do_not_pile_up():
    policy, sizes = default(), []
    for _ in range(2):
        for step in range(MOST_PENDING):
            policy.pull(ARMS, {"x": float(step)})
        sizes.append(len(pickle.dumps(policy)))
        policy = pickle.loads(pickle.dumps(policy))
    assert sizes[1] < 1.01 * sizes[0]


@pytest.mark.parametrize("reward", [2.0, -1, float("nan")])
def test_a_reward_outside_the_bounds_changes_nothing(reward):
    policy = default()
    arm = policy.pull(ARMS, {"x": 1})
    with pytest.raises(ValueError, match="outside the learner's bounds"):
        policy.update(arm, {"x": 1}, reward)
    assert (policy.learner.rounds, policy.ranking) == (0, [])


def test_an_update_needs_a_reward():
    with pytest.raises(TypeError, match="needs a reward"):
        default().update("a", {"x": 1})
