"""The summary, and the reports that read the database."""
import os
import pty
import re
import subprocess
import unicodedata

import pytest
from sample_traces import COMPILER, columns, csv_report, report, trace

HOOKS = "trace hook_samples=50 hook_inside_ns=10 hook_outside_ns=10 hook_spread_ns=1\n"
REPORTS = [("top",), ("tree",), ("tree", "--inverted"), ("threads",), ("modules",)]


@pytest.fixture
def compiler(workspace):
    workspace.write("trace.bin", COMPILER)
    return workspace


def test_top(compiler):
    assert columns(report(compiler, "top"), "name", "calls", "self_ns", "total_ns") == [
        ("emit", 2, 3000, 3010), ("lex", 3, 460, 460), ("parse", 2, 250, 700),
        ("main", 1, 100, 1810), ("worker", 1, 40, 2040)]
    for key, leader in [("total", "emit"), ("Calls", "lex"), ("max", "worker"), ("p99", "worker")]:
        assert columns(csv_report(compiler, "top", "--sort", key, "-n", "1"), "name") == [(leader,)]
    assert "choose self" in compiler.tranalyze("top", "--sort", "size", status=2).stderr


def test_top_sums_overloads_and_counts_their_nesting_once(workspace):
    workspace.write("trace.bin", trace(
        ("main", 1, ("put(int)", 10, ("pad", 1, ("put(char)", 20))), ("put(char)", 30))))
    assert columns(report(workspace, "top", "-n", "1"),
                   "name", "functions", "calls", "self_ns", "total_ns", "p50_ns") == [
        ("put", 2, 3, 60, 61, 30)]
    assert columns(report(workspace, "top", "--split", "-n", "2"), "signature", "self_ns") == [
        ("put(char)", 50), ("put(int)", 10)]
    assert columns(report(workspace, "callers", "put(int)"), "name") == [("main",)]


def test_static_functions_of_one_name_stay_apart(workspace):
    head = "function A name=f signature=f file=/x/a.c\nfunction B name=f signature=f file=/x/b.c\n"
    workspace.write("trace.bin", trace(("main", 1, ("A", 20), ("B", 10)), head=head))
    assert columns(report(workspace, "top", "-n", "2"), "file") == [("/x/a.c",), ("/x/b.c",)]
    assert "a.c:f, b.c:f" in workspace.tranalyze("callers", "f", status=1).stderr
    for pattern in ("b.c:f", "file:b.c", "file:/x/b*"):
        assert columns(report(workspace, "callers", pattern), "total_ns") == [(10,)]


def test_tree_merges_threads_and_says_what_it_hid(workspace):
    workspace.write("trace.bin", trace(*[("run", 10, ("work", 985), ("log", 5))] * 3))
    assert columns(report(workspace, "tree"), "depth", "name", "calls", "total_ns") == [
        (0, "run", 3, 3000), (1, "work", 3, 2955)]
    assert "1 branch under 1%, with 15 ns" in workspace.tranalyze("tree").stdout
    assert len(report(workspace, "tree", "--min", "0.5%")) == 3


def test_inverted_tree(compiler):
    rows = report(compiler, "tree", "--inverted", "--min", "10")
    assert columns(rows, "depth", "name", "total_ns") == [
        (0, "emit", 3000), (1, "worker", 2000), (1, "main", 1000), (0, "lex", 460),
        (1, "parse", 450)]


def test_callers_and_callees(compiler):
    assert columns(report(compiler, "callers", "lex"), "name", "calls", "total_ns") == [
        ("parse", 2, 450), ("emit", 1, 10)]
    assert columns(report(compiler, "callees", "parse"), "name", "is_recursive") == [
        ("lex", 0), ("parse", 1)]
    assert "(start of a thread)" in compiler.tranalyze("callers", "main").stdout


def test_names_are_suggested_and_choices_listed(compiler):
    assert "nearest: parse" in compiler.tranalyze("callers", "prase", status=1).stderr
    assert "nearest: lex" in compiler.tranalyze("top", "--skip", "Lex", status=1).stderr
    assert "parse, worker" in compiler.tranalyze("callees", "*r*", status=1).stderr


def test_cpu_share_counts_from_the_creation_of_a_thread(workspace):
    head = "thread 1 tid=1 created_ns=0 start_ns=500 end_ns=1000 cpu_ns=400\n"
    workspace.write("trace.bin", head + "500 1 enter late\n1000 1 leave late\n")
    assert columns(report(workspace, "threads"), "cpu_percent") == [(40,)]


def test_threads_and_modules(workspace):
    head = ("module app path=/bin/app\nmodule z path=/lib/libz.so\n"
            "function main module=app address=0x10\nfunction zip module=z address=0x20\n"
            "thread 1 tid=1 name=app start_ns=0 end_ns=1000 cpu_ns=900\n")
    workspace.write("trace.bin", trace(("main", 100, ("zip", 600)), head=head))
    assert columns(report(workspace, "threads"), "name", "life_ns", "cpu_percent", "total_ns",
                   "hottest") == [("app", 1000, 90, 700, "zip")]
    assert columns(report(workspace, "modules"), "module", "name", "running_percent") == [
        ("/lib/libz.so", None, 60), ("/lib/libz.so", "zip", 60), ("(in no function)", None, 90),
        ("/bin/app", None, 100), ("/bin/app", "main", 100)]


def test_the_hooks_cost_is_taken_out(workspace):
    workspace.write("trace.bin", trace(("main", 1010, ("work", 810), *[("tiny", 11)] * 100),
                                       head=HOOKS))
    assert columns(report(workspace, "top"), "name", "self_ns", "unresolved") == [
        ("work", 800, 0), ("tiny", 100, 1), ("main", 0, 1)]
    assert columns(report(workspace, "top", "--raw"), "name", "self_ns") == [
        ("tiny", 1100), ("main", 1010), ("work", 810)]
    assert "100 ns?" in workspace.tranalyze("top").stdout
    summary = workspace.tranalyze("trace.bin").stdout
    assert "hottest functions\n" in summary and summary.endswith("Next: tranalyze top\n")


@pytest.mark.parametrize("command", ["top", "tree"])
def test_no_self_time_exceeds_its_total(workspace, command):
    workspace.write("trace.bin", trace(("main", 5000, *[("tiny", 1)] * 100), head=HOOKS))
    assert {0 <= row["self_ns"] <= row["total_ns"] for row in report(workspace, command)} == {True}


def test_the_summary_gives_no_false_ranking(workspace):
    workspace.write("trace.bin", trace(("main", 1010, *[("tiny", 12)] * 100), head=HOOKS))
    summary = workspace.tranalyze("trace.bin").stdout
    assert "are unresolved" in summary and "hottest functions\n" not in summary
    assert summary.endswith("Next: tranalyze advise\n")


def test_a_narrow_leader_of_a_drowned_run_is_no_ranking(workspace):
    crowd = [(f"tiny{number}", 11) for number in range(20)]
    workspace.write("trace.bin", trace(("main", 0, *[("group", 200, *crowd)] * 2,
                                       *[("lucky", 35)] * 10), head=HOOKS))
    assert "are unresolved" in workspace.tranalyze("trace.bin").stdout


def test_real_work_ranks_above_hooks_that_were_stretched(workspace):
    workspace.write("trace.bin", trace(("main", 1800, ("work", 510), *[("tiny", 19)] * 100),
                                       head=HOOKS))
    assert columns(report(workspace, "top"), "name", "self_ns") == [
        ("work", 500), ("tiny", 900), ("main", 780)]


def test_waiting_is_remarked_on(workspace):
    for cpu_ns, is_remarked in [(10**6, True), (10**9, False)]:
        head = f"thread 1 tid=1 cpu_ns={cpu_ns}\n"
        workspace.write("trace.bin", trace(("main", 10**9), head=head))
        assert ("wall-clock" in workspace.tranalyze("trace.bin").stdout) == is_remarked


def test_an_unfinished_thread_is_not_said_to_have_waited(workspace):
    workspace.write("trace.bin", "thread 1 tid=1 cpu_ns=5\n0 1 enter spin\n1000000000 1 enter f\n")
    assert "wall-clock" not in workspace.tranalyze("trace.bin").stdout


def test_the_summary_of_a_crash_opens_with_the_stack(workspace):
    workspace.write("app.c", "void fall(int *p) {\n*p = 1;\n}\nint main(void) {\nfall(0);\n}\n")
    workspace.trace(workspace.compile("app.c", flags=["-O0"]), status=-11)
    lines = workspace.tranalyze("trace.bin", env={"COLUMNS": "200"}).stdout.splitlines()
    assert "killed by SIGSEGV" in lines[0]
    assert lines[2:4] == ["  fall, called at app.c:5", "  main"]
    assert len(lines) <= 24


def test_a_short_run_that_is_killed_has_the_cost_of_its_hooks(workspace):
    workspace.write("app.c", "#include <signal.h>\nvoid f(void) {}\n"
                    "int main(void) { for (int i = 0; i < 5000; i++) f(); raise(SIGKILL); }\n")
    workspace.trace(workspace.compile("app.c"), status=-9)
    assert "The tracer's hooks took" in workspace.tranalyze("trace.bin").stdout


def test_anomalies_are_sentences(workspace):
    workspace.write("trace.bin", trace(("main", 1, *[("f", 1)] * 9))
                    + "0 2 enter a\n1 2 leave b\n2 2 leave b\n")
    lines = workspace.tranalyze("trace.bin", "--max-fanout=5", "--max-calls=4").stdout.splitlines()
    assert lines[-4:-1] == [
        "A function returned that was none of the open ones; the return is ignored (2 times).",
        "1 call was still open when the trace ended.",
        "Totals count every call; kept_calls has 4 (--max-calls, --max-fanout)."]


def test_calls_that_an_exec_leaves_open_are_no_alarm(workspace):
    workspace.write("app.c", "#include <unistd.h>\n#include <sys/wait.h>\n"
                    'void run(void) { if (!fork()) execlp("true", "true", NULL); wait(NULL); }\n'
                    "int main(void) { run(); return 0; }\n")
    workspace.trace(workspace.compile("app.c"))
    assert "\n2 calls were open at an exit or an exec, which is normal.\n" in workspace.tranalyze(
        "trace.bin").stdout


@pytest.mark.parametrize("options", [[], ["--csv"], ["--json"]])
def test_a_blob_is_printed_whole(compiler, options):
    assert "4100ff" in compiler.tranalyze("sql", "SELECT x'4100FF' AS b", *options).stdout


def test_an_empty_window_says_so(compiler):
    assert "No call passes" in compiler.tranalyze("top", "--from=9s").stdout


def test_a_mistyped_command(compiler):
    assert "no such file or command" in compiler.tranalyze("calers", "lex", status=2).stderr


def test_a_trace_with_no_calls(workspace):
    workspace.write("trace.bin", "thread 1 tid=1\n5 1 end\n")
    assert "No call was recorded" in workspace.tranalyze("trace.bin").stdout
    assert "has no calls" in workspace.tranalyze("top").stdout
    assert report(workspace, "top") == report(workspace, "tree") == []


def width(line):
    return sum(2 if unicodedata.east_asian_width(letter) == "W" else 1 for letter in line)


@pytest.mark.parametrize("words", [*REPORTS, ("trace.bin",)])
def test_fits_the_width_and_sends_no_control_character(workspace, words):
    head = ('function A name="x\\033[2J\\n\\302\\233" signature=x\n'
            'thread 1 tid=1 name="t\\033]0;\\007"\n')
    workspace.write("trace.bin", trace(("main", 1, ("A", 50), ("長" * 90, 70)), head=head))
    text = workspace.tranalyze(*words, env={"COLUMNS": "70"}).stdout
    assert "…" in text and max(map(width, text.splitlines())) <= 70
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", text)


@pytest.mark.parametrize("words", [
    *REPORTS, ("trace.bin",), ("top", "--sort=p99"), ("top", "--sort=cpu"), ("callers", "inner*"),
    ("modules", "--from=9h"), ("ranks",), ("diff", "trace.bin", "trace.bin"), ("probes",),
    ("tests",), ("tests", "--reaching", "inner*"), ("probes", "--by-thread")], ids=" ".join)
def test_large_figures_fit_a_narrow_terminal(workspace, words):
    inner = ("inner_function_with_a_long_name", 10**9)
    workspace.write("trace.bin", trace(*[("main", 10**9, ("test_with_a_long_name", 5, inner))] * 2,
                                       head=HOOKS))
    workspace.analyze("--test", "test_*")
    workspace.tranalyze("sql", """
        UPDATE function_stats SET calls = 1234567890, off_cpu_ns = 5;
        UPDATE thread_function_stats SET calls = 1234567890;
        UPDATE call_tree SET calls = 1234567890;
        UPDATE call_sites SET calls = 1234567890, file = 'a_long_file_name.c', line = 1234;
        UPDATE test_paths SET calls = 1234567890;
        UPDATE threads SET tid = 4000000 + id, name = 'a-long-thread', cpu_ns = 1e9;
        UPDATE processes SET rank = 100, pid = 4000000;
        INSERT INTO thread_state_totals SELECT id, 1e9, 1e9, 1e9 FROM threads;
        INSERT INTO probes SELECT 'a long name of a probe', id, 1234567890, 1e10, 1e4, 1e4
        FROM threads""")
    text = workspace.tranalyze(*words, env={"COLUMNS": "50"}).stdout
    assert 0 < max(map(width, text.splitlines())) <= 50, text


@pytest.mark.parametrize("statement", [
    "UPDATE functions SET name = 'x'", "ALTER TABLE functions ADD COLUMN owner",
    "DELETE FROM marks", "CREATE TABLE mine (x)"])
def test_no_change_to_a_narrowed_database_is_lost_silently(compiler, statement):
    assert "nothing can be saved" in compiler.tranalyze("sql", "--depth=1", statement,
                                                        status=1).stderr
    compiler.tranalyze("sql", "--depth=1", "CREATE TEMP TABLE t AS SELECT name FROM all_calls; "
                       "UPDATE t SET name = 'x'; ALTER TABLE t ADD COLUMN owner")


def test_csv_and_json_keep_text_as_it_is(workspace):
    head = 'function A name="a,\\"b\\"\\nc" signature=x\n'
    workspace.write("trace.bin", trace(("A", 5), head=head))
    assert report(workspace, "top")[0]["name"] == 'a,"b"\nc'
    assert csv_report(workspace, "top")[0]["name"] == 'a,"b"\nc'


@pytest.mark.parametrize("refusal, has_colour", [("", True), ("1", False)])
def test_colour_only_on_a_terminal(compiler, refusal, has_colour):
    screen, terminal = pty.openpty()
    compiler.tranalyze("top", stdout=terminal, env={"NO_COLOR": refusal, "TERM": "xterm"})
    assert (b"\033[" in os.read(screen, 4096)) == has_colour
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize("restore_signals", [True, False], ids=["SIGPIPE", "EPIPE"])
def test_a_closed_pipe_is_quiet(compiler, restore_signals):
    reader, writer = os.pipe()
    os.close(reader)
    result = compiler.tranalyze("top", stdout=writer, stderr=subprocess.PIPE, status=None,
                                restore_signals=restore_signals)
    os.close(writer)
    assert result.stderr == ""
