"""A generated routing problem on dicts, and each library's loop over it.

The log odds of a click are bilinear in the context and the action's features, plus a term for each
id. Every library here can represent them, none knows the link, and all numbers have unit scale.
"""

import random
from dataclasses import dataclass

import numpy as np
import pytest

import oraclecb as ocb


class Schema:
    """Normal numbers, strings with the given counts of values, and booleans."""

    def __init__(self, prefix: str, numbers: int, levels: tuple[int, ...], flags: int) -> None:
        self._numbers, self._levels, self._flags = numbers, levels, flags
        self.names = [f"{prefix}{i}" for i in range(numbers + len(levels) + flags)]

    def draw(self, rng: np.random.Generator, count: int) -> tuple[list[dict], np.ndarray]:
        """`count` dicts, and the same as a one-hot array with a constant."""
        numbers = rng.normal(size=(count, self._numbers)).round(3)
        flags = rng.random((count, self._flags)) < 0.5
        columns, blocks = [*numbers.T.tolist(), *flags.T.tolist()], [numbers, flags]
        for levels in self._levels:
            codes, words = rng.integers(levels, size=count), [f"v{i}" for i in range(levels)]
            columns.append([words[code] for code in codes.tolist()])
            blocks.append(np.eye(levels)[codes])
        rows = [dict(zip(self.names, row, strict=True)) for row in zip(*columns, strict=True)]
        return rows, np.hstack([*blocks, np.ones((count, 1))])


CONTEXT, ACTION = Schema("x", 5, (3, 5, 8, 20), 1), Schema("f", 3, (3, 4), 0)


@dataclass(frozen=True)
class Rounds:
    contexts: list[dict]
    offers: list[dict[str, dict]]  # each round's actions
    rates: np.ndarray  # (rounds, actions offered)
    clicks: list[bytes]  # the same shape, 0 or 1

    def __len__(self) -> int:
        return len(self.contexts)

    def regret(self, played: list[int]) -> float:
        """As a share of uniform play's."""
        best = self.rates.max(axis=1).mean()
        return (best - self.rates[np.arange(len(self)), played].mean()) / (best - self.rates.mean())

    def check_learned(self, played: list[int]) -> None:
        """Speed counts only if the click rate is five standard errors above uniform play's."""
        gain = self.rates[np.arange(len(self)), played].mean() - self.rates.mean()
        assert gain > 5 * np.sqrt(self.rates.var(axis=1).mean() / len(self)), self.regret(played)


class World:
    def __init__(self, seed: int, actions: int = 10) -> None:
        self._rng = rng = np.random.default_rng(seed)
        features, coded = ACTION.draw(rng, actions)
        self.actions = {f"a{i}": each for i, each in enumerate(features)}
        weights = 0.1 * rng.normal(size=(CONTEXT.draw(rng, 0)[1].shape[1], coded.shape[1]))
        weights[-1] *= 3  # the actions' own effects
        self._weights = weights @ coded.T
        self._weights[-1] += 0.3 * rng.normal(size=actions) - 1

    def draw(self, count: int, offered: int | None = None) -> Rounds:
        """Rounds that offer every action, or a new random pick of `offered`."""
        contexts, coded = CONTEXT.draw(self._rng, count)
        rates, offers = 1 / (1 + np.exp(-coded @ self._weights)), [self.actions] * count
        if offered:
            picks = self._rng.random(rates.shape).argsort(axis=1)[:, :offered]
            items = list(self.actions.items())
            offers = [dict(items[at] for at in row) for row in picks.tolist()]
            rates = np.take_along_axis(rates, picks, axis=1)
        clicks = [row.tobytes() for row in self._rng.random(rates.shape) < rates]
        return Rounds(contexts, offers, rates, clicks)


class Ours:
    """Like the peers below, `play` makes one pass from a fresh model and returns its choices."""

    def __init__(self, rounds: Rounds, oracle: str = "Auto", *, once: bool = False) -> None:
        self._oracle = getattr(ocb.oracles, oracle)
        self._actions = rounds.offers[0] if once else None
        offers = [None] * len(rounds) if once else rounds.offers
        self._rounds = list(zip(rounds.contexts, offers, rounds.clicks, strict=True))

    def play(self) -> list[int]:
        bandit, played = ocb.SquareCB(self._actions, self._oracle(), seed=0), []
        choose, learn = bandit.choose, bandit.learn
        for context, actions, clicks in self._rounds:
            decision = choose(context, actions)
            played.append(index := decision.index)
            learn(decision, reward=clicks[index])
        return played


class Gittins:
    """It takes the actions on each call, always. Their lists are built in advance."""

    def __init__(self, rounds: Rounds, bits: int = 8, **settings: float) -> None:
        self._gittins = pytest.importorskip("gittins")
        self._settings = {"bits": bits, "horizon": 3600.0, **settings}
        lists = {id(offer): list(offer.items()) for offer in rounds.offers}
        offers = [lists[id(offer)] for offer in rounds.offers]
        self._rounds = list(zip(rounds.contexts, offers, rounds.clicks, strict=True))

    def play(self) -> list[int]:
        state, played = self._gittins.create(**self._settings), []
        decide, learn = self._gittins.decide, self._gittins.learn
        for context, candidates, clicks in self._rounds:
            record = decide(state, context, candidates, 0.0, "bench")
            played.append(index := record.chosen)
            learn(state, record.decision_id, clicks[index], 0.0)
        return played


class VowpalWabbit:
    """Its text is formatted in advance, and parsed once for both `predict` and `learn`.

    With `once`, the actions stay parsed, and only the one played is parsed again. That pays
    with thousands of actions, and not with ten.
    """

    def __init__(self, rounds: Rounds, options: str = "--squarecb", *, once: bool = False) -> None:
        self._workspace = pytest.importorskip("vowpalwabbit").Workspace
        self._options = f"--cb_explore_adf -q sa --quiet {options}"
        self._fixed = self._actions(rounds.offers[0]) if once else None
        texts = [
            f"shared |s {self._words(context)}"
            + ("" if once else "\n".join(["", *self._actions(offer)]))
            for context, offer in zip(rounds.contexts, rounds.offers, strict=True)
        ]
        self._rounds = list(zip(texts, rounds.clicks, strict=True))

    def play(self) -> list[int]:
        workspace, played, draw = self._workspace(self._options), [], random.Random(0).choices
        fixed = workspace.parse(self._fixed) if self._fixed else []
        for text, clicks in self._rounds:
            examples = workspace.parse(text) + fixed
            probabilities = workspace.predict(examples)
            played.append(index := draw(range(len(clicks)), probabilities)[0])
            examples[index + 1].set_label_string(f"0:{-clicks[index]}:{probabilities[index]}")
            workspace.learn(examples)
            if fixed:
                # Finishing would recycle every action, and a label cannot be taken off.
                fixed[index] = workspace.parse(self._fixed[index])[0]
            else:
                workspace.finish_example(examples)
        workspace.finish()
        return played

    def _actions(self, offer: dict[str, dict]) -> list[str]:
        return [f"|a {name} {self._words(each)}" for name, each in offer.items()]

    @staticmethod
    def _words(features: dict) -> str:
        return " ".join(
            f"{name}:{value}" if isinstance(value, float) else f"{name}={value}"
            for name, value in features.items()
        )
