import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from oraclecb.policies import Trees
from tests.helpers import refused, spoiled
from tests.reference.trees import least_cost

each_depth = pytest.mark.parametrize("depth", [0, 1, 2])


def cost_of(policy, contexts, costs):
    return costs[np.arange(len(costs)), policy(contexts)].sum()


@st.composite
def problems(draw):
    rows, features, actions = (draw(st.integers(*ends)) for ends in [(1, 12), (1, 3), (2, 4)])
    contexts = draw(arrays(int, (rows, features), elements=st.integers(-2, 2), fill=st.nothing()))
    return contexts, draw(arrays(int, (rows, actions), elements=st.integers(-3, 3)))


@each_depth
@given(problems())
def test_problems_full_of_ties_match_brute_force(depth, problem):
    contexts, costs = problem
    tree = Trees(costs.shape[1], depth)(contexts, costs)
    assert cost_of(tree, contexts, costs) == least_cost(contexts, costs, depth)


@pytest.mark.simd
@each_depth
@pytest.mark.parametrize("actions", [2, 3, 4, 5, 8, 9, 17])
def test_real_costs_of_either_sign_match_brute_force(rng, depth, actions):
    contexts = rng.normal(size=(7, 3))[rng.integers(7, size=(40, 3)), np.arange(3)]
    for shift in 0, -5, 5:
        costs = rng.normal(shift, size=(40, actions))
        tree = Trees(actions, depth, bins=7)(contexts, costs)
        assert cost_of(tree, contexts, costs) == pytest.approx(least_cost(contexts, costs, depth))


@each_depth
@pytest.mark.parametrize("bins", [2, 3, 8])
def test_with_more_values_than_bins_it_is_exact_over_equal_groups(rng, depth, bins):
    contexts, costs = rng.lognormal(size=(48, 3)), rng.normal(size=(48, 3))
    groups = contexts.argsort(axis=0).argsort(axis=0) // (48 // bins)
    tree = Trees(3, depth, bins=bins)(contexts, costs)
    assert cost_of(tree, contexts, costs) == pytest.approx(least_cost(groups, costs, depth))


@pytest.mark.parametrize("rare", [-1, 1])
def test_one_common_value_does_not_use_up_the_bins(rare):
    values = np.concatenate([np.zeros(900), rare * np.arange(1, 101)])
    costs = np.where((values == 0)[:, None], [0, 1], [1, 0])
    assert cost_of(Trees(2, 1, bins=4)(values[:, None], costs), values[:, None], costs) == 0


@pytest.mark.parametrize("pair", [(1, np.nextafter(1, 2)), (0, 5e-324), (-1e100, 1e100)])
def test_a_cut_separates_any_two_values(pair):
    contexts = np.array(pair)[:, None]
    assert Trees(2)(contexts, 1 - np.eye(2))(contexts).tolist() == [0, 1]


def test_a_lone_split_is_at_the_root():
    assert Trees(2)([[0], [1]], 1 - np.eye(2)) == Trees(2, 1)([[0], [1]], 1 - np.eye(2))


def test_all_256_bins_are_used():
    contexts = np.arange(256)
    costs = np.eye(2)[(contexts == 254).astype(int)]
    assert cost_of(Trees(2, bins=256)(contexts, costs), contexts, costs) == 0


def test_parity_needs_no_useful_first_split():
    contexts = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    tree = Trees(2)(contexts, 1 - np.eye(2)[[0, 1, 1, 0]])
    assert tree(contexts).tolist() == [0, 1, 1, 0]
    with refused("contexts"):
        tree(contexts[:, :1])


def test_without_features_or_rows_the_tree_is_constant():
    assert Trees(3)([None] * 2, [[1, 0, 1], [1, 1, 1]])([None]).tolist() == [1]
    assert Trees(3)(np.empty((0, 2)), np.empty((0, 3)))(np.ones((1, 2))).tolist() == [0]


def test_bad_input(rng):
    for argument, value in ("depth", 3), ("depth", -1), ("bins", 1), ("bins", 257):
        with refused(argument):
            Trees(3, **{argument: value})
    with refused("contexts", 4):
        Trees(3)(spoiled(rng.random((9, 2)), 4, np.nan), rng.random((9, 3)))
    with refused("costs", 4):
        Trees(3)(rng.random((9, 2)), spoiled(rng.random((9, 3)), 4, np.inf))
    with refused("depth=1"):
        Trees(3)(np.zeros((1, 5000)), np.zeros((1, 3)))
