import csv
import gzip
import io
import json

import numpy as np
import pandas as pd
import pytest

import oraclecb as ocb
from oraclecb.readers import LogSource, _column_types, _csv, _files, _parquet
from tests.readers.events import column, events

CLEAN = "x,code,action,probability,loss\n1.5,007,a,0.25,1\nNA,12,b,0.5,0\n"
EXPECTED = [
    ({"x": 1.5, "code": "007"}, ["a", "b"], 0, 0.25, 1),
    ({"x": None, "code": "12"}, ["a", "b"], 1, 0.5, 0),
]
SAVED = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "line of spaces": CLEAN.replace("\nNA", "\n \t\nNA"),
    "title": "Decisions, March\n\n" + CLEAN,
    "padded title": "Decisions,,,,\n,,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,,\n"),
    "spaces": CLEAN.replace(",", ", ").replace("probability", "Propensity Score"),
    "index": "," + CLEAN.replace("\n", "\n0,", 2),
    "bars and an index": ("," + CLEAN.replace("\n", "\n0,", 2)).replace(",", "|"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "quoted": '"' + CLEAN.replace(",", '" , "').replace("\n", '"\n"')[:-1],
    "comment": "# exported on Monday\n" + CLEAN,
    "json": '{"x":1.5,"code":"007","arm":"a","prob":0.25,"cost":1}\n\n'
    '{"code":"12","arm":"b","prob":0.5,"cost":0}',
}


@pytest.mark.parametrize("form", SAVED)
def test_tables_as_people_save_them(file_with, form):
    assert events(ocb.read_log(file_with(SAVED[form]))) == EXPECTED


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,2,a,0.5", "4 fields"),
        ("1,2,a,0.5,1,9", "6 fields"),
        ("1,2,a,0.5,oops", "'loss' holds 'oops'"),
        ("1,2,a,0.5,", "'loss' is empty"),
        ("1,2,,0.5,1", "'action' is empty"),
        ('1,"2,a,0.5,1', "quote left open"),
        ("1,2,a,0,1", "a probability in"),
        ("1,2,a,1.5,1", "a probability in"),
        ('"1,234",2,a,0.5,1', "decimal mark"),
    ],
)
def test_malformed_records_name_their_line(file_with, row, cause):
    path = file_with(f'Title\n{CLEAN}\n1,"two\nlines",a,0.5,1\n{row}\n')
    with pytest.raises(ValueError, match=f"line 8.*{cause}"):
        ocb.read_log(path)


def test_a_second_outcome_is_neither_guessed_at_nor_a_feature(file_with):
    path = file_with("id,x,action,click,reward\n1,2,0,1,5\n")
    with pytest.raises(ValueError, match="'click', 'reward'"):
        ocb.read_log(path)
    with pytest.warns(UserWarning, match="left out.*'reward'"):
        assert ocb.read_log(path, reward="Click").contexts[0] == {"x": 2}


def test_names_and_paths_are_taken_literally(file_with):
    file_with("action,loss\n9,1\n", "it's1.csv")
    path = file_with("a'); --,loss\n2,1\n", "it's[1].csv")
    assert ocb.read_log(path, action="a'); --").action.tolist() == [2]


def test_pieces_equal_the_whole_and_types_follow_the_last_row(file_with, monkeypatch):
    monkeypatch.setattr(_files, "BLOCK_SIZE", 1 << 16)
    rows = "".join(f"{i},{i % 3},0.5,{i % 7}\n" for i in range(27_000))
    path = file_with(f"x,action,probability,loss\n{rows}007,4,0.5,9\n")
    pieces, whole = LogSource(path).feed(lambda logs, _: list(logs)), ocb.read_log(path)
    assert len(pieces) > 1
    assert events(*pieces) == events(whole)
    assert whole.contexts[1] == {"x": "1"}
    assert (pieces[0].bounds, pieces[0].actions) == ((0, 9), [0, 1, 2, 4])


@pytest.mark.parametrize("usual", ["12", "1.25", "word", "2026-03-01", "true\tfalse"])
@pytest.mark.parametrize(
    "late", ["", "NA", "2.5", '"1,5"', "0x1F", " 007", "1" * 17, "unknown", "TRUE", "+3", "1"]
)
@pytest.mark.filterwarnings("ignore:.*is read as numbers")
def test_a_late_cell_counts_as_it_would_among_the_first(file_with, monkeypatch, usual, late):
    def read(source):
        try:
            return column(ocb.Log.concat(source()), "x")
        except ValueError as error:
            return str(error)

    path = file_with(
        "x,action,loss\n"
        + "".join(f"{each},1,1\n" for each in usual.split() * 30)
        + f"{late},1,1\n"
    )
    expected = read(lambda: [ocb.read_log(path)])
    if (usual, late) == ("1.25", " 007"):
        expected = [1.25] * 30 + [7]
    monkeypatch.setattr(_files, "BLOCK_SIZE", 64)
    monkeypatch.setattr(_csv, "_BLOCK_SIZE_A_COLUMN", 0)
    monkeypatch.setattr(_column_types, "_CELLS_TO_SETTLE", 4)
    assert read(lambda: [ocb.read_log(path)]) == expected
    assert read(lambda: LogSource(path)) == expected
    assert read(lambda: LogSource(path).feed(lambda logs, _: list(logs))) == expected


def test_contexts_leave_out_the_columns_of_a_log(file_with):
    for text in CLEAN, "x,code\n1.5,007\n":
        [(contexts, actions, mask)] = LogSource(file_with(text)).contexts()
        assert (contexts[0], actions, mask) == (EXPECTED[0][0], None, None)


def test_open_bandit_items_get_their_features(file_with):
    file_with(",item_id,item_feature_0\n0,0,0.5\n1,1,2.5\n", "item_context.csv")
    header = ",timestamp,item_id,position,click,propensity_score,user_feature_0"
    log = ocb.read_log(file_with(f"{header}\n0,2019-11-24,1,3,0,0.5,ab\n"))
    assert log.actions == {0: {"item_feature_0": 0.5}, 1: {"item_feature_0": 2.5}}
    assert log.contexts[0] == {"position": 3, "user_feature_0": "ab"}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("piece_bytes", [1, 7, 1 << 18])
def test_cells_equal_those_that_were_written(file_with, monkeypatch, rng, line_end, piece_bytes):
    monkeypatch.setattr(_files, "BLOCK_SIZE", piece_bytes)
    monkeypatch.setattr(_csv, "_BLOCK_SIZE_A_COLUMN", 0)
    words = ["<" + "".join(rng.choice(list('ab,"\n é;'), 5)) + ">" for _ in range(200)]
    numbers = (rng.normal(size=200) * 10.0 ** rng.integers(-30, 30, 200)).tolist()
    text = io.StringIO()
    rows = [(number, 0, 1, word) for number, word in zip(numbers, words, strict=True)]
    csv.writer(text, lineterminator=line_end).writerows([("x", "action", "loss", "word"), *rows])
    log = ocb.read_log(file_with(text.getvalue()))
    assert (column(log, "x"), column(log, "word")) == (numbers, words)
    lines = text.getvalue().count("\n")
    with pytest.raises(ValueError, match=f"line {lines + 1} is not UTF-8"):
        ocb.read_log(file_with(text.getvalue().encode() + b"1,0,1,\xe9"))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("+1;\u22122;n/a", [1, -2, None]),
        ("1e-400;.5;1E+2", [0, 0.5, 100]),
        ("1,5e\u22121;\u00a02,25;1,234", [0.15, 2.25, 1.234]),
        ("1,620.19;950;1,200", [1620.19, 950, 1200]),
        ("1.620,19;950;1.200", [1620.19, 950, 1200]),
        ("5E-06;0,5;1", [5e-6, 0.5, 1]),
        ("TRUE;false;", [1, 0, None]),
        ("1234567890123456789;1;2", ["1234567890123456789", "1", "2"]),
        ("2020-01-02;1_0;1e", ["2020-01-02", "1_0", "1e"]),
        ("['a', 'b'];[1.5];[18-25]", [["a", "b"], [1.5], "[18-25]"]),
    ],
)
def test_what_a_column_spells(file_with, cells, values):
    rows = "".join(f"{cell};0;1\n" for cell in cells.split(";"))
    log = ocb.read_log(file_with(f"x;action;loss\n{rows}"))
    assert [log.contexts[row]["x"] for row in range(3)] == values


def test_a_stray_word_leaves_the_numbers_around_it_numbers(file_with):
    path = file_with("x,action,loss\n1.5,0,1\n2,0,1\nunknown,0,1\n3,0,1\n")
    with pytest.warns(UserWarning, match="'unknown' on line 4"):
        assert column(ocb.read_log(path), "x") == [1.5, 2, "unknown", 3]


@pytest.mark.parametrize("word", ["unknown", ".", "<NA>", "(null)"])
def test_a_placeholder_may_fill_most_of_a_column(file_with, word):
    cells = [41.5, word, word, 77.25, word]
    path = file_with("x,action,loss\n" + "".join(f"{cell},0,1\n" for cell in cells))
    with pytest.warns(UserWarning, match="read as numbers"):
        assert column(ocb.read_log(path), "x") == cells


def test_a_mark_that_could_mean_two_numbers_needs_an_option(file_with):
    path = file_with("action;reward\na;950\nb;1.200\n")
    with pytest.raises(ValueError, match=r"line 3.*'1\.200'.*decimal mark or a mark between"):
        ocb.read_log(path)
    assert ocb.read_log(path, decimal=",").reward.tolist() == [950, 1200]
    assert ocb.read_log(path, decimal=".").reward.tolist() == [950, 1.2]


def test_a_row_of_totals_is_no_action(file_with):
    path = file_with("action,click\na,1\nb,1\nTotal,2\n")
    with pytest.raises(ValueError, match=r"line 4.*'Total'"):
        ocb.read_log(path)
    assert len(ocb.read_log(path, actions=["a", "b", "Total"])) == 3


def test_a_cost_beside_a_likely_outcome_is_not_guessed_at(file_with):
    path = file_with("cost,action,purchased\n2,push,1\n")
    with pytest.raises(ValueError, match=r"'cost'.*'purchased'"):
        ocb.read_log(path)
    assert ocb.read_log(path, reward="purchased", features=["cost"]).contexts[0] == {"cost": 2}
    assert ocb.read_log(path, loss="cost").loss.tolist() == [2]


@pytest.mark.parametrize("rows", [1, 100])
def test_other_columns_join_the_members_of_a_context(file_with, rows):
    line = '{"context": {"age": 31}, "user_id": "u1", "action": "push", "reward": 1}\n'
    assert ocb.read_log(file_with(line * rows)).contexts[0] == {"age": 31, "user_id": "u1"}


@pytest.mark.parametrize("actions", [["a", "b"], {"a": {"size": 1}, "b": {"size": 2}}, 40])
def test_lines_of_decisions_with_a_reward_added(file_with, actions):
    learner = ocb.SquareCB(actions, seed=0)
    decisions = [learner.choose({"age": age}) for age in range(80)]
    lines = (json.dumps(json.loads(each.to_json()) | {"reward": 1}) for each in decisions)
    log = ocb.read_log(file_with("\n".join(lines)))
    assert column(log, "age") == list(range(80))
    assert log.contexts[0] == {"age": 0}
    assert log.action.tolist() == [each.action for each in decisions]
    assert log.probability.tolist() == [each.probability for each in decisions]


@pytest.mark.parametrize("cell", ["$3.50", "12%", "1 234", "(7)"])
def test_formatted_amounts_become_categories_only_on_request(file_with, cell):
    path = file_with(f'x,action,loss\n1,0,1\n"{cell}",0,1\n')
    with pytest.raises(ValueError, match=r"line 3.*categories"):
        ocb.read_log(path)
    assert column(ocb.read_log(path, categories="X"), "x") == ["1", cell]


@pytest.mark.parametrize("cell", ['"[""a"", ""c""]"', "\"['a', 'c']\""])
def test_a_column_of_lists_gives_each_event_its_actions(file_with, cell):
    log = ocb.read_log(file_with(f"x,actions,action,loss\n1,{cell},c,1\n"))
    assert (log.contexts[0], log.actions_at(0), log.index[0]) == ({"x": 1}, ["a", "c"], 1)


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet"])
def test_a_frame_reads_back_alike_from_every_format(tmp_path, monkeypatch, rng, kind):
    monkeypatch.setattr(_parquet, "_PIECE_CELLS", 1)
    rows, path = 5000, tmp_path / "log"
    late = np.arange(rows) > 4500
    frame = pd.DataFrame(
        {
            "x": np.where(late, np.nan, rng.integers(9, size=rows) / 4),
            "count": pd.array(np.where(late, None, 3), "Int32"),
            "city": rng.choice(["Oslo", "Lima", None], rows),
            "treatment": rng.random(rows) < 0.5,
            "prob": 0.5,
            "loss": rng.integers(2, size=rows),
        }
    )
    if kind == "parquet":
        frame.to_parquet(path, row_group_size=3000)
    else:
        frame.to_csv(path) if kind == "csv" else frame.to_json(path, orient="records", lines=True)
    expected = ocb.Log(frame.iloc[:, :3], frame["treatment"], probability=0.5, loss=frame["loss"])
    assert expected.actions == 2
    assert events(ocb.read_log(path)) == events(*LogSource(path)) == events(expected)


@pytest.mark.parametrize("line", ['{"arm":1},{"arm":1}', "[1]", '{"arm":1', '{"arm":1,"cost":"x"}'])
def test_a_bad_json_line_is_named(file_with, line):
    good = '{"arm":1,"cost":0}\n'
    with pytest.raises(ValueError, match="line 3002"):
        ocb.read_log(file_with(f"{good * 3000}\n{line}\n{good}"))


def test_typed_files_take_categories_and_refuse_fractions_in_quotes(file_with):
    path = file_with('{"zip":10001,"code":"7","price":"1.5","arm":0,"cost":1}\n')
    with pytest.raises(ValueError, match=r"line 1.*'price'.*without quotes"):
        ocb.read_log(path)
    log = ocb.read_log(path, categories=["zip", "price"])
    assert log.contexts[0] == {"zip": "10001", "code": "7", "price": "1.5"}


@pytest.mark.parametrize("other", ["Café", "cafe\u0301"])
def test_an_action_spelt_two_ways_is_not_taken_for_two(file_with, other):
    path = file_with(f"action,loss\ncafé,1\n{other},0\n")
    for read in ocb.read_log, lambda path: list(LogSource(path)):
        with pytest.raises(ValueError, match="look like one"):
            read(path)
    assert ocb.read_log(path, actions=["café", other]).index.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [('// Monday\n{"arm":0}', "line 1 is not one JSON"), ("1:0:1 | a\r1:0:1 | b", "carriage")],
)
def test_what_is_not_csv_gets_no_complaint_about_csv(file_with, text, cause):
    with pytest.raises(ValueError, match=cause):
        ocb.read_log(file_with(text))


def test_a_column_named_weight_must_be_given_its_part(file_with):
    path = file_with("weight,action,loss\n70,0,1\n")
    with pytest.raises(ValueError, match="could be a feature"):
        ocb.read_log(path)
    assert ocb.read_log(path, weight="weight").weight.tolist() == [70]
    log = ocb.read_log(path, features=["weight"])
    assert (log.contexts[0], log.weight.tolist()) == ({"weight": 70}, [1])


def test_stray_quotes_do_not_merge_rows_of_tsv(file_with):
    text = 'action\tloss\tquery\n0\t1\t"best\n1\t0\tsofa\n0\t1\ttv 55"\n'
    with pytest.raises(ValueError, match=r"line 2.*quote"):
        ocb.read_log(file_with(text))


def test_spaces_inside_a_cell_of_several_lines_stay(file_with):
    log = ocb.read_log(file_with('action,loss,query\n0,1,"tv\n55"" , black"\n1,0,sofa\n'))
    assert log.contexts[0] == {"query": 'tv\n55" , black'}


def test_json_lines_that_share_almost_no_names_must_nest_them(file_with):
    def lines(features):
        return "".join(f'{{"action":0,"loss":1,{features % row}}}\n' for row in range(5000))

    with pytest.raises(ValueError, match="nest such features"):
        ocb.read_log(file_with(lines('"w%d":1')))
    assert ocb.read_log(file_with(lines('"context":{"w%d":1}'))).contexts[7] == {"w7": 1}
