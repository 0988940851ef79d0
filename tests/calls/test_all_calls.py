"""The virtual table all_calls, through `tranalyze sql` and through the extension."""
import contextlib
import json
import random
import shutil
import sqlite3

import pytest

from harness import model, busy_program

COLUMNS = ("id, thread_id, parent_id, function_id, name, depth, start_ns, duration_ns, gap_ns, "
           "self_ns, ended")
NO_CAPS = ["--max-depth=0", "--max-fanout=0", "--max-calls=0"]
TRACE = "0 1 enter main\n10 1 enter f\n20 1 leave f\n30 1 enter f\n70 1 leave f\n90 1 leave main\n"


@pytest.fixture
def extension(prefix):
    return prefix / "lib/tranalyze/tranalyze-sqlite.so"


@pytest.fixture
def connect(extension):
    with contextlib.ExitStack() as connections:
        def connect_to(path):
            connection = connections.enter_context(contextlib.closing(sqlite3.connect(path)))
            connection.enable_load_extension(True)
            connection.load_extension(str(extension))
            return connection
        yield connect_to


def sql(workspace, query, *arguments):
    rows = json.loads(workspace.tranalyze("sql", "--json", query, *arguments).stdout)
    return [tuple(row.values()) for row in rows]


def random_terms(chance, rows):
    def value(column):
        return chance.choice(rows)[COLUMNS.split(", ").index(column)] or 0

    column = chance.choice(["id", "thread_id", "parent_id", "function_id", "depth", "start_ns",
                            "duration_ns", "gap_ns", "self_ns"])
    start = value("start_ns")
    return chance.choice([
        f"{column} {chance.choice(['=', '<', '<=', '>', '>=', '!='])} "
        + chance.choice(["{}", "{}.5", "{}.0", "'{}'"]).format(value(column)),
        f"{column} IN ({value(column)}, {value(column)}, '{value(column)}', NULL)",
        f"{column} {chance.choice(['=', '<', '>'])} {chance.choice(['NULL', '1e30', '-1e30'])}",
        f"{column} < 'text'",
        f"id = {value('id')}",
        f"parent_id = {value('parent_id')}",
        f"start_ns BETWEEN {start} AND {start + chance.choice([0, 1000, 300_000])}",
        f"name = '{value('name')}'",
        f"name = '{value('name').upper()}' COLLATE NOCASE",
        f"name IN ('{value('name')}', '{value('name')}')",
        f"name GLOB '{value('name')[0]}*'",
        f"name LIKE '%{value('name')[-1].upper()}'",
        "parent_id IS NULL",
        "ended = 'tailcall'",
    ])


def check_random_queries(connection, count):
    """With no caps, kept_calls is the same table with nothing pushed down."""
    chance = random.Random(count)
    rows = connection.execute(f"SELECT {COLUMNS} FROM kept_calls").fetchall()
    connection.execute(f"CREATE TEMP TABLE stored AS SELECT {COLUMNS} FROM kept_calls")
    assert sorted(connection.execute("SELECT * FROM all_calls")) == sorted(rows)
    for _ in range(count):
        terms = " AND ".join(random_terms(chance, rows) for _ in range(chance.randint(1, 2)))
        query = ("SELECT count(*), total(id % 9973), sum(parent_id % 9973), sum(start_ns), "
                 "sum(duration_ns), sum(self_ns), sum(depth) FROM {} WHERE " + terms)
        assert (connection.execute(query.format("all_calls")).fetchall() ==
                connection.execute(query.format("stored")).fetchall()), terms


@pytest.mark.parametrize("seed", range(3))
def test_constraints_on_a_text_trace(workspace, connect, seed):
    workspace.write("random.txt", model.Trace(seed).text)
    check_random_queries(connect(workspace.analyze(*NO_CAPS, trace="random.txt").path), 300)


@pytest.mark.parametrize("is_narrowed", [False, True], ids=["", "narrowed"])
def test_constraints_that_seek(workspace, connect, is_narrowed):
    calls = busy_program.trace(workspace, rounds=6000)
    narrowing = []
    if is_narrowed:
        from_ns = workspace.analyze(*NO_CAPS).value(
            "SELECT start_ns FROM kept_calls ORDER BY 1 LIMIT 1 OFFSET ?", calls // 4)
        narrowing = ["--skip=middle", f"--from={from_ns}ns"]
    check_random_queries(connect(workspace.analyze(*NO_CAPS, *narrowing).path), 150)


def test_it_has_what_the_caps_left_out(workspace):
    workspace.write("calls.txt", TRACE)
    workspace.analyze("--max-calls=1", trace="calls.txt")
    assert sql(workspace, "SELECT id, name FROM kept_calls", "calls.db") == [(1, "main")]
    assert sql(workspace, "SELECT * FROM all_calls ORDER BY id", "calls.db") == [
        (1, 1, None, 1, "main", 0, 0, 90, 0, 40, "return"),
        (2, 1, 1, 2, "f", 1, 10, 10, 0, 10, "return"),
        (4, 1, 1, 2, "f", 1, 30, 40, 0, 40, "return")]


def test_joins(workspace):
    workspace.write("calls.txt", TRACE)
    assert sql(workspace, "SELECT parent.name, call.duration_ns FROM all_calls AS call JOIN "
               "all_calls AS parent ON parent.id = call.parent_id", "calls.txt") == [
        ("main", 10), ("main", 40)]
    plan = sql(workspace, "EXPLAIN QUERY PLAN SELECT * FROM functions JOIN all_calls "
               "ON function_id = functions.id WHERE duration_ns > 5", "calls.txt")
    assert "all_calls" in plan[0][-1], "the trace would be read once for each function"


def test_sql_is_narrowed_like_any_report(workspace):
    workspace.write("calls.txt", TRACE)
    assert sql(workspace, "SELECT id, depth, start_ns, duration_ns FROM all_calls",
               "--under=f", "--from=50ns", "calls.txt") == [(4, 0, 50, 20)]


def test_sql_runs_several_statements_and_reports_a_wrong_one(workspace):
    workspace.write("calls.txt", TRACE)
    result = workspace.tranalyze(
        "sql", "--csv", "CREATE TEMP VIEW v AS SELECT 7 AS n; SELECT * FROM v; SELECT nothing_;",
        "calls.txt", status=1)
    assert result.stdout == "n\n7\n"
    assert "no such column: nothing_" in result.stderr


def test_the_shell_loads_it_by_its_path(workspace, extension):
    workspace.write("calls.txt", TRACE)
    workspace.analyze(trace="calls.txt")
    assert workspace.run("sqlite3", "calls.db", f".load '{extension}'",
                         "SELECT count(*) FROM all_calls").stdout == "3\n"


def test_it_brings_no_sqlite_of_its_own(workspace, extension):
    assert "libsqlite3" not in workspace.run("ldd", extension).stdout
    symbols = workspace.run("nm", "--dynamic", "--defined-only", "-j", extension).stdout
    assert symbols.split() == ["sqlite3_extension_init"]


def test_it_finds_a_trace_that_was_copied_with_the_database(workspace, connect):
    calls = busy_program.trace(workspace, rounds=10)
    workspace.analyze()
    (workspace / "elsewhere").mkdir()
    for name in ("trace.bin", "trace.db"):
        shutil.copyfile(workspace / name, workspace / "elsewhere" / name)
        (workspace / name).unlink()
    connection = connect(workspace / "elsewhere/trace.db")
    assert connection.execute("SELECT count(*) FROM all_calls").fetchall() == [(calls,)]


def test_it_follows_what_happens_to_the_trace(workspace, connect):
    def count():
        return connection.execute("SELECT count(*) FROM all_calls").fetchall()

    workspace.write("calls.txt", TRACE)
    connection = connect(workspace.analyze(trace="calls.txt").path)
    assert count() == [(3,)]
    workspace.write("calls.txt", TRACE + "95 1 enter g\n")
    with pytest.raises(sqlite3.OperationalError, match="no longer the trace that was analyzed"):
        count()
    workspace.analyze(trace="calls.txt")
    assert count() == [(4,)]
    (workspace / "calls.txt").unlink()
    with pytest.raises(sqlite3.OperationalError, match="calls.txt is gone"):
        count()


def test_another_database_is_refused(connect):
    with pytest.raises(sqlite3.OperationalError, match="not one of tranalyze"):
        connect(":memory:").execute("SELECT * FROM all_calls")


def test_a_table_that_would_vanish_is_refused(workspace):
    workspace.write("trace.bin", "0 1 enter f\n1 1 leave f\n")
    copy = "TABLE mine AS SELECT name FROM all_calls; SELECT * FROM mine"
    assert "nothing can be saved" in workspace.tranalyze(
        "sql", f"CREATE {copy}", "--depth=1", status=1).stderr
    for words in ([f"CREATE TEMP {copy}", "--depth=1"], [f"CREATE {copy}"]):
        assert workspace.tranalyze("sql", *words).stdout == "name\nf\n"


def test_a_query_may_open_with_a_comment(workspace):
    workspace.write("trace.bin", "0 1 enter f\n1 1 leave f\n")
    assert workspace.tranalyze("sql", "-- why\nSELECT 7 AS n", "--csv").stdout == "n\n7\n"
