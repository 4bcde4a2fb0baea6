import gzip

import pytest

import oraclecb as ocb
from oraclecb.logs._read import iter_contexts, iter_log, read_table, survey_log
from tests.readers.events import events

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
    path = file_with("a'); --,loss\n2,1\n", "it's[1]*.csv")
    assert ocb.read_log(path, action="a'); --").action.tolist() == [2]


def test_pieces_equal_the_whole_and_types_follow_the_last_row(file_with):
    rows = "".join(f"{i},{i % 3},0.5,{i % 7}\n" for i in range(17_000))
    path = file_with(f"x,action,probability,loss\n{rows}007,4,0.5,9\n")
    pieces, whole, survey = list(iter_log(path)), ocb.read_log(path), survey_log(path)
    assert len(pieces) > 1
    assert events(*pieces) == events(whole)
    assert whole.contexts[1] == {"x": "1"}
    assert (survey.events, survey.bounds, survey.actions) == (17_001, (0, 9), [0, 1, 2, 4])


def test_contexts_leave_out_the_columns_of_a_log(file_with):
    for text in CLEAN, "x,code\n1.5,007\n":
        [(contexts, actions, mask)] = iter_contexts(file_with(text))
        assert (contexts[0], actions, mask) == (EXPECTED[0][0], None, None)
    assert read_table(file_with(CLEAN)).columns["action"] == ["a", "b"]


def test_open_bandit_items_get_their_features(file_with):
    file_with(",item_id,item_feature_0\n0,0,0.5\n1,1,2.5\n", "item_context.csv")
    header = ",timestamp,item_id,position,click,propensity_score,user_feature_0"
    log = ocb.read_log(file_with(f"{header}\n0,2019-11-24,1,3,0,0.5,ab\n"))
    assert log.actions == {0: {"item_feature_0": 0.5}, 1: {"item_feature_0": 2.5}}
    assert log.contexts[0] == {"position": 3, "user_feature_0": "ab"}
