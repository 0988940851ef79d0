"""The database as a file: its name, its privacy, and what survives replacing it."""
import contextlib
import os
import re
import resource
import signal
import sqlite3
import time
from pathlib import Path

import pytest
from sample_traces import COMPILER, report, trace

OTHER = trace(("other", 5))
MANY_CALLS = trace(("main", 1, *[("step", 1)] * 150_000))
UNCAPPED = ("--max-calls", "0", "--max-fanout", "0")


def connect(workspace):
    return contextlib.closing(sqlite3.connect(workspace / "trace.db", isolation_level=None))


def analyze(workspace, text, *arguments, **options):
    workspace.write("trace.bin", text)
    return workspace.tranalyze("trace.bin", *arguments, **options)


def files(workspace):
    return sorted(os.listdir(workspace.folder))


@pytest.mark.parametrize("name, database", [
    ("trace.bin", "trace.db"), ("trace.bin.old", "trace.old.db"), ("trace.7.bin", "trace.7.db"),
    ("trace.7", "trace.7.db"), ("run", "run.db"), ("file:a?b%20.txt", "file:a?b%20.db")])
def test_names_the_database_after_the_trace(workspace, name, database):
    for text in (COMPILER, OTHER):
        workspace.write(name, text)
        workspace.tranalyze(name)
    assert files(workspace) == sorted([name, database])
    assert workspace.database(database).calls() == {"other": 1}


def test_every_column_has_a_comment(workspace):
    analyze(workspace, COMPILER)
    database = workspace.database()
    assert database.value("PRAGMA application_id") == 0x54525a44
    assert database.value("PRAGMA user_version") == 1
    for table, sql in database.rows("SELECT name, sql FROM sqlite_schema WHERE type <> 'index'"):
        for (column,) in database.rows("SELECT name FROM pragma_table_info(?)", table):
            assert re.search(rf"(^\s*|AS ){column}\b.*-- \S", sql, re.M), f"{table}.{column}"


def test_keeps_what_the_user_added(workspace):
    analyze(workspace, COMPILER)
    with connect(workspace) as connection:
        connection.executescript("""
            CREATE TABLE notes (id INTEGER PRIMARY KEY AUTOINCREMENT, text);
            INSERT INTO notes (text) VALUES ('mine');
            CREATE VIEW names AS SELECT name FROM function_stats;
            CREATE INDEX by_name ON Functions (name);
            CREATE TRIGGER watch AFTER INSERT ON functions
              BEGIN INSERT INTO notes (text) VALUES ('fired'); END;""")
    for _ in range(2):
        analyze(workspace, OTHER)
    database = workspace.database()
    assert database.rows("SELECT text FROM notes") == [("mine",)]
    assert database.rows("SELECT name FROM names") == [("other",)]
    assert database.value(
        "SELECT count(*) FROM sqlite_schema WHERE name IN ('by_name', 'watch')") == 2
    assert database.value("PRAGMA integrity_check") == "ok"


def test_an_index_that_no_longer_holds_keeps_the_old_database(workspace):
    analyze(workspace, OTHER)
    with connect(workspace) as connection:
        connection.execute("CREATE UNIQUE INDEX one ON call_tree (function_id)")
    assert "INDEX one" in analyze(workspace, COMPILER, status=1).stderr
    assert workspace.database().calls() == {"other": 1}


def test_an_open_connection_in_wal_mode_keeps_its_work_and_sees_the_new_rows(workspace):
    analyze(workspace, COMPILER)
    with connect(workspace) as connection:
        connection.executescript("PRAGMA journal_mode = WAL; CREATE TABLE notes AS SELECT 7")
        analyze(workspace, OTHER)
        assert connection.execute("SELECT * FROM notes").fetchall() == [(7,)]
        assert connection.execute("SELECT name FROM functions").fetchall() == [("other",)]


def test_the_log_of_a_deleted_database_is_not_applied(workspace):
    analyze(workspace, COMPILER)
    with connect(workspace) as connection:
        connection.executescript("PRAGMA journal_mode = WAL; DELETE FROM function_stats")
        log = (workspace / "trace.db-wal").read_bytes()
    (workspace / "trace.db").unlink()
    workspace.write("trace.db-wal", log)
    analyze(workspace, OTHER)
    assert workspace.database().calls() == {"other": 1}


def test_refuses_what_is_not_its_database(workspace):
    workspace.write("notes.txt", "precious")
    with connect(workspace) as connection:
        connection.execute("CREATE TABLE meta (precious)")
    workspace.write("trace.bin", COMPILER)
    for target in ("notes.txt", "trace.db", "trace.bin"):
        before = (workspace / target).read_bytes()
        assert "-o" in workspace.tranalyze("trace.bin", "-o", target, status=1).stderr
        assert (workspace / target).read_bytes() == before
    assert files(workspace) == ["notes.txt", "trace.bin", "trace.db"]


def test_fills_an_empty_file(workspace):
    workspace.write("trace.db", "")
    analyze(workspace, OTHER)
    assert workspace.database().calls() == {"other": 1}


def test_is_no_more_readable_than_its_trace(workspace):
    path = workspace.write("trace.bin", OTHER)
    for mode in (0o644, 0o640, 0o600):
        path.chmod(mode)
        workspace.tranalyze("trace.bin", umask=0o022)
        assert (workspace / "trace.db").stat().st_mode & 0o777 == mode


def test_forgets_the_earlier_trace(workspace):
    analyze(workspace, trace(("main", 1, *[(f"secret{i}", 1) for i in range(3000)])))
    analyze(workspace, OTHER)
    assert b"secret" not in (workspace / "trace.db").read_bytes()


@pytest.mark.parametrize("text, limits", [
    ("1 1 enter a\nnonsense\n", {}), (MANY_CALLS, {resource.RLIMIT_FSIZE: 1 << 20})],
    ids=["bad trace", "no space"])
def test_survives_a_failed_run(workspace, text, limits):
    analyze(workspace, OTHER)
    failed = analyze(workspace, text, *UNCAPPED, status=1, limits=limits)
    assert re.match(r"tranalyze: trace\.(bin|db)", failed.stderr)
    assert workspace.database().calls() == {"other": 1}
    assert files(workspace) == ["trace.bin", "trace.db"]


def is_writing(child):
    """It defers signals from when it begins the database."""
    status = Path(f"/proc/{child.pid}/status").read_text()
    return int(re.search(r"SigBlk:\s*(\w+)", status)[1], 16) >> signal.SIGTERM - 1 & 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_survives_an_interruption(workspace, number):
    analyze(workspace, OTHER)
    workspace.write("trace.bin", MANY_CALLS)
    with workspace.started("tranalyze", "trace.bin", *UNCAPPED) as child:
        while child.poll() is None and not is_writing(child):
            time.sleep(0.001)
        child.send_signal(number)
        child.communicate()
    with connect(workspace) as connection:
        [rows] = connection.execute("SELECT count(*) FROM kept_calls").fetchone()
    # On a machine that stalls, the signal may come during the commit or after it.
    assert (child.returncode, rows) in [(-number, 1), (-number, 150_001), (0, 150_001)]
    if number == signal.SIGKILL:
        analyze(workspace, OTHER)  # It may have left a journal that holds nothing.
    assert files(workspace) == ["trace.bin", "trace.db"]


def test_concurrent_runs_take_turns(workspace):
    workspace.write("trace.bin", COMPILER)
    with contextlib.ExitStack() as stack:
        children = [stack.enter_context(workspace.started("tranalyze", *words))
                    for words in [("trace.bin",), ("top",)] * 4]
        assert [(child.communicate()[1], child.returncode) for child in children] == [("", 0)] * 8
    assert workspace.database().calls()["lex"] == 3
    assert files(workspace) == ["trace.bin", "trace.db"]


def test_text_that_is_not_utf8_stays_readable(workspace):
    workspace.write("trace.bin", b"1 1 enter a\xff\n2 1 enter a\xfe\n")
    database = workspace.analyze()
    assert database.rows("SELECT label FROM functions") == [(b"a\xff",), (b"a\xfe",)]
    assert sum(database.calls().values()) == 2
    assert len(report(workspace, "top", "--under", "a*", "--split")) == 2


def test_overhead_stays_within_its_time(workspace):
    analyze(workspace, "trace hook_samples=9 hook_inside_ns=500 hook_outside_ns=500\n" + COMPILER)
    for table in ("function_stats", "thread_function_stats", "call_tree"):
        assert workspace.database().rows(
            f"SELECT min(overhead_ns BETWEEN 0 AND self_ns AND total_overhead_ns <= total_ns),"
            f" max(overhead_ns = self_ns) FROM {table}") == [(1, 1)]
