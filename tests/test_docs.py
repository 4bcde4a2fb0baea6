"""The manual's examples run, and its links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import sysconfig
from pathlib import Path

import distributed
import pytest

import oraclecb as ocb
from oraclecb.cli import main
from tests.helpers import ROOT, output_of

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"(?:^|^\$ |&& )(?:python -m )?oraclecb (.*)", re.MULTILINE)
LINK = re.compile(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)")
IMAGE = re.compile(r"!\[.*\]\((.*\.png)\)")
MANUAL = sorted(ROOT.glob("docs/**/*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *MANUAL]
# Blocks of these kinds may read public data, and run only where ORACLECB_DATA names its folder.
ON_PUBLIC_DATA = "py", "console"

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


class InProcess(distributed.Client):
    def __init__(self, **options):
        # Even without a dashboard the scheduler serves HTTP, by default on a fixed port.
        scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
        super().__init__(processes=False, scheduler_kwargs=scheduler, **options)


def read_day(day):
    """What docs/parallel.md leaves to its reader."""
    return ocb.Log([[day] * 4] * 2, [0, 1], probability=0.5, loss=[0, 1], actions=2)


def run_python(code, page, namespace):
    exec(compile(code, page, "exec"), namespace)


def run_commands(code, page, namespace):
    """Those of `oraclecb`. The programs under examples/ have tests of their own."""
    for command in COMMAND.findall(code.replace("\\\n", "")):
        assert main(shlex.split(command, comments=True)) == 0, command


def compile_cython(code, page, namespace):
    Path("example.pyx").write_text(code)
    output_of("-m", "cython", "-3", "-I", Path(ocb.__file__).parents[1], "example.pyx")


def compile_cpp(code, page, namespace):
    compiler = shlex.split(os.environ.get("CXX") or sysconfig.get_config_var("CXX"))
    options = "-std=c++20", "-fsyntax-only", "-Wall", "-Werror", f"-I{ROOT}/csrc", "-xc++", "-"
    subprocess.run([*compiler, *options], input=code, text=True, check=True)


RUNNERS = {
    "python": run_python,
    "py": run_python,
    "sh": run_commands,
    "console": run_commands,
    "cython": compile_cython,
    # A wheel is tested without the sources.
    "cpp": (ROOT / "csrc").is_dir() and compile_cpp,
    **dict.fromkeys(["", "text", "json"]),
}


@each_page
def test_the_examples_run(page, tmp_path, monkeypatch):
    """The blocks of one page share a namespace and a folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(distributed, "Client", InProcess)
    text, data = page.read_text("utf-8"), os.environ.get("ORACLECB_DATA")
    for file in Path(data).rglob("*.*") if data else ():
        if file.name in text:
            shutil.copyfile(file, file.name)
    namespace = {"__name__": "__main__", "read_day": read_day}
    for block in BLOCK.finditer(text):
        if (run := RUNNERS[block[1]]) and (data or block[1] not in ON_PUBLIC_DATA):
            # Padded, so that an error gives the line in the page.
            run("\n" * text.count("\n", 0, block.start(2)) + block[2], page, namespace)
    # Each picture is one that the page's own code draws.
    for image in IMAGE.findall(text):
        assert Path(image).is_file()
        if os.environ.get("ORACLECB_REDRAW"):
            shutil.copyfile(image, page.parent / image)


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_the_links_resolve(page):
    def resolves(path, anchor):
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    assert [link for link in LINK.findall(prose(page)) if not resolves(*link)] == []


def test_the_site_lists_every_page():
    listed = {"index", *(ROOT / "docs" / "index.md").read_text("utf-8").splitlines()}
    names = {page.relative_to(ROOT / "docs").with_suffix("").as_posix() for page in MANUAL}
    assert names - listed == set()
