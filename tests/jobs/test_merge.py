"""Traces and databases merge into one database, on which everything works."""
import json
import re
import resource
import shutil
import sqlite3
import time

import pytest

from harness import model
from harness.workspace import TESTS

STATS = """SELECT name, calls, total_ns, self_ns, min_ns, p50_ns, p90_ns, p99_ns, p999_ns, max_ns
           FROM function_stats ORDER BY name"""
CALLS = """SELECT id, thread_id, parent_id, function_id, depth, start_ns, duration_ns, self_ns,
           ended FROM {} ORDER BY id"""


def merge(workspace, *arguments, output="job.db", **options):
    workspace.tranalyze(*arguments, "-o", output, **options)
    return workspace.database(output)


def report(workspace, *arguments):
    return json.loads(workspace.tranalyze(*arguments, "--json").stdout)


def rounds(thread, works, round_ns=1000):
    """Each round is work, and then a wait until the next."""
    lines = [f"0 {thread} enter main"]
    for number, work_ns in enumerate(works):
        start = number * round_ns
        lines += [f"{start} {thread} enter compute", f"{start + work_ns} {thread} leave compute",
                  f"{start + work_ns} {thread} enter trade",
                  f"{start + round_ns} {thread} leave trade"]
    return "".join(f"{line}\n" for line in lines + [f"{len(works) * round_ns} {thread} leave main"])


def job(workspace, *works):
    for number, work in enumerate(works):
        workspace.write(f"{number}.txt", f"process 1 rank={number}\nthread 1 process=1\n"
                        + rounds(1, work))
    return [f"{number}.txt" for number in range(len(works))]


def test_every_table_has_a_rule():
    schema = (TESTS.parent / "analyzer/store/schema.sql").read_text()
    rules = (TESTS.parent / "analyzer/merge/rules.sql").read_text()
    assert set(re.findall(r"CREATE TABLE (\w+)", schema)) == set(re.findall(r"query: (\w+)", rules))
    database = sqlite3.connect(":memory:")
    database.executescript(schema)
    columns = database.execute("""
        SELECT tables.name, info.name FROM sqlite_schema AS tables, pragma_table_info(tables.name)
        AS info WHERE tables.type = 'table' AND info.name NOT IN (
          SELECT "from" FROM pragma_foreign_key_list(tables.name))""").fetchall()
    # An id moves by what it REFERENCES, and a summed table's rule names its columns.
    assert {name for _, name in columns if name.endswith("_id")} == {
        "build_id", "run_id", "call_id", "part_id"}
    assert {name for table, name in columns
            if table in ("function_stats", "call_sites") and f" {name} = " not in rules} == {
        "p50_ns", "p90_ns", "p99_ns", "p999_ns", "file", "line"}


def test_totals_and_percentiles_are_those_of_one_analysis(workspace):
    works = [[(37 * i * (rank + 1)) % 900 + 1 for i in range(300)] for rank in range(3)]
    files = job(workspace, *works)
    workspace.write("one.txt", "".join(rounds(rank + 1, work) for rank, work in enumerate(works)))
    one = workspace.analyze(trace="one.txt")
    for name in files:
        workspace.analyze(trace=name)
    merge(workspace, "2.db", "0.db", output="half.db")
    for inputs in files, ["2.db", "1.db", "0.db"], ["1.txt", "half.db"]:
        merged = merge(workspace, *inputs)
        assert merged.rows(STATS) == one.rows(STATS) and merged.paths() == one.paths()
        assert merged.rows("PRAGMA foreign_key_check") == []
        assert report(workspace, "sql", CALLS.format("all_calls"), "job.db") == report(
            workspace, "sql", CALLS.format("kept_calls"), "job.db")


def test_recordings_are_aligned_and_read_again(workspace, rank):
    files = [rank(number) for number in range(3)]
    merged = merge(workspace, *reversed(files))
    assert merged.rows("SELECT count(*) FROM functions") == [(4,)]
    lives = merged.rows("SELECT start_ns, end_ns FROM processes ORDER BY rank")
    assert lives[0][1] < lives[1][0] and lives[1][1] < lives[2][0]
    assert report(workspace, "sql", CALLS.format("all_calls"), "job.db") == report(
        workspace, "sql", CALLS.format("kept_calls"), "job.db")
    assert {row["id"] for row in report(workspace, "replay", "--no-fold", "job.db")} == {
        id for (id,) in merged.rows("SELECT id FROM kept_calls")}
    [(max_ns, max_at_ns)] = merged.rows(
        "SELECT max_ns, max_at_ns FROM function_stats WHERE name = 'step'")
    longest = merged.rows("SELECT start_ns FROM kept_calls WHERE duration_ns - gap_ns = ?", max_ns)
    slowest = report(workspace, "slow", "step", "--raw", "job.db")[0]
    assert (slowest["start_ns"],) in longest and (max_at_ns,) in longest
    window = ["--from", f"{lives[2][0]}ns"]
    assert {row["name"]: row["calls"] for row in report(workspace, "top", "job.db", *window)} \
        == merge(workspace, *files, *window, output="late.db").calls() \
        == workspace.analyze(trace=files[2]).calls()
    workspace.tranalyze("export", "-f", "chrome", "job.db", "-o", "job.json")

    (workspace / files[1]).unlink()
    assert files[1] in workspace.tranalyze("sql", "SELECT * FROM all_calls", "job.db",
                                           status=1).stderr
    assert "kept_calls" in workspace.tranalyze("replay", "job.db").stdout


def test_calls_are_found_by_id_among_many_chunks(workspace, rank):
    merged = merge(workspace, *(rank(number, steps=60000) for number in range(3)),
                   "--max-fanout", "30")
    kept = CALLS.format("kept_calls")
    looked_up = CALLS.format("all_calls WHERE id IN (SELECT id FROM kept_calls WHERE depth < 2)")
    assert report(workspace, "sql", looked_up, "job.db") == [
        row for row in report(workspace, "sql", kept, "job.db") if row["depth"] < 2]
    totals = "SELECT name, {} AS calls, sum(self_ns) AS self_ns FROM {} GROUP BY name"
    assert [tuple(row.values()) for row in report(
        workspace, "sql", totals.format("count(*)", "all_calls"), "job.db")] == merged.rows(
            totals.format("calls", "function_stats"))


def test_calls_that_were_open_before_a_trace_began(workspace):
    for number in 1, 2:
        workspace.write(f"{number}.txt", f"0 1 enter a\n{number} 1 leave a\n9 1 leave outer\n")
    assert merge(workspace, "1.txt", "2.txt").paths() == {"outer": 2, "outer;a": 2}
    assert report(workspace, "sql", CALLS.format("all_calls"), "job.db") == report(
        workspace, "sql", CALLS.format("kept_calls"), "job.db")


def noted_rank(workspace, number, spans=1):
    """It begins `number` microseconds after rank 0, and its thread's name is that number."""
    lines = ["0 enter main", "0 state running", f"5 value {number} size", "6 mark ready"]
    for at_ns in range(10, 10 + 20 * spans, 20):
        lines += [f"{at_ns} probe load", f"{at_ns} count 3 bytes",
                  f"{at_ns + 10 + number} endprobe load"]
    lines += ["500 state blocked", f"{600 + number} state running", "900 leave main"]
    workspace.write(f"{number}.txt", f"trace realtime_ns={10**18 + 1000 * number}\n"
                    f"process 1 rank={number}\nthread 1 process=1 name={number}\n"
                    + "".join(line.replace(" ", " 1 ", 1) + "\n" for line in lines))
    return f"{number}.txt"


def test_marks_probes_and_states_follow_their_threads(workspace):
    files = [noted_rank(workspace, number) for number in (1, 0)]
    merged = merge(workspace, *files)
    narrowed = merge(workspace, *files, "--depth", "5", output="narrowed.db")
    expected = {
        "at_ns, label, value FROM marks": [
            (0, 5, "size", 0), (0, 6, "ready", None),
            (1, 1005, "size", 1), (1, 1006, "ready", None)],
        "count, total_ns FROM probes": [(0, 1, 10), (1, 1, 11)],
        "probe, counter, value FROM probe_counters": [
            (0, "load", "bytes", 3), (1, "load", "bytes", 3)],
        "t.start_ns, duration_ns FROM probe_spans": [(0, 10, 10), (1, 1010, 11)],
        "t.start_ns, duration_ns, state FROM thread_states": [
            (0, 0, 500, "running"), (0, 500, 100, "blocked"), (0, 600, 300, "running"),
            (1, 1000, 500, "running"), (1, 1500, 101, "blocked"), (1, 1601, 299, "running")],
        "running_ns, blocked_ns FROM thread_state_totals": [(0, 800, 100), (1, 799, 101)]}
    for database in merged, narrowed:
        for query, rows in expected.items():
            assert database.rows(f"SELECT rank, {query} AS t JOIN threads ON threads.id = thread_id"
                                 " JOIN processes ON processes.id = process_id "
                                 "ORDER BY 1, 2") == rows
        assert database.rows("SELECT off_cpu_ns FROM function_stats") == [(201,)]


def test_spans_that_a_merge_leaves_out_are_counted(workspace):
    merged = merge(workspace, *(noted_rank(workspace, number, spans=8) for number in range(3)),
                   "--max-calls", "6")
    assert merged.rows("SELECT duration_ns FROM probe_spans") == [(12,)] * 6
    assert merged.anomalies() == {"span_cap": 18}


def test_reports_name_the_rank(workspace, rank):
    summary = workspace.tranalyze(rank(0), rank(7), "-o", "job.db").stdout
    assert "(rank 0, pid " in summary
    assert " of rank 7" in workspace.tranalyze("replay", "job.db").stdout
    assert [row["rank"] for row in report(workspace, "threads", "job.db")] == [0, 7]


@pytest.mark.parametrize("cap, limit, measure", [
    ("calls", 50, "SELECT count(*) FROM kept_calls"),
    ("nodes", 6, "SELECT count(*) FROM call_tree"),
    ("depth", 1, "SELECT max(depth) + 1 FROM call_tree"),
    ("fanout", 7, "SELECT max(n) FROM (SELECT count(parent_id) n FROM kept_calls "
                  "GROUP BY parent_id)")])
def test_caps_hold_for_the_whole(workspace, cap, limit, measure):
    files = job(workspace, [100] * 40, [200] * 40, [100] * 40)
    whole = merge(workspace, *files, output="whole.db")
    for name in files:
        workspace.analyze(trace=name)
    for inputs in files, ["0.db", "1.db", "2.db"]:
        merged = merge(workspace, *inputs, f"--max-{cap}", str(limit))
        assert merged.value(measure) == limit and merged.rows(STATS) == whole.rows(STATS)
        assert f"{cap.rstrip('s')}_cap" in merged.anomalies()
        assert merged.rows("PRAGMA foreign_key_check") == []
        assert merged.value("SELECT sum(self_ns) FROM call_tree") == 3 * 40 * 1000
        assert merged.rows("SELECT count(*) + sum(omitted_children), sum(self_ns + omitted_ns) "
                           "FROM kept_calls") == [(3 * 81, 3 * 40 * 1000)]


@pytest.mark.parametrize("seed", range(2))
def test_the_longest_calls_of_random_traces_stay(workspace, seed):
    """A function that was open from the start has a greater id than its callees."""
    texts = [model.Trace(3 * seed + number).text for number in range(2)]
    texts.append("".join(f"{9 * i} 1 enter a\n{9 * i + i % 9} 1 leave a\n" for i in range(99))
                 + "9000 1 leave outer\n")
    files = [workspace.write(f"{number}.txt", text).name for number, text in enumerate(texts)]
    for name in files:
        workspace.analyze(trace=name)
    files = [name.replace("txt", "db") for name in files]
    whole = merge(workspace, *files, "--max-calls=0", output="whole.db")
    ranks = """SELECT iif(ended = 'unfinished', 1e99, duration_ns - gap_ns) FROM kept_calls
               ORDER BY 1"""
    sums = """SELECT id, omitted_children + count(child), omitted_ns + total(busy_ns)
              FROM kept_calls LEFT JOIN (SELECT parent_id AS child, duration_ns - gap_ns AS busy_ns
                                         FROM kept_calls) ON child = id GROUP BY id"""
    for cap in (1, 9, 70):
        merged = merge(workspace, *files, f"--max-calls={cap}")
        assert merged.rows(ranks) == whole.rows(ranks)[-cap:]
        assert set(merged.rows(sums)) <= set(whole.rows(sums))
        assert merged.rows("PRAGMA foreign_key_check") == []


def test_a_recording_counts_once(workspace, rank):
    first, second = rank(0), rank(1)
    workspace.analyze(trace=first)
    workspace.tranalyze("pack", first)
    shutil.copy(workspace / first, workspace / "copy.bin")
    run = workspace.tranalyze(first, first, "copy.bin", "trace.0.db", "trace.0.trz", second,
                              "-o", "job.db")
    assert run.stderr.count("counts once") == 4
    assert workspace.database("job.db").calls()["main"] == 2
    assert merge(workspace, "job.db", second, output="again.db").calls()["main"] == 2


def test_unreadable_files_are_named_and_nothing_is_written(workspace, rank):
    workspace.write("empty.bin", "")
    run = workspace.tranalyze(rank(0), "empty.bin", "gone.bin", "-o", "job.db", status=1)
    assert "empty.bin: " in run.stderr and "gone.bin: " in run.stderr
    assert not list(workspace.folder.glob("*job*"))


def test_a_leftover_is_named(workspace, rank):
    old = rank(2)
    time.sleep(0.2)
    [line] = workspace.tranalyze(rank(0), rank(1), old, "-o", "job.db").stderr.splitlines()
    assert line.startswith(f"tranalyze: {old}: ") and "earlier job" in line


@pytest.mark.parametrize("lives, old", [
    ([(0, 1), (60, 61), (60, 61)], ["0.txt"]),
    ([(0, 1), (60, 61), (0, 1)], ["0.txt", "2.txt"]),
    ([(0, 1), (0, 61), (5, 6), (60, 61)], [])], ids=["lowest", "two", "bridged"])
def test_the_lowest_rank_may_be_the_leftover(workspace, lives, old):
    for number, (start_s, end_s) in enumerate(lives):
        workspace.write(f"{number}.txt", f"trace realtime_ns={10**18 + start_s * 10**9}\n"
                        f"process 1 rank={number}\nthread 1 process=1\n"
                        f"0 1 enter main\n{(end_s - start_s) * 10**9} 1 leave main\n")
    run = workspace.tranalyze(*(f"{number}.txt" for number in range(len(lives))), "-o", "job.db")
    assert re.findall(r"(\S+): it ended .* earlier job", run.stderr) == old


def test_a_merge_is_not_overwritten_by_accident(workspace, rank):
    files = [rank(0), rank(1)]
    workspace.tranalyze(*files)
    assert report(workspace, "top", files[0], "--sort", "total")[0]["calls"] == 1
    workspace.tranalyze("trace.0.db", files[1], status=1)
    assert workspace.database("trace.0.db").calls()["main"] == 2


def test_many_traces_need_few_descriptors(workspace, rank):
    files = [rank(number) for number in range(256)]
    limits = {resource.RLIMIT_NOFILE: 64}
    assert merge(workspace, *files, limits=limits, timeout=300).calls()["step"] == 256 * 20
    workspace.tranalyze("slow", "step", "job.db", limits=limits)
    assert not list(workspace.folder.glob(".*"))


@pytest.mark.parametrize("works, slow", [
    ([100, 100, 900, 100], 2), ([900, 100], 0), ([100, 900], 1), ([100, 800, 800, 900], 3)])
def test_the_rank_that_lags_is_not_one_that_waits(workspace, works, slow):
    merge(workspace, *job(workspace, *([work] * 10 for work in works)))
    assert f"Rank {slow} lags" in workspace.tranalyze("ranks", "job.db").stdout
    rows = {row["name"]: row for row in report(workspace, "ranks", "job.db")}
    assert [rows["compute"][key] for key in ("min_ns", "mean_ns", "max_ns", "lagging_rank")] == [
        1000, 10 * sum(works) // len(works), 9000, slow]
    assert (rows["trade"]["role"], rows["trade"]["lagging_rank"]) == ("waits", slow)
    assert rows["main"]["lagging_rank"] is None
    narrowed = workspace.tranalyze("ranks", "job.db", "--skip", "trade", "--csv").stdout
    assert "compute" in narrowed and "trade" not in narrowed


def test_workers_that_meet_at_their_first_number_read_it(workspace):
    workspace.run("gcc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", "busy.so",
                  TESTS / "jobs/busy_locale.c")
    run = workspace.tranalyze(*job(workspace, [100], [900]), "-o", "job.db",
                              env={"LD_PRELOAD": "./busy.so"})
    assert "contended" in run.stderr
    assert workspace.database("job.db").rows("SELECT rank FROM processes") == [(0,), (1,)]


def test_a_worker_has_stack_enough_for_the_deepest_name(workspace):
    """A thread's usual stack is 2 MB under this limit, as it is under none."""
    for number in 1, 2:
        workspace.write(f"{number}.txt", f"{number} 1 enter _Z1f{'P' * 16000}i\n")
    merged = merge(workspace, "1.txt", "2.txt", limits={resource.RLIMIT_STACK: 2 << 20})
    assert list(merged.calls().values()) == [2]


def test_an_even_job_has_no_lagging_rank(workspace):
    merge(workspace, *job(workspace, [500] * 10, [501] * 10, [499] * 10))
    assert "None of the 3 ranks lags" in workspace.tranalyze("ranks", "job.db").stdout
