"""Serving from several processes: python examples/workers.py model.ocb

Workers choose from the saved model, and put each answered decision on a queue as JSON. The main
process learns from the queue, and saves over the model. `save` renames a finished file into place,
so a worker reads the old model or the new one, never part of either, and needs no lock.
"""

import argparse
import contextlib
import json
import multiprocessing
import os
import queue
import random
from collections.abc import Iterator
from pathlib import Path

import oraclecb as ocb

BEST_BACKEND = {"chat": "small", "summary": "medium", "proof": "large"}
# A full queue holds the workers back, so the learner is never far behind them.
BACKLOG = 100
CHECKSUM_BYTES = 32


class PublishedModel:
    """The newest model at a path."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.checksum = b""
        self.reload()

    def current(self) -> ocb.Learner:
        # The checksum that ends the file shows a change that a coarse clock would hide. Windows
        # refuses to open a file at the moment that it is replaced; the next call will see it.
        with contextlib.suppress(PermissionError):
            with self.path.open("rb", buffering=0) as file:
                file.seek(-CHECKSUM_BYTES, os.SEEK_END)
                checksum = file.read()
            # Reading it first can only cost a spare load; the reverse could miss a model.
            if checksum != self.checksum:
                self.reload()
                self.checksum = checksum
        return self.bandit

    def reload(self) -> None:
        # A seed for each load: a fixed one would repeat its draws after a reload, and the one in
        # a seeded model's file would make all workers explore in step.
        self.bandit = ocb.load(self.path, seed=random.SystemRandom().getrandbits(64))


def serve(worker: int, path: Path, requests: int, outbox: multiprocessing.Queue) -> None:
    """Answer made-up requests, each of which has one good backend."""
    model = PublishedModel(path)
    for _ in range(requests):
        task, bandit = random.choice(list(BEST_BACKEND)), model.current()
        decision = bandit.choose({"task": task})
        message = {
            "worker": worker,
            "model": bandit.rounds,
            "decision": decision.to_json(),
            "reward": float(decision.action == BEST_BACKEND[task]),
        }
        outbox.put(json.dumps(message))


def received(inbox: multiprocessing.Queue, workers: list) -> Iterator[dict]:
    """The workers' messages, until all have left."""
    while True:
        # Asked first: a worker flushes its messages before it leaves.
        exits = [worker.exitcode for worker in workers]
        if any(exits):
            raise RuntimeError(f"a worker failed; the exit codes are {exits}")
        try:
            yield json.loads(inbox.get(timeout=0.1))
        except queue.Empty:
            if None not in exits:
                return


def run(path: Path, workers: int, requests: int, publish_every: int) -> Iterator[dict]:
    """Start the workers, and learn and publish until they finish. Yields each message learned."""
    bandit = ocb.load(path) if path.exists() else ocb.SquareCB(list(BEST_BACKEND.values()))
    bandit.save(path)
    context = multiprocessing.get_context("spawn")
    messages = context.Queue(BACKLOG)
    processes = [
        context.Process(target=serve, args=(worker, path, requests, messages), daemon=True)
        for worker in range(workers)
    ]
    for process in processes:
        process.start()
    try:
        for message in received(messages, processes):
            bandit.learn(ocb.Decision.from_json(message["decision"]), reward=message["reward"])
            if bandit.rounds % publish_every == 0:
                bandit.save(path)
            yield message
    finally:
        for process in processes:
            process.terminate()
            process.join()
        bandit.save(path)


def main() -> None:
    parser = argparse.ArgumentParser(description="Serve from several processes; learn in one.")
    parser.add_argument("model", type=Path, help="the model file, which is resumed if it exists")
    parser.add_argument("--workers", type=int, default=3)
    parser.add_argument("--requests", type=int, default=1000, help="for each worker")
    parser.add_argument("--publish-every", type=int, default=100, metavar="OUTCOMES")
    options = parser.parse_args()
    messages = list(run(options.model, options.workers, options.requests, options.publish_every))
    for worker in range(options.workers):
        if own := [message for message in messages if message["worker"] == worker]:
            models = len({message["model"] for message in own})
            reward = sum(message["reward"] for message in own) / len(own)
            print(f"worker {worker}: {len(own)} decisions, {models} models, reward {reward:.2f}")


if __name__ == "__main__":
    main()
