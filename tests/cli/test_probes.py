"""Probes, counters, marks and values."""
import json

import pytest

from harness.workspace import SUBJECTS

TABLES = ("SELECT name, count, total_ns, min_ns, max_ns FROM probes ORDER BY 1, 3",
          "SELECT probe, counter, value FROM probe_counters ORDER BY 1, 2, 3",
          "SELECT at_ns, label, value FROM marks ORDER BY rowid")


def counters(database):
    return {(probe, counter): value for probe, counter, value in database.rows(
        "SELECT probe, counter, sum(value) FROM probe_counters GROUP BY 1, 2")}


def build_uninstrumented(workspace, compiler="gcc", mode="preload", name="probes.c"):
    source = workspace.write(name, (SUBJECTS / "probes.c").read_text())
    return workspace.compile(source, compiler, "plain", ["-O2", "-Wall", "-Wextra", "-Werror"],
                             workspace.link_flags(mode))


@pytest.mark.parametrize("compiler, mode, name", [
    ("gcc", "linked", "probes.c"), ("gcc", "static", "probes.c"),
    ("clang", "preload", "probes.cc")])
def test_probes_need_no_instrumented_function(workspace, compiler, mode, name):
    workspace.trace(build_uninstrumented(workspace, compiler, mode, name), mode=mode)
    database = workspace.analyze("--max-calls=100")
    assert database.calls() == {}
    assert database.rows("SELECT name, threads, count FROM probe_totals ORDER BY 1") == [
        ("nap", 2, 2), ("round", 2, 60000), ("touch", 2, 2), ("work", 2, 2)]
    assert database.value("SELECT min_ns FROM probe_totals WHERE name = 'nap'") >= 10_000_000
    assert counters(database) == {("round", "bytes"): 180000, ("work", "bytes"): -2,
                                  (None, "loose"): 7}
    assert database.rows("SELECT label, value FROM marks ORDER BY rowid") == [
        ("step 0", None), ("step 1", None), ("step 2", None), ("least", -2**63),
        ('a "b"\n', 2**63 - 1), *((chr(97 + i) * 997 + "...", None) for i in range(20))]
    assert database.anomalies() == {"unmatched_probe": 1, "span_cap": 59906}
    assert database.rows("SELECT depth, count(*) FROM probe_spans GROUP BY 1") == [(0, 2), (1, 98)]
    text = workspace.tranalyze("probes").stdout
    assert "bytes: 180,000 (3 each)" in text and "'stray' was ended with no begin" in text

    workspace.write("text.txt", workspace.tranalyze("dump").stdout)
    again = workspace.analyze(trace="text.txt")
    assert [again.rows(query) for query in TABLES] == [database.rows(query) for query in TABLES]


@pytest.mark.parametrize("compiler, mode", [("gcc", "preload"), ("clang", "preload"),
                                            ("gcc", "static")])
def test_position_dependent_code_finds_the_runtime(workspace, compiler, mode):
    program = workspace.compile(SUBJECTS / "probes.c", compiler, "plain",
                                ["-O2", "-fno-pie", "-no-pie"], workspace.link_flags(mode))
    workspace.run(program)
    workspace.trace(program, mode=mode)
    assert workspace.analyze().value("SELECT count FROM probe_totals WHERE name = 'round'") == 60000


def test_runs_without_the_runtime(workspace):
    workspace.run(build_uninstrumented(workspace))
    assert not (workspace / "trace.bin").exists()


def test_a_counter_counts_or_says_why_not(any_user):
    program = build_uninstrumented(any_user)
    result = any_user.tranalyze(
        "record", "--counters", "page-faults,context-switches,task-clock,instructions", program)
    database = any_user.analyze()
    found = counters(database)
    assert 400 <= found["touch", "page-faults"] <= found["work", "page-faults"]
    assert found["nap", "context-switches"] >= 10
    assert 0 < found["nap", "task-clock"] < 20_000_000
    if ("touch", "instructions") in found:
        assert found["touch", "instructions"] >= 400
    else:
        assert result.stderr.count("instructions is not measured: ") == 1
        assert "instructions is not measured" in any_user.tranalyze("probes").stdout


def test_an_unknown_counter_is_refused(workspace):
    assert "'cylces' is none of" in workspace.tranalyze(
        "record", "--counters=cycles,cylces", "true", status=2).stderr


def test_a_window_finds_the_probes_that_began_chunks_earlier(workspace):
    workspace.trace(build_uninstrumented(workspace), mode="preload")
    start = workspace.analyze().value("SELECT max(start_ns) FROM probe_spans WHERE name = 'nap'")
    result = workspace.tranalyze("probes", "--json", f"--from={start + 10}ns",
                                 f"--to={start + 1010}ns")
    assert {"nap", "work"} <= {row["name"] for row in json.loads(result.stdout)}
    assert "no begin" not in result.stderr


TEXT = """0 1 enter main
0 1 probe outer
100 1 enter serve
110 1 value 7 request id
120 1 probe outer
130 1 probe inner
140 1 count 5 bytes
150 1 mark cache miss
200 1 endprobe outer
300 1 leave serve
400 1 gap
500 1 resume
900 1 endprobe outer
950 1 probe last
1000 1 leave main
"""


@pytest.mark.parametrize("options, probes, marks", [
    ([], {"outer": (2, 800), "inner": (1, 70), "last": (1, 50)}, 2),
    (["--under=serve"], {"outer": (1, 80), "inner": (1, 70)}, 2),
    (["--from=145ns", "--to=180ns"], {"outer": (2, 35), "inner": (1, 35)}, 1),
    (["--from=910ns"], {"last": (1, 50)}, 0),
])
def test_nesting_gaps_and_narrowing(workspace, options, probes, marks):
    workspace.write("text.txt", TEXT)
    database = workspace.analyze(*options, trace="text.txt")
    assert {name: (count, total) for name, count, total in database.rows(
        "SELECT name, count, total_ns FROM probes")} == probes
    assert database.value("SELECT count(*) FROM marks") == marks


def test_replay_and_slow_show_marks(workspace):
    workspace.write("text.txt", TEXT)
    lines = workspace.tranalyze("replay", "text.txt").stdout.splitlines()
    assert [line[23:] for line in lines[2:]] == [
        "  main", "    serve", "      * request id = 7", "      * cache miss"]
    rows = json.loads(workspace.tranalyze("replay", "--json", "text.txt").stdout)
    assert [(row["name"], row["value"], row["function_id"]) for row in rows[2:]] == [
        ("request id", 7, None), ("cache miss", None, None)]
    assert "*" not in workspace.tranalyze("replay", "--min-time=500ns", "text.txt").stdout
    assert "with request id = 7, cache miss\n" in workspace.tranalyze(
        "slow", "serve", "text.txt").stdout


def test_the_least_value_is_still_a_value(workspace):
    workspace.write("trace.bin", f"1 1 enter main\n2 1 value {-2**63} least\n3 1 leave main\n")
    assert workspace.tranalyze("replay", "--csv").stdout.endswith(f",{-2**63}\n")


@pytest.mark.parametrize("line, problem", [
    ("value x size", "is not a whole number"), ("mark", "the label is missing"),
    ('mark "open', "is not closed"), ("state asleep", "is not running")])
def test_a_bad_line_is_named(workspace, line, problem):
    workspace.write("text.txt", f"0 1 enter main\n5 1 {line}\n")
    message = workspace.tranalyze("text.txt", status=1).stderr
    assert "line 2" in message and problem in message


FLOOD = """
#include <tranalyze/trace.h>
__attribute__((noinline)) static void step(int i) { trace_value("step", i); }
int main(void)
{
    TRACE_SCOPE("whole");
    for (int i = 0; i < 500000; i++)
        step(i);
}
"""


def test_lost_notes_are_not_lost_calls(workspace):
    workspace.tranalyze("record", "--max-size=1M", workspace.compile(workspace.write("a.c", FLOOD)))
    database = workspace.analyze()
    anomalies = database.anomalies()
    assert database.calls()["step"] + anomalies["lost"] == 500000
    assert database.value("SELECT count(*) FROM marks") + anomalies["lost_notes"] == 500001
    assert "probes were not recorded" in workspace.tranalyze("probes").stdout


def test_a_begin_that_the_ring_overwrote_is_not_the_programs_fault(workspace):
    workspace.tranalyze("record", "--ring=1M", workspace.compile(workspace.write("a.c", FLOOD)))
    assert "unmatched_probe" not in workspace.analyze().anomalies()
    assert "'whole' began at a time that the trace does not" in workspace.tranalyze("probes").stdout


PAUSES = """
#include <tranalyze/trace.h>
int main(void)
{
    TRACE_SCOPE("whole");
    trace_probe_begin("job");
    trace_stop();
    trace_probe_end("job");
    { TRACE_SCOPE("unseen"); }
    trace_probe_begin("late");
    trace_start();
    trace_count("of late", 1);
    trace_probe_end("late");
    trace_count("of whole", 2);
    { TRACE_SCOPE("job"); }
}
"""


@pytest.mark.parametrize("options", [[], ["--under=main"], ["--from=1ns"]])
def test_probes_begin_and_end_during_a_pause(workspace, options):
    workspace.trace(workspace.compile(workspace.write("a.c", PAUSES)))
    workspace.write("text.txt", workspace.tranalyze("dump").stdout)
    for trace in "trace.bin", "text.txt":
        database = workspace.analyze(*options, trace=trace)
        assert database.rows("SELECT name, depth FROM probe_spans ORDER BY start_ns, depth") == [
            ("whole", 0), ("job", 1), ("job", 1)]
        assert counters(database) == {(None, "of late"): 1, ("whole", "of whole"): 2}
        assert "unmatched_probe" not in database.anomalies()


@pytest.mark.parametrize("amount, total", [(2**63 - 1, -2), (-5, -10), (2**32 - 1, 2**33 - 2)])
def test_a_counter_is_summed_over_threads_in_64_bits(workspace, amount, total):
    workspace.write("text.txt", f"0 1 count {amount} x\n0 2 count {amount} x\n")
    rows = json.loads(workspace.tranalyze("probes", "--json", "text.txt").stdout)
    assert rows[1]["value"] == total


def test_a_probe_takes_none_of_the_time_after_the_trace_is_full(workspace):
    source = workspace.write("a.c", FLOOD.replace("step(i)", 'trace_mark("m")'))
    workspace.tranalyze("record", "--max-size=1M", workspace.compile(source))
    database = workspace.analyze()
    assert "lost" not in database.anomalies()
    assert database.value("SELECT total_ns FROM probes") <= \
        database.value("SELECT max(at_ns) FROM marks")
