"""How a report finds its input, and the options that narrow it."""
import pytest
from sample_traces import COMPILER, columns, report, trace

CASES = {
    "--under parse": {"parse": (2, 250, 700), "lex": (2, 450, 450)},
    "--threads pool-*": {"worker": (1, 40, 2040), "emit": (1, 2000, 2000)},
    "--threads 1 --depth 2": {"main": (1, 100, 1810), "parse": (1, 700, 700),
                              "emit": (1, 1010, 1010)},
    "--threads 0-1 --skip parse --skip e*": {"main": (1, 1350, 1810), "lex": (3, 460, 460)},
}


def figures(workspace, *options):
    return {row["name"]: (row["calls"], row["self_ns"], row["total_ns"])
            for row in report(workspace, "top", *options)}


@pytest.fixture
def analyzed(workspace):
    workspace.write("trace.bin", COMPILER)
    workspace.analyze()
    return workspace


@pytest.mark.parametrize("options", CASES)
def test_narrows_alike_with_and_without_the_trace(analyzed, options):
    stored = (analyzed / "trace.db").read_bytes()

    def callers():
        name = list(CASES[options])[1]
        return columns(report(analyzed, "callers", name, *options.split()),
                       "function_id", "calls", "total_ns")

    assert figures(analyzed, *options.split()) == CASES[options]
    with_trace = callers()
    (analyzed / "trace.bin").unlink()
    assert figures(analyzed, *options.split()) == CASES[options]
    assert callers() == with_trace
    assert (analyzed / "trace.db").read_bytes() == stored


@pytest.mark.parametrize("options", CASES)
def test_the_stored_paths_give_the_tree_that_the_trace_does(analyzed, options):
    from_paths = report(analyzed, "tree", "--min", "0", *options.split())
    analyzed.analyze(*options.split())
    assert from_paths == report(analyzed, "tree", "--min", "0") != []


def test_a_window_cuts_calls_and_needs_the_trace(analyzed):
    window = ("--from", "0.9us", "--to", "1000 ns", "--threads", "1", "trace.db")
    assert figures(analyzed, *window) == {"main": (1, 0, 100), "emit": (1, 100, 100)}
    assert columns(report(analyzed, "threads", *window), "life_ns") == [(100,)]
    (analyzed / "trace.bin").rename(analyzed / "trace.bin.old")
    assert "emit" in figures(analyzed, *window)
    analyzed.write("trace.bin.old", trace(("other", 1)))
    assert "need the trace" in analyzed.tranalyze("top", *window, status=1).stderr


def test_capped_paths_need_the_trace(analyzed):
    analyzed.analyze("--max-depth", "2")
    assert figures(analyzed, "--under", "lex") == {"lex": (3, 460, 460)}
    (analyzed / "trace.bin").unlink()
    assert "capped" in analyzed.tranalyze("top", "--under", "lex", status=1).stderr


def test_no_system(workspace):
    head = "function sort system\n"
    workspace.write("trace.bin", trace(("main", 1, ("sort", 10, ("less", 5))), head=head))
    assert figures(workspace, "--no-system") == {"main": (1, 11, 16), "less": (1, 5, 5)}


def test_a_narrowed_database_says_so_and_narrows_further(analyzed):
    assert "--under parse" in analyzed.tranalyze("trace.bin", "--under", "parse").stdout
    assert analyzed.database().calls() == {"parse": 2, "lex": 2}
    assert "--under parse" in analyzed.tranalyze("tree").stdout
    assert "--under parse" in analyzed.tranalyze("top", "--csv").stderr
    assert figures(analyzed, "--skip", "lex") == {"parse": (2, 700, 700)}


@pytest.mark.parametrize("options, status, words", [
    ("--threads 120-", 2, "character 1"), ("--threads 1,5-3", 2, "character 3"),
    ("--threads 1,,2", 2, "character 3"), ("--threads 1,77", 1, "'77'"),
    ("--from 5", 2, "unit"), ("--from 2s --to 1s", 2, "later"), ("--depth -1", 2, "negative"),
    ("--under nothing", 1, "no traced function")])
@pytest.mark.parametrize("command", ["top", "trace.bin"])
def test_mistakes(analyzed, command, options, status, words):
    assert words in analyzed.tranalyze(command, *options.split(), status=status).stderr
    assert analyzed.database().calls()["main"] == 1


def test_a_stale_database_is_rebuilt(analyzed):
    analyzed.write("trace.bin", trace(("other", 1)))
    assert list(figures(analyzed)) == ["other"]
    assert analyzed.database().calls() == {"other": 1}


def test_a_database_that_cannot_be_written_does_not_stop_a_report(workspace):
    workspace.write("trace.bin", COMPILER)
    workspace.write("trace.db", "precious")
    result = workspace.tranalyze("top", "--under", "parse")
    assert "lex" in result.stdout and "left alone" in result.stderr
    assert (workspace / "trace.db").read_text() == "precious"
