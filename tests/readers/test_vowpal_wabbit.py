import json
import pickle
import random

import numpy as np
import pytest

import oraclecb as ocb
from oraclecb.readers import LogSource, _files
from tests.readers.events import events, learned

TEXTS = {
    "cb": "2:-1:0.25 |u a:2 b\n1:0:0.5 |u a:3\n",
    "cb_adf": "shared |u a:2\n|i x\n0:-1:0.25 |i y:2\n\nshared |u b\n0:0:0.5 |i x\n|i z\n\n",
    "json": '{"_label_Cost":-1,"_label_Probability":0.25,"_labelIndex":1,"u":{"a":2},'
    '"_multi":[{"i":"x"},{"i":"y"}]}\n'
    '{"b":true,"_multi":[{"_label":"0:0:0.5","i":"x"},{"i":"z"}]}\n',
    "dsjson": '{"_label_cost":-1,"_label_probability":0.25,"_labelIndex":1,"pdrop":0.5,'
    '"c":{"u":{"a":2,"s":"t"},"_multi":[{"i":"x"},{"i":"y","v":[1,2]}]}}\n'
    '{"_label_cost":0,"_label_probability":0.5,"_labelIndex":0,'
    '"c":{"b":true,"_multi":[{"i":"x"},{"i":"z"}]}}\n',
}
each_kind = pytest.mark.parametrize("kind", TEXTS)


@each_kind
def test_labels(file_with, kind):
    log = ocb.read_log(file_with(TEXTS[kind]))
    assert [event[2:] for event in events(log)] == [(1, 0.25, -1), (0, 0.5, 0)]
    assert log.weight.tolist() == [2 if kind == "dsjson" else 1, 1]


@each_kind
def test_parsed_features_equal_those_of_the_dicts(file_with, kind):
    log = ocb.read_log(file_with(TEXTS[kind] * 20))
    contexts, offered, *_ = zip(*events(log), strict=True)
    parts = {"actions": log.actions} if kind == "cb" else {"offered": offered}
    parts |= {"probability": log.probability, "loss": log.loss, "weight": log.weight}
    np.testing.assert_allclose(learned(ocb.Log(list(contexts), log.action, **parts)), learned(log))


@each_kind
def test_pieces_equal_the_whole(file_with, monkeypatch, kind):
    monkeypatch.setattr(_files, "BLOCK_SIZE", 1000)
    path = file_with(TEXTS[kind] * 100)
    pieces = list(LogSource(path))
    assert len(pieces) > 1
    assert events(*pieces) == events(ocb.read_log(path))


@pytest.mark.parametrize("kind", ["cb", "cb_adf"])
def test_comments_may_open_the_text(file_with, kind):
    text = f"#Monday\n\n# action:cost:probability | features\n{TEXTS[kind]}"
    assert events(ocb.read_log(file_with(text))) == events(ocb.read_log(file_with(TEXTS[kind])))
    with pytest.raises(ValueError, match=f"line {len(text.splitlines()) + 1}"):
        ocb.read_log(file_with(text + "1:x:1 | a\n"))


def test_unlabelled_events_are_counted_or_kept_for_prediction(file_with):
    path = file_with("| a\n" + TEXTS["cb"] + "| b\n")
    with pytest.warns(UserWarning, match="left out 2 of 4") as caught:
        assert len(ocb.read_log(path)) == 2
    assert len(caught) == 1
    assert [len(contexts) for contexts, _, _ in LogSource(path).contexts()] == [4]


@each_kind
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_damaged_text_raises_only_value_errors(file_with, kind):
    rng, refused = random.Random(0), 0
    for _ in range(300):
        text = bytearray(TEXTS[kind].encode())
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text))
            text[at : at + rng.randrange(3)] = rng.choices(b'|:\n {}[]",\\-e09\xff\0', k=at % 3)
        try:
            assert events(ocb.read_log(file_with(bytes(text)), format=kind))
        except ValueError:
            refused += 1
    assert 0 < refused < 300


def served(log, contexts, actions=None):
    learner = ocb.SquareCB(log.actions, bounds=log.bounds)
    learner.learn_log(log)
    return pickle.loads(pickle.dumps(learner)).expected_losses(contexts, actions)


def test_a_feature_of_value_zero_is_an_absent_one(file_with):
    lines = "1:0:0.5 |u member:0\n2:1:0.5 |u member:0\n1:1:0.5 |u member:1\n2:0:0.5 |u member:1\n"
    for text in lines, lines.replace(" member:0", ""):
        log = ocb.read_log(file_with(text * 100))
        zero, absent, one = served(log, [{"u^member": 0}, {}, {"u^member": 1}])
        assert zero.tolist() == absent.tolist()
        assert (zero.argmin(), one.argmin()) == (0, 1)


def test_so_is_an_actions(file_with, tmp_path):
    text = "0:0:0.5 |i sale:1 a\n|i sale:0 a\n\n|i sale:1 a\n0:1:0.5 |i sale:0 a\n\n"
    items = [{"i^b": 1} | own for own in ({"i^sale": 0}, {}, {"i^sale": 1})]
    log = ocb.read_log(file_with(text * 100))
    log.write(tmp_path / "copy.jsonl")
    for each in log, ocb.read_log(tmp_path / "copy.jsonl"), pickle.loads(pickle.dumps(log)):
        [[zero, absent, one]] = served(each, [{}], items)
        assert one + 0.2 < zero == absent


@pytest.mark.parametrize(
    ("line", "features"),
    [
        ("1:0:0.5 |u city:lyon", {"u^city": "lyon"}),
        ("1:0:0.5 news| a", {"a": 1}),
        ("1:0:0.5 'news |u:2 a:3 a", {"u^a": 8}),
    ],
)
@pytest.mark.filterwarnings("ignore:.*have no label")
def test_features_in_text(file_with, line, features):
    for opening in "", "news| a\n":
        assert ocb.read_log(file_with(f"{opening}{line}\n")).contexts[0] == features


def test_the_order_of_objects_in_a_list_plays_no_part(file_with, rng):
    def line(city, phone, played):
        context = {"U": [{"geo": city}, {"dev": phone}], "_multi": [{"i": "x"}, {"i": "y"}]}
        label = {"_label_cost": int(played != (city == "b")), "_label_probability": 0.5}
        return json.dumps(label | {"_labelIndex": played, "c": context}) + "\n"

    draws = *rng.choice(["a", "b"], (2, 300)), rng.integers(2, size=300).tolist()
    log = ocb.read_log(file_with("[CHECKPOINT] 7\n" + "".join(map(line, *draws))))
    geo, dev = {"geo": "b"}, {"dev": "a"}
    contexts = [{"U": [geo, dev]}, {"U": [dev, geo]}, {"U": [geo]}, {"U": [{"geo": "a"}]}]
    losses = served(log, contexts, log.actions_at(0))
    assert losses[0].tolist() == losses[1].tolist()
    assert losses.argmin(axis=1).tolist() == [1, 1, 1, 0]
    assert json.loads(ocb.SquareCB(2).choose([geo, dev]).to_json())["context"] == geo | dev


def test_an_implausible_id_is_refused_unless_the_count_is_given(file_with):
    with pytest.raises(ValueError, match="line 2: the action 9999999 is far too large"):
        ocb.read_log(file_with("1:0:0.5 | a\n9999999:0:0.5 | a\n"))
    assert len(ocb.read_log(file_with("70000:0:0.5 | a\n"), actions=70000).actions) == 70000
