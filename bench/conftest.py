"""Fixtures that time one side of a comparison, and the hook that prints the ratios."""

import pytest
from problems import SPEED_SETS, load_or_generate
from ratios import SUMMARY, Scoreboard, Timing
from threadpoolctl import threadpool_limits

import oraclecb as ocb

_SCOREBOARD = Scoreboard()


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the cases that take long")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: takes over about 10 s, and runs only with --slow")


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not item.config.getoption("--slow", False):
        pytest.skip("needs --slow")


@pytest.fixture(autouse=True)
def _one_thread():
    """Holds both sides to one thread, since NumPy's BLAS would otherwise take every core."""
    ocb.set_threads(1)
    with threadpool_limits(1):
        yield


@pytest.fixture(params=SPEED_SETS)
def problem(request):
    return load_or_generate(request.param)


@pytest.fixture
def record():
    """Adds a row, as a label and its cells, to a `Report`."""
    return lambda report, *row: _SCOREBOARD.reports[report].append(list(row))


@pytest.fixture
def measure(benchmark):
    """Times `work` and enters its best time, less `overhead` seconds and over `units`.

    `comparisons` are the tables that the timing belongs to. Each of the `rounds` samples makes
    `calls` calls; a lone sample has no warm-up. Returns the result of `work` and the `Timing`.
    """

    def measure(comparisons, case, side, work, *, units, rounds, calls=1, overhead=0.0):
        benchmark.group = f"{comparisons[0].title}: {case}"
        warm_up = int(rounds > 1)
        result = benchmark.pedantic(work, rounds=rounds, iterations=calls, warmup_rounds=warm_up)
        if benchmark.disabled:
            return result, Timing(float("nan"))
        timing = Timing((benchmark.stats["min"] - overhead) / units)
        benchmark.extra_info["seconds_per_unit"] = timing.seconds
        for comparison in comparisons:
            _SCOREBOARD.timings[comparison][case][side] = timing
        return result, timing

    return measure


@pytest.fixture
def measure_pass(measure, problem):
    """Times `play`, one pass that returns its mean loss, and checks that it learns."""

    def measure_pass(comparisons, side, play, **options):
        loss, timing = measure(comparisons, problem.name, side, play, units=len(problem), **options)
        problem.check_learned(loss)
        timing.remark = f"loss {loss:.3f}"

    return measure_pass


@pytest.hookimpl(wrapper=True)
def pytest_terminal_summary(terminalreporter):
    result = yield
    if lines := list(_SCOREBOARD.lines()):
        terminalreporter.section(SUMMARY)
        for line in lines:
            terminalreporter.write_line(line)
    return result
