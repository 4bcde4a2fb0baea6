"""What a benchmark prints reaches the page of tables, the charts and the README unchanged."""

import importlib

import pytest

from tests.helpers import ROOT

pytestmark = pytest.mark.skipif(not (ROOT / "bench").is_dir(), reason="needs the sources")


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")
    return importlib.import_module


def test_a_printed_table_is_recorded_cell_for_cell(bench, monkeypatch, tmp_path):
    recorded = bench("recorded")
    rows = [
        ["", "oraclecb", "vs VW", ""],
        ["a, 10 actions", "1,464 (loss 0.141)", "0.47x", ""],
        ["b", "-", "-", ""],
        ["geometric mean", "", "12.10x", "MISSED"],
    ]
    table = "\n".join(bench("ratios").aligned(rows))
    output = f"noise\n\nRidge(x), speed (ns; target 2x)\n{table}\n\n1 passed\n"
    (found,) = recorded.printed_tables(output, "field.py --peers", "a CPU (family 1), avx2")
    assert (found.name, found.note, found.rows) == ("Ridge(x), speed", "ns; target 2x", rows)
    assert found.column("oraclecb") == {"a, 10 actions": 1464}
    assert found.column("vs VW") == {"a, 10 actions": 0.47, "geometric mean": 12.1}

    monkeypatch.setattr(recorded, "PAGE", tmp_path / "page.md")
    recorded.PAGE.write_text(recorded.as_page({found.name: found}), "utf-8")
    assert recorded.load() == {found.name: found}


def test_the_readme_and_the_charts_follow_the_tables(bench):
    recorded, headlines, charts = map(bench, ("recorded", "headlines", "charts"))
    tables = recorded.load()
    assert recorded.PAGE.read_text("utf-8").count("\n### ") == len(tables)
    assert headlines.refreshed(tables) == headlines.README.read_text("utf-8")
    drawn = {name for name, _ in [*charts.decision_charts(tables), *charts.speed_charts(tables)]}
    assert drawn == {path.stem for path in charts.FOLDER.glob("*.svg")}
