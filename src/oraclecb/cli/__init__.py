"""The command line. Each command is a module with `configure(parser)` and `run(arguments)`."""

import argparse
import sys
from collections.abc import Sequence

from oraclecb import __version__
from oraclecb.cli import demo

_COMMANDS = {"demo": demo}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return the exit status."""
    parser = argparse.ArgumentParser(prog="oraclecb", description="Contextual bandits.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, command in _COMMANDS.items():
        command.configure(commands.add_parser(name, help=command.__doc__))
    arguments = parser.parse_args(argv)
    try:
        _COMMANDS[arguments.command].run(arguments)
    except ModuleNotFoundError as error:
        return _fail(f'{error.name} is missing; install the cli extra: pip install ".[cli]"')
    except (ValueError, OSError) as error:
        return _fail(str(error))
    except KeyboardInterrupt:
        return 130
    return 0


def _fail(message: str) -> int:
    print(f"oraclecb: {message}", file=sys.stderr)
    return 1
