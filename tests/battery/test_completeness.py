import oraclecb as ocb
from tests.battery.cases import CASES


def public_kinds(module, base):
    members = (getattr(module, name) for name in module.__all__)
    return {kind for kind in members if isinstance(kind, type) and issubclass(kind, base)} - {base}


def test_every_public_learner_has_a_case():
    # EpsilonGreedy builds a private subclass for each kind of oracle.
    covered = {kind for case in CASES for kind in type(case.new()).__mro__}
    assert covered >= public_kinds(ocb, ocb.Learner)


def test_every_public_oracle_has_a_case():
    covered = {type(getattr(case.new(), "oracle", None)) for case in CASES}
    assert covered >= public_kinds(ocb.oracles, ocb.oracles.Oracle)
