"""Print the regret of the learners over policies, on generated problems."""

import argparse

import numpy as np
from policy_problems import FAMILIES, LEARNERS, constant_policies
from ratios import aligned

import oraclecb as ocb

HORIZON = 10_000
SETTINGS = {
    "uniform play": ("EpsilonGreedy", {"epsilon": 1}),
    "EpsilonGreedy": ("EpsilonGreedy", {}),
    "EXP4": ("EXP4", {}),
    "PolicyElimination, theory": ("PolicyElimination", {"preset": "theory", "horizon": HORIZON}),
    "PolicyElimination, horizon": ("PolicyElimination", {"horizon": HORIZON}),
    "PolicyElimination": ("PolicyElimination", {}),
    "SoftPolicyElimination, theory": ("SoftPolicyElimination", {"preset": "theory"}),
    "SoftPolicyElimination, lecture": (
        "SoftPolicyElimination",
        {"preset": "lecture", "horizon": HORIZON},
    ),
    "SoftPolicyElimination": ("SoftPolicyElimination", {}),
    "ILOVETOCONBANDITS": ("ILOVETOCONBANDITS", {}),
}

GAPS = 0.4 / 2 ** np.arange(10)
# Epsilon is fixed for a run of n rounds, at one of these multiples of n^(-1/3).
EPSILON_SCALES = [0.6, 0.85, 1.2]


def family_regrets(runs: int) -> np.ndarray:
    """(settings, families, runs). Each run has a new problem, which all the settings play."""
    regrets = np.empty((len(SETTINGS), len(FAMILIES), runs))
    for column, family in enumerate(FAMILIES.values()):
        for run in range(runs):
            rng = np.random.default_rng([column, run])
            problem = family(rng)
            policies, rounds = problem.policies(), problem.draw(rng, HORIZON)
            for row, (name, options) in enumerate(SETTINGS.values()):
                regrets[row, column, run] = rounds.play(
                    LEARNERS[name](policies, seed=run, **options)
                )
    return regrets


def gap_regrets(horizon: int, runs: int) -> np.ndarray:
    """(learners, gaps, runs): epsilon-greedy at each scale, and then soft elimination."""
    regrets = np.zeros((len(EPSILON_SCALES) + 1, len(GAPS), runs))
    for column, run in np.ndindex(regrets.shape[1:]):
        rng = np.random.default_rng([horizon, column, run])
        problem = constant_policies(rng, GAPS[column])
        policies, seed = problem.policies(), int(rng.integers(2**63))
        learners = [
            ocb.EpsilonGreedy(None, policies, scale / horizon ** (1 / 3), seed=seed)
            for scale in EPSILON_SCALES
        ]
        learners.append(ocb.SoftPolicyElimination(policies, seed=seed))
        for rounds in problem.chunks(rng, horizon):
            share = len(rounds.contexts) / horizon
            regrets[:, column, run] += [share * rounds.play(learner) for learner in learners]
    return regrets


def worst_gap_regrets(horizons: list[int], runs: int) -> dict[str, np.ndarray]:
    """For each learner, (horizons, runs) at the gap where its mean regret is highest."""
    greedy, soft = [], []
    for horizon in horizons:
        *tuned, last = (max(by_gap, key=np.mean) for by_gap in gap_regrets(horizon, runs))
        greedy.append(min(tuned, key=np.mean))
        soft.append(last)
    return {"EpsilonGreedy, tuned": np.array(greedy), "SoftPolicyElimination": np.array(soft)}


def mean_and_error(regrets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return regrets.mean(axis=-1), regrets.std(axis=-1, ddof=1) / np.sqrt(regrets.shape[-1])


def slope_and_error(horizons: list[int], regrets: np.ndarray) -> tuple[float, float]:
    """Of the least-squares line through log regret against log n."""
    means, errors = mean_and_error(regrets)
    centred = np.log(horizons) - np.log(horizons).mean()
    leverage = centred / (centred @ centred)
    return leverage @ np.log(means), np.linalg.norm(leverage * errors / means)


def cells(regrets: np.ndarray, digits: int) -> list[str]:
    pairs = zip(*mean_and_error(regrets), strict=True)
    return [f"{mean:.{digits}f} ({error:.{digits}f})" for mean, error in pairs]


def print_families(regrets: np.ndarray) -> None:
    print(f"Regret by n = {HORIZON:,} (mean of {regrets.shape[-1]} runs, and its standard error)")
    rows = [[name, *cells(row, 3)] for name, row in zip(SETTINGS, regrets, strict=True)]
    print(*aligned([["", *FAMILIES], *rows]), "", sep="\n", flush=True)


def print_rates(horizons: list[int], runs: int, rates: dict[str, np.ndarray]) -> None:
    print(f"Regret at the worst gap (mean of {runs} runs, and its standard error)")
    rows = [["", *(f"n = {horizon:,}" for horizon in horizons), "slope"]]
    for name, regrets in rates.items():
        slope, error = slope_and_error(horizons, regrets)
        rows.append([name, *cells(regrets, 4), f"{slope:.2f} ({error:.2f})"])
    print(*aligned(rows), "", sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100, help="for each figure (default 100)")
    parser.add_argument("--longest", type=int, default=6, help="n goes up to 10^this (default 6)")
    arguments = parser.parse_args()
    if arguments.runs < 2 or arguments.longest < 5:
        parser.error("--runs must be at least 2, and --longest at least 5")
    ocb.set_threads(1)

    print_families(family_regrets(arguments.runs))
    horizons = [10**power for power in range(4, arguments.longest + 1)]
    print_rates(horizons, arguments.runs, worst_gap_regrets(horizons, arguments.runs))


if __name__ == "__main__":
    main()
