"""Print each learner's progressive 0/1 loss beside the recorded losses of Vowpal Wabbit."""

import argparse
import sys
from statistics import fmean, geometric_mean

from problems import Problem, load, peer_losses
from ratios import aligned, verdict

import oraclecb as ocb

# Sets with this many features or more are shown, but left out of the means.
WIDE = 300
LEARNERS = {
    "Ridge": lambda actions, seed: ocb.SquareCB(actions, ocb.oracles.Ridge(), seed=seed),
    "SGD": lambda actions, seed: ocb.SquareCB(actions, ocb.oracles.SGD(), seed=seed),
}
PEERS = ["vw_default", "vw_best", "best_peer"]
# The most that a learner may lose, as a share of a peer's loss.
TARGETS = {("Ridge", "vw_best"): 0.8, ("SGD", "vw_default"): 0.9}


def mean_loss(learner: str, problem: Problem, seeds: int) -> float:
    """The loss of one pass in file order, averaged over the learner's seeds."""
    learners = (LEARNERS[learner](problem.actions, seed) for seed in range(seeds))
    return fmean(
        ocb.simulate(each, problem.contexts, labels=problem.labels).mean_loss for each in learners
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5, help="passes to average (default 5)")
    seeds = parser.parse_args().seeds
    if seeds < 1:
        parser.error("--seeds must be at least 1")
    try:
        recorded = peer_losses()
        problems = [load(name) for name in recorded]
    except FileNotFoundError as error:
        sys.exit(str(error))

    rows, narrow = [["set", "features", *LEARNERS, *PEERS]], []
    for problem in problems:
        losses = {name: mean_loss(name, problem, seeds) for name in LEARNERS}
        losses |= recorded[problem.name]
        width = problem.contexts.shape[1]
        rows.append([problem.name, str(width), *(f"{losses[key]:.4f}" for key in rows[0][2:])])
        if width < WIDE:
            narrow.append(losses)
    print(f"Mean loss of one pass (ours over {seeds} seeds)", *aligned(rows), sep="\n")

    print(f"\nGeometric mean of loss ratios ({len(narrow)} sets with under {WIDE} features)")
    rows = []
    for learner in LEARNERS:
        for peer in PEERS:
            ratio = geometric_mean(losses[learner] / losses[peer] for losses in narrow)
            most = TARGETS.get((learner, peer))
            target = "" if most is None else f"target at most {most}: {verdict(ratio <= most)}"
            rows.append([f"{learner} / {peer}", f"{ratio:.3f}", target])
    print(*aligned(rows), sep="\n")


if __name__ == "__main__":
    main()
