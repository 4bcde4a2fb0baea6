"""A model file is versioned, checksummed, free of code and written atomically."""

import os
import stat

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import oraclecb as ocb
from oraclecb._files import replacing
from tests.helpers import each_regressor, memory_growth, output_of, python, refused, reloaded
from tests.models.layout import pack, unpack


@pytest.fixture
def bandit():
    trained = ocb.EXP4(ocb.policies.Table([[0, 1], [1, 1]], 2), seed=0)
    ocb.simulate(trained, [0, 1] * 5, labels=[0, 1] * 5)
    return trained


@pytest.fixture
def path(bandit, tmp_path):
    bandit.save(tmp_path / "model.ocb")
    return tmp_path / "model.ocb"


def assert_refused(path, content, words=""):
    path.write_bytes(content)
    with pytest.raises(ValueError, match=rf"model\.ocb.*{words}"):
        ocb.load(path)


def test_the_layout(path):
    assert pack(*unpack(path.read_bytes())) == path.read_bytes()


def test_every_truncation_and_an_extension_raise(path):
    whole = path.read_bytes()
    for content in *(whole[:length] for length in range(len(whole))), whole + b"\0":
        assert_refused(path, content)


def test_every_bit_flip_raises(path):
    whole = path.read_bytes()
    for bit in range(8 * len(whole)):
        content = bytearray(whole)
        content[bit // 8] ^= 1 << bit % 8
        assert_refused(path, content)


def test_a_later_version_asks_for_an_upgrade(path):
    assert_refused(path, pack(*unpack(path.read_bytes()), version=3), "version 3; upgrade")


@pytest.mark.parametrize("name", ["Unknown", "builtins.dict", "load", "Learner", "oracles.Oracle"])
def test_a_file_names_only_public_models(path, name):
    header, data = unpack(path.read_bytes())
    header["model"] = {"type": name, "settings": {}}
    assert_refused(path, pack(header, data), "not a valid model")


@pytest.mark.parametrize(
    "change",
    [
        *(
            {"shape": shape}
            for shape in ([10**6, 10**6], [2**62, 4], [10**30], [-1, 2], [0, 2**60])
        ),
        *({"start": start} for start in (-1, 10**12)),
        {"dtype": "|O"},
    ],
    ids=str,
)
def test_an_array_that_the_file_does_not_hold(path, change):
    header, data = unpack(path.read_bytes())
    header["model"]["settings"]["policies"]["settings"]["table"] |= change
    assert_refused(path, pack(header, data), "not a valid model")


@pytest.mark.parametrize("header", [None, [], {}, {"model": 1, "state": 2}], ids=str)
def test_a_header_that_describes_no_model(path, header):
    assert_refused(path, pack(header, b""), "not a valid model")


@pytest.mark.parametrize("step", ["fsync", "replace"])
@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt])
def test_a_failed_save_leaves_the_old_file_and_no_litter(path, monkeypatch, step, error):
    def fail(*arguments):
        raise error

    before = path.read_bytes()
    monkeypatch.setattr(os, step, fail)
    with pytest.raises(error):
        ocb.SquareCB(2).save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


SAVE = "import os, sys, oraclecb; {}; oraclecb.SquareCB(2).save(sys.argv[1])"


def test_a_later_process_removes_the_draft_of_a_killed_save(path):
    before = path.read_bytes()
    python("-c", SAVE.format("os.fsync = lambda file: os.kill(os.getpid(), 9)"), path)
    [draft] = set(path.parent.iterdir()) - {path}
    assert path.read_bytes() == before
    output_of("-c", SAVE.format("pass"), path)
    assert draft.exists()
    os.utime(draft, (0, 0))
    output_of("-c", SAVE.format("pass"), path)
    assert list(path.parent.iterdir()) == [path]


def test_a_slow_save_keeps_its_draft(bandit, path):
    with replacing(path) as draft:
        bandit.save(draft)
        os.utime(draft.parent, (0, 0))
        output_of("-c", SAVE.format("pass"), path)
    assert type(ocb.load(path)) is ocb.EXP4


def test_the_longest_name(bandit, tmp_path):
    path = tmp_path / ("é" * 127)
    bandit.save(path)
    assert ocb.load(path).rounds == bandit.rounds


def test_a_function_among_the_settings_is_named(path):
    with pytest.raises(TypeError, match=r"gamma.*pickle"):
        ocb.SquareCB(2, gamma=lambda number: 1.0).save(path)


@pytest.mark.skipif(os.name != "posix", reason="needs modes, and the right to make links")
def test_saving_keeps_permissions_and_links(path):
    link = path.with_name("latest")
    link.symlink_to(path)
    path.chmod(0o600)
    ocb.SquareCB(2).save(link)
    assert link.is_symlink()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert type(ocb.load(path)) is ocb.SquareCB


def test_bad_paths_are_named(bandit, tmp_path):
    for call in bandit.save, ocb.load:
        for bad in tmp_path, tmp_path / "absent" / "model":
            with refused(bad.name, error=OSError):
                call(bad)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_during_the_first_save_can_save(path):
    script = """if True:
        import os, signal, sys, threading, time, oraclecb
        importing = threading.Event()
        def slow_down(event, arguments):
            if event == "import" and arguments[0] == "oraclecb._files" and not importing.is_set():
                importing.set()
                time.sleep(0.2)
        sys.addaudithook(slow_down)
        bandit = oraclecb.SquareCB(2)
        threading.Thread(target=bandit.save, args=[sys.argv[1]]).start()
        assert importing.wait(60)
        if os.fork() == 0:
            signal.alarm(20)
            bandit.save(sys.argv[1] + ".child")
            os._exit(0)
        print(os.wait()[1])
    """
    assert output_of("-c", script, path).split() == ["0"]


def test_saving_needs_room_for_one_copy(path):
    setup = "b = ocb.SquareCB(2, ocb.oracles.Ridge())\n"
    setup += "ocb.simulate(b, np.eye(9, 2000), labels=[0] * 9)"
    assert memory_growth(setup, f"b.save({str(path)!r})") < 1.5 * path.stat().st_size


def test_loading_needs_room_for_twice_the_model(path):
    bandit = ocb.SquareCB(2, ocb.oracles.Ridge())
    ocb.simulate(bandit, np.eye(9, 2000), labels=[0] * 9)
    bandit.save(path)
    assert memory_growth("", f"ocb.load({str(path)!r})") < 2.5 * path.stat().st_size


@each_regressor
def test_an_oracle_can_be_saved_alone(rng, oracle):
    trained = oracle()
    for x in rng.random(30):
        trained.update({"x": x}, int(x > 0.5), x)
    assert_array_equal(reloaded(trained).predict({"x": 0.3}, 2), trained.predict({"x": 0.3}, 2))
    with refused("seed"):
        reloaded(trained, seed=1)


def test_settings_are_kept_and_can_be_changed_after_loading():
    bandit = ocb.SquareCB(["a", 7], ocb.oracles.Ridge(penalty=2), bounds=(-1, 3), seed=2**64 - 1)
    ocb.simulate(bandit, labels=["a"] * 20)
    bandit.gamma = np.float32(50)
    loaded = reloaded(bandit)
    assert (loaded.actions, loaded.bounds, loaded.seed) == (["a", 7], (-1, 3), 2**64 - 1)
    assert (loaded.gamma, loaded.oracle.penalty) == (50, 2)
    loaded.gamma = 0
    assert loaded.choose().probabilities.tolist() == [0.5, 0.5]
