"""Python oracles and experts are shown the caller's own features, and not their encoding."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import oraclecb as ocb
from tests.python_oracles import Fixed

RECORDS = [{"n": 1.5, "s": "a", "tags": ["x"]}, {"n": None, "s": None, "tags": []}]
each_form = pytest.mark.parametrize(
    "contexts",
    [RECORDS, pd.DataFrame(RECORDS), pd.DataFrame(RECORDS).convert_dtypes(), pl.DataFrame(RECORDS)],
    ids=["dicts", "pandas", "pandas nullable", "Polars"],
)


@each_form
def test_an_oracle_sees_dicts(contexts):
    oracle = Fixed([0.5, 0.5])
    bandit = ocb.SquareCB(2, oracle)
    ocb.simulate(bandit, contexts, labels=[0, 1])
    bandit.learn(bandit.choose_batch(contexts), loss=0)
    assert [call[0] for call in oracle.asked] == [call[0] for call in oracle.told] == RECORDS * 2


def test_an_oracle_may_edit_what_it_is_shown():
    class Untidy(Fixed):
        def predict(self, context, actions):
            context.pop("tags").append("y")
            return self.losses

    oracle, context = Untidy([0.5]), {"tags": ["x"]}
    bandit = ocb.SquareCB(1, oracle)
    bandit.learn(bandit.choose(context), loss=0)
    ocb.simulate(bandit, [context], labels=[0])
    assert [call[0] for call in oracle.told] == [context, context] == [{"tags": ["x"]}] * 2


def test_an_oracle_sees_sparse_rows():
    oracle, dense = Fixed([0.5]), 2 * np.eye(3, 500, 40)
    ocb.simulate(ocb.SquareCB(1, oracle), sparse.csc_array(dense), labels=[0, 0, 0])
    np.testing.assert_array_equal(sparse.vstack([call[0] for call in oracle.told]).toarray(), dense)


@each_form
def test_experts_see_dicts(contexts):
    seen = []

    def advise(context):
        seen.append(context)
        return [0, int(context["s"] is None)]

    experts = ocb.policies.Experts(advise, 2, 2)
    run = ocb.simulate(ocb.EXP4(experts, seed=0), contexts, labels=[0, 1])
    assert seen == RECORDS
    # The second expert is always right.
    assert run.regret(experts) == pytest.approx(run.expected_loss.mean())
