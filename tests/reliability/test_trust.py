"""What a trace, a database or a folder from a stranger cannot make either half do."""
import contextlib
import os
import pty
import random
import re
import shutil
import sqlite3
import struct
import tty

import pytest

import commands
from format import spec
from harness.workspace import NOBODY, SUBJECTS

PATIENCE_SECONDS = 20
STEERING = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\udc80-\udc9f]")
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT i FROM n WHERE i < 0"
JOURNAL_MAGIC = bytes.fromhex("d9d505f920a163d7")


def edit(workspace, script):
    with contextlib.closing(sqlite3.connect(workspace / "trace.db")) as connection:
        connection.executescript(script)


def ask(workspace, *arguments, **options):
    """Any answer or refusal will do, but no crash and no wait."""
    result = workspace.tranalyze(*arguments, status=None, timeout=PATIENCE_SECONDS, **options)
    assert result.returncode in (0, 1, 2), f"{arguments}: {result.stderr[:3000]}"
    assert not re.search("CRITICAL|WARNING", result.stderr), f"{arguments}: {result.stderr}"
    return result


def ask_everything(workspace, name):
    return [ask(workspace, *words, name) for words in commands.questions(workspace)]


def on_terminal(workspace, *arguments):
    """What a command shows there."""
    screen, device = pty.openpty()
    tty.setraw(device)
    with workspace.started("tranalyze", *arguments, stdout=device, stderr=device,
                           env={"NO_COLOR": "1"}):
        os.close(device)
        shown = b""
        with contextlib.suppress(OSError), open(screen, "rb", buffering=0) as stream:
            while piece := stream.read(1 << 16):
                shown += piece
    return shown.decode(errors="surrogateescape")


@pytest.mark.parametrize("name", ["trace.bin", "trace.db"])
def test_no_control_character_reaches_the_terminal(workspace, name):
    commands.story(workspace, r"\033]0;x\007\r\177\302\233\233\342\200\256")
    if name == "trace.db":
        (workspace / "trace.bin").unlink()
        edit(workspace, """
            UPDATE meta SET value = value || char(27) WHERE key IN ('source', 'clock', 'version');
            UPDATE anomalies SET kind = kind || char(27);
            UPDATE threads SET kind = kind || char(27);
            UPDATE tests SET ended = char(27), framework = char(27), suite = char(27);
            UPDATE functions SET name = name || CAST(x'9b' AS TEXT) WHERE name <> 'main';
            CREATE TABLE odd AS SELECT 1 AS "a\033", x'1b' AS b""")
    asked = commands.questions(workspace) + [["sql", "SELECT * FROM odd"]]
    asked += [[*words, form] for words in commands.TABLES for form in ("--csv", "--json")]
    shown = {" ".join(words): on_terminal(workspace, *words, name) for words in asked}
    assert "step" in shown["top"]
    assert [words for words, text in shown.items() if STEERING.search(text)] == []


def test_a_pipe_named_as_a_module_or_as_the_trace_is_not_opened(workspace):
    os.mkfifo(workspace / "pipe")
    workspace.write("trace.bin", commands.STORY.format("").replace("/gone/lib.so", "./pipe"))
    workspace.write("change.diff", commands.CHANGE)
    assert ask_everything(workspace, "trace.bin")[0].returncode == 0
    (workspace / "trace.bin").unlink()
    edit(workspace, "UPDATE meta SET value = 'pipe' WHERE key = 'source';"
                    "INSERT INTO meta VALUES ('symbol_folders', 'pipe')")
    assert ask_everything(workspace, "trace.db")[0].returncode == 0


@pytest.mark.parametrize("path", ["pipe", "/dev/zero"])
def test_a_recording_s_module_that_is_no_file_is_not_read(workspace, path):
    os.mkfifo(workspace / "pipe")
    trace = spec.Trace()
    trace.module_path = bytes(workspace / path)
    chunk = trace.chunk()
    chunk.call(1, 2, "test_step")
    trace.add(chunk)
    workspace.write("trace.bin", trace.data())
    for words in (["trace.bin", "--test", "test_*"], ["tests", "--unreached"], ["advise"]):
        ask(workspace, *words)
    assert ask(workspace, "pack").returncode == 0
    assert workspace.database().calls() == {"test_step": 1}


@pytest.mark.parametrize("name", ["trace.db", "trace.db-journal", "trace.db-wal", "trace.db-shm",
                                  "trace.html", "trace.bin.old"])
def test_a_pipe_beside_the_trace_is_not_waited_on(workspace, name):
    commands.story(workspace)
    (workspace / name).unlink(missing_ok=True)
    os.mkfifo(workspace / name)
    for words in (["top", "trace.db"], ["trace.bin"], ["html"], ["diff"]):
        ask(workspace, *words)
    assert "step" in ask(workspace, "top").stdout


@pytest.mark.parametrize("name", ["trace.db", "trace.db-journal", "trace.html", "trace.trz"])
@pytest.mark.parametrize("content", [None, "", "precious"])
def test_a_link_beside_the_trace_is_not_written_through(workspace, name, content):
    commands.story(workspace)
    workspace.write("trace.bin", spec.Trace().data())
    workspace.write("copy.bin", "1 1 enter main\n")
    victim = workspace / "victim" if content is None else workspace.write("victim", content)
    (workspace / name).unlink(missing_ok=True)
    (workspace / name).symlink_to(victim)
    for words in (["trace.bin"], ["top"], ["html"], ["pack"], ["trace.bin", "copy.bin"]):
        ask(workspace, *words)
        assert (victim.read_text(errors="replace") if victim.exists() else None) == content


def test_a_journal_cannot_have_another_file_deleted(workspace):
    """SQLite deletes the "super-journal" that a journal names, once it has played it back."""
    commands.story(workspace)
    victim = workspace.write("victim", "precious")
    pages = workspace.database().value("PRAGMA page_count")
    head = JOURNAL_MAGIC + struct.pack(">5I", 0, 0, pages, 512, 16384)
    tail = b"victim" + struct.pack(">2I", 6, sum(b"victim")) + JOURNAL_MAGIC
    for words in (["top", "trace.db"], ["trace.bin"], ["top"]):
        workspace.write("trace.db-journal", head.ljust(1024, b"\0") + tail)
        assert "trace.db-journal" in ask(workspace, *words).stderr
        assert victim.exists()


@pytest.mark.parametrize("table", ["meta", "functions", "call_tree"])
def test_a_view_in_place_of_a_table_is_refused(workspace, table):
    commands.story(workspace)
    names = workspace.database().rows("SELECT name FROM pragma_table_info(?)", table)
    columns = ", ".join(f"i AS {name}" for (name,) in names)
    edit(workspace, f"DROP TABLE {table}; "
                    f"CREATE VIEW {table.upper()} AS SELECT {columns} FROM ({ENDLESS})")
    for words in (["tree", "trace.db"], ["trace.bin"]):
        assert table in ask(workspace, *words).stderr
    assert "step" in ask(workspace, "top").stdout


def test_altered_views_and_added_triggers_do_not_run(workspace):
    commands.story(workspace)
    before = [result.stdout for result in ask_everything(workspace, "trace.db")]
    for kind, name in workspace.database().rows(
            "SELECT type, name FROM sqlite_schema WHERE type <> 'index'"):
        edit(workspace, f"DROP VIEW {name}; CREATE VIEW {name} AS {ENDLESS}" if kind == "view" else
             "".join(f"CREATE TRIGGER {name}_{event} BEFORE {event} ON {name} BEGIN {ENDLESS}; END;"
                     for event in ("INSERT", "UPDATE", "DELETE")))
    assert [result.stdout for result in ask_everything(workspace, "trace.db")] == before
    assert ask(workspace, "trace.bin").returncode == 0


def test_a_view_cannot_load_an_extension(workspace):
    commands.story(workspace)
    edit(workspace, "CREATE VIEW bait AS SELECT load_extension('./absent')")
    assert "unsafe use" in ask(workspace, "sql", "SELECT * FROM bait", "trace.db").stderr


def test_no_value_in_a_database_crashes_or_stalls_a_command(workspace, pytestconfig):
    commands.story(workspace)
    # Absurd numbers may overflow into absurd figures; only memory must stay safe.
    workspace.environment["UBSAN_OPTIONS"] = "halt_on_error=0"
    shutil.copy(workspace / "trace.db", workspace / "sound.db")
    cells = workspace.database().rows(
        "SELECT own.name, field.name FROM sqlite_schema AS own,"
        " pragma_table_info(own.name) AS field WHERE own.type = 'table' AND NOT field.pk")
    wild = ["NULL", "-1", "0", "1", "2", "99999", "4294967297", "'text'", "x'ff00'", "1e300",
            "9223372036854775807", "-9223372036854775807"]
    for seed in range(100 if pytestconfig.getoption("long") else 4):
        chance = random.Random(seed)
        shutil.copy(workspace / "sound.db", workspace / "trace.db")
        script = "".join(f"UPDATE {table} SET {column} = {chance.choice(wild)};\n"
                         for table, column in chance.sample(cells, 8))
        print(script)
        edit(workspace, script + "DELETE FROM meta WHERE key = 'source';" * (seed % 2))
        ask_everything(workspace, "trace.db")


def test_a_thread_of_no_process_is_refused(workspace):
    commands.story(workspace)
    (workspace / "trace.bin").unlink()
    edit(workspace, "UPDATE threads SET process_id = 99")
    assert "threads was altered" in ask(workspace, "replay", "trace.db").stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
@pytest.mark.parametrize("bait", ["link to nothing", "link to an empty file", "empty file"])
@pytest.mark.parametrize("mode", ["linked", "preload"])
def test_the_runtime_does_not_write_to_what_another_user_planted(workspace, bait, mode):
    program = workspace.compile(SUBJECTS / "steps.c", mode=mode)
    planted = workspace / "trace.bin"
    victim = planted if bait == "empty file" else workspace / "victim"
    if "link" in bait:
        planted.symlink_to(victim)
    if "empty" in bait:
        victim.touch()
    os.lchown(planted, NOBODY, NOBODY)
    assert "another user" in workspace.trace(program, "10", mode=mode).stderr
    assert victim.stat().st_size == 0 if "empty" in bait else not victim.exists()
    [trace] = workspace.folder.glob("trace.*.bin")
    assert workspace.analyze(trace=trace.name).calls()["main"] == 1


@pytest.mark.parametrize("mode", ["linked", "preload"])
def test_the_trace_holds_no_environment(workspace, mode):
    workspace.trace(workspace.compile(SUBJECTS / "steps.c", mode=mode), "10", mode=mode,
                    env={"PRIVATE_NAME": "private-value"})
    data = (workspace / "trace.bin").read_bytes()
    assert b"program\0" in data and b"PRIVATE_NAME" not in data and b"private-value" not in data
