"""A request router as a web service: python examples/router.py FOLDER

    POST /route    {"region": "eu", "tokens": 900}  ->  {"id": "...", "backend": "large"}
    POST /outcome  {"id": "...", "reward": 1}       ->  {"counted": true}
    GET  /status                                    ->  {"learned": 1, "pending": 0}

The database is the record, and every reply follows its commit. The model is a summary of the first
`bandit.rounds` rows of the outcome log, so the checkpoint itself says where to resume. A kill at
any moment loses no acknowledged outcome, and counts none twice.
"""

import argparse
import json
import sqlite3
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import oraclecb as ocb

BACKENDS = {
    "small": {"price": 0.1, "family": "fast"},
    "medium": {"price": 0.4, "family": "fast"},
    "large": {"price": 1.0, "family": "thorough"},
}
SCHEMA = """
CREATE TABLE IF NOT EXISTS pending (id TEXT PRIMARY KEY, decision TEXT, deadline REAL);
CREATE INDEX IF NOT EXISTS by_deadline ON pending (deadline);
-- AUTOINCREMENT keeps counting after old rows are deleted.
CREATE TABLE IF NOT EXISTS outcomes (
    position INTEGER PRIMARY KEY AUTOINCREMENT, decision TEXT, reward REAL
);
"""


class Router:
    def __init__(self, folder: Path, patience: float, save_every: int) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.patience, self.save_every, self.path = patience, save_every, folder / "model.ocb"
        self.db = sqlite3.connect(folder / "router.db")
        # The lock is kept, so a second service on this folder fails to start.
        self.db.executescript(f"PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; {SCHEMA} COMMIT;")
        # The backends go with each call, so that they can change between restarts.
        self.bandit = ocb.load(self.path) if self.path.exists() else ocb.SquareCB(None)
        self.saved = self.bandit.rounds

    def route(self, context: dict) -> dict:
        decision = self.bandit.choose(context, BACKENDS)
        row = str(decision.id), decision.to_json(), time.time() + self.patience
        with self.db:
            self.db.execute("INSERT INTO pending VALUES (?, ?, ?)", row)
        return {"id": row[0], "backend": decision.action}

    def outcome(self, body: dict) -> dict:
        key, reward = body.get("id"), body.get("reward")
        # Checked before it is logged: a row that cannot be learned would block all later ones.
        if not (isinstance(key, str) and isinstance(reward, int | float) and 0 <= reward <= 1):
            raise ValueError("an outcome needs a decision's id and a reward from 0 to 1")
        return {"counted": self.settle(reward, "id = ? AND deadline > ?", key, time.time()) > 0}

    def status(self) -> dict:
        (pending,) = self.db.execute("SELECT count(*) FROM pending").fetchone()
        return {"learned": self.bandit.rounds, "pending": pending}

    def settle(self, reward: float, where: str, *values: object) -> int:
        """Move decisions to the log in one transaction. A redelivery finds nothing to move."""
        log = "INSERT INTO outcomes (decision, reward) SELECT decision, ? FROM pending WHERE "
        with self.db:
            self.db.execute(log + where, (reward, *values))
            return self.db.execute("DELETE FROM pending WHERE " + where, values).rowcount

    def catch_up(self) -> None:
        """Count time-outs as no click, learn the new rows of the log, and save if it is time."""
        self.settle(0, "deadline <= ?", time.time())
        unlearned = "SELECT * FROM outcomes WHERE position > ? ORDER BY position"
        for position, decision, reward in self.db.execute(unlearned, (self.bandit.rounds,)):
            if position != self.bandit.rounds + 1:
                raise RuntimeError(f"{self.path} is missing, or older than the outcome log")
            self.bandit.learn(ocb.Decision.from_json(decision), reward=reward)
        if self.bandit.rounds >= self.saved + self.save_every:
            self.bandit.save(self.path)
            self.saved = self.bandit.rounds
            with self.db:
                self.db.execute("DELETE FROM outcomes WHERE position <= ?", (self.saved,))


class Server(HTTPServer):
    """Serves one request at a time."""

    router: Router

    def service_actions(self) -> None:
        """Runs after each request, and twice a second when there are none."""
        self.router.catch_up()


class Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 5  # seconds that a silent client may hold up the others

    def do_GET(self) -> None:
        if self.path != "/status":
            return self.send_error(404)
        self.reply(200, self.server.router.status())

    def do_POST(self) -> None:
        router = self.server.router
        method = {"/route": router.route, "/outcome": router.outcome}.get(self.path)
        if method is None:
            return self.send_error(404)
        try:
            length = int(self.headers.get("Content-Length", 0))
            body = json.loads(self.rfile.read(length)) if 0 < length <= 65_536 else None
            if not isinstance(body, dict):
                raise ValueError("the body must be a JSON object of at most 64 KiB")
            self.reply(200, method(body))
        except (TypeError, ValueError, RecursionError) as error:
            self.reply(400, {"error": str(error)})

    def reply(self, status: int, body: dict) -> None:
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


def main() -> None:
    parser = argparse.ArgumentParser(description="A request router that learns from late clicks.")
    parser.add_argument("folder", type=Path, help="holds the database and the checkpoint")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8000, help="0 picks a free one")
    parser.add_argument("--patience", type=float, default=600, help="seconds to wait for a click")
    parser.add_argument("--save-every", type=int, default=1000, help="outcomes between checkpoints")
    options = parser.parse_args()
    with Server((options.host, options.port), Handler) as server:
        server.router = Router(options.folder, options.patience, max(options.save_every, 1))
        server.router.catch_up()
        print(f"listening on {options.host}:{server.server_port}", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
