"""The files that commands write. Each is checked before the work starts, and written whole."""

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from oraclecb._files import replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PLOT_FORMATS = "png", "svg", "pdf"


def check_output(path: str | None, inputs: Iterable[str | None]) -> None:
    """Refuse a path that cannot be written, or that is an input under any name."""
    if path is None:
        return
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise ValueError(f"{path}: there is no such folder")
    if not target.exists():
        return
    if not target.is_file():
        raise ValueError(f"{path} is not a regular file")
    if any(each and os.path.exists(each) and target.samefile(each) for each in inputs):
        raise ValueError(f"{path} is also an input; write to another file")


def check_plot(path: str | None, inputs: Iterable[str | None]) -> None:
    """As `check_output`, for a picture."""
    check_output(path, inputs)
    if path is not None and _format(path) not in PLOT_FORMATS:
        raise ValueError(f"--plot {path}: the name must end in .{', .'.join(PLOT_FORMATS)}")


@contextlib.contextmanager
def text_output(path: str | None) -> Iterator[TextIO]:
    """A file, or standard output for None."""
    if path is None:
        yield sys.stdout
        return
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        yield file


@contextlib.contextmanager
def plotting(path: str, height: float = 4.5) -> Iterator["Axes"]:
    """Axes, which need no display and are saved at the end."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, height), layout="constrained")
    yield figure.add_subplot()
    with replacing(path) as draft:
        figure.savefig(draft, format=_format(path), dpi=120)


def _format(path: str) -> str:
    return Path(path).suffix[1:].lower()
