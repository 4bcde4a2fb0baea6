"""Every learner can be warm-started from a log."""

import numpy as np

import oraclecb as ocb
from tests.battery.case import ACTIONS
from tests.battery.cases import cases, each_case
from tests.helpers import refused, spoiled


def uniform_log(case, rows=60, **changes):
    contexts, losses = case.problem(rows)
    action = np.random.default_rng(3).integers(ACTIONS, size=rows)
    columns = {"action": action, "loss": losses[np.arange(rows), action]}
    columns |= {"probability": 1 / ACTIONS, "actions": case.offer(range(ACTIONS))}
    return ocb.Log(contexts, **columns | changes)


@each_case
def test_a_log_teaches_what_its_decisions_do(case):
    live, warm, (contexts, losses) = case.trained(), case.trained(), case.problem(20)
    for row in range(20):
        decision, _ = (each.choose(contexts[row]) for each in (live, warm))
        loss, weight = losses[row, decision.index], 1 + row % 2
        live.learn(decision, loss=loss, weight=weight)
        warm.learn_log(ocb.Log.from_decisions([decision], reward=[1 - loss], weight=weight))
    case.assert_same_future(live, warm)


@each_case
def test_a_log_in_pieces_teaches_the_same(case):
    whole, pieces, log = case.new(), case.new(), uniform_log(case)
    whole.learn_log(log)
    for piece in log[:7], log[7:7], log[7:]:
        pieces.learn_log(piece)
    assert whole.rounds == pieces.rounds == len(log)
    if case.name == "SquareCB-estimator":
        # An estimator predicts a piece before it learns any of it, so only gamma may differ.
        losses = [learner.expected_losses(log.contexts) for learner in (whole, pieces)]
        np.testing.assert_allclose(*losses)
    else:
        case.assert_same_future(whole, pieces)


@each_case
def test_a_refused_log_changes_nothing(case):
    learner = case.trained()
    with refused("loss", 41):
        learner.learn_log(uniform_log(case, loss=spoiled(np.zeros(60), 41, 2)))
    with refused("action", 41):
        learner.learn_log(uniform_log(case, action=spoiled(np.zeros(60, int), 41, 9), actions=None))
    case.assert_same_future(learner, case.trained())


@cases(lambda case: case.offer is list)
def test_ids_are_matched_with_the_learners_own(case):
    plain, shuffled = case.new(), case.new()
    plain.learn_log(uniform_log(case))
    shuffled.learn_log(uniform_log(case, actions=[2, 0, 3, 1]))
    case.assert_same_future(plain, shuffled)
