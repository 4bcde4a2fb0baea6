"""The command line. Each command is a module with `configure(parser)` and `run(arguments)`."""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence

from oraclecb import __version__, _platform
from oraclecb.cli import demo, evaluate, predict, report, simulate, train
from oraclecb.cli._terminal import note

_COMMANDS = {
    "demo": demo,
    "simulate": simulate,
    "train": train,
    "evaluate": evaluate,
    "predict": predict,
    "report": report,
}
# As a shell reports a process that SIGINT or SIGPIPE ended.
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return the exit status."""
    _platform.prepare_output()
    parser = argparse.ArgumentParser(prog="oraclecb", description="Contextual bandits.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, command in _COMMANDS.items():
        summary = command.__doc__
        command.configure(commands.add_parser(name, help=summary, description=summary))
    arguments = parser.parse_args(argv)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(f"warning: {message}")
            _COMMANDS[arguments.command].run(arguments)
        sys.stdout.flush()
    except ModuleNotFoundError as error:
        return _fail(f'{error.name or error} is missing; install the extra: pip install ".[cli]"')
    except OSError as error:
        if _platform.is_closed_pipe(error):
            # Or else the interpreter's own last flush would complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return _PIPE_CLOSED
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except (ValueError, TypeError, ImportError) as error:
        return _fail(str(error))
    except MemoryError:
        return _fail("out of memory")
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0


def _fail(message: str) -> int:
    note(message)
    return 1
