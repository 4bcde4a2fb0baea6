"""Tables are read in place, and no learner holds policies times rounds."""

from tests.helpers import MEGABYTE, memory_growth


def test_the_kernels_never_copy_the_table():
    setup = "whole = np.ones((256, 2**18), np.uint8); ones = np.ones(2**12)"
    work = """if True:
        for table in whole, whole[::-1, ::2], whole.reshape(-1, 512).T:
            rounds = len(table)
            ocb.kernels.policy_losses(table, [1] * rounds, ones[:rounds], ones[:rounds])
            ocb.kernels.policy_variances(table, np.ones((rounds, 2)))
            ocb.kernels.low_variance_weights(table, 2, 0.4)
    """
    assert memory_growth(setup, work) < 20 * MEGABYTE  # the smallest view has 32


def test_learners_do_not_hold_policies_times_rounds():
    setup = """if True:
        rng = np.random.default_rng(0)
        contexts, losses = rng.normal(size=(5000, 2)), rng.random((5000, 2))
        linear = ocb.policies.Linear(rng.normal(size=(10_000, 2, 2)))
        advice = rng.integers(2, size=10_000, dtype=np.uint8)
        experts = ocb.policies.Experts(lambda context: advice, 10_000, 2)
    """
    work = """if True:
        for learner in ocb.EXP4(linear), ocb.SoftPolicyElimination(linear), ocb.EXP4(experts):
            ocb.simulate(learner, contexts, losses=losses).regret(learner.policies)
    """
    assert memory_growth(setup, work) < 12 * MEGABYTE  # at 4 bits a cell, a table would have 24
