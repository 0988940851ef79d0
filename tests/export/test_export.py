"""Every export, read back, says what the database says."""
import contextlib
import gzip
import json
import os
import pty
import resource
import sqlite3
from collections import Counter

import pytest

from export_readers import READERS
from harness import busy_program, outside

TIMELINES = ["chrome", "perfetto", "firefox", "speedscope"]
SUMS = ["folded", "pprof", "callgrind", "dot"]
WITH_SLICES = TIMELINES[:2]
WITH_MARKS = TIMELINES[:3]

# Recursion, a gap, a tail call, ends that touch, a fiber, an exec, and calls that never end.
STORY = """
trace hook_samples=10 hook_inside_ns=2 hook_outside_ns=3
process 1 pid=40 command=launcher exec
process 2 pid=40 command="server --port 80"
thread a process=1 tid=40 name=first
thread b process=2 tid=40 name=second
thread c process=2 tid=40 name=task fiber
function main file=src/main.c line=3
function walk file=src/tree.c line=40
100 a enter main
110 b enter main
200 a enter walk
300 a enter walk
310 c enter job
350 a gap
410 c gap
450 a resume
500 a leave walk
601 a enter hand
702 a tailcall hand
703 a enter leaf
904 a leave leaf
904 a leave walk
904 a enter leaf
950 c resume
1000 c leave job
1100 a leave leaf
1200 a leave main
1300 b enter walk
2000 b end
"""


def export(workspace, format, *options, trace="story.txt"):
    workspace.tranalyze("export", "--format", format, "-o", "out", *options, trace)
    return READERS[format](workspace, workspace / "out")


def analyze(workspace, text=STORY, *options):
    workspace.write("story.txt", text)
    return workspace.analyze(*options, trace="story.txt")


def record_busy_program(workspace, rounds):
    workspace.write("busy.c", busy_program.SOURCE)
    workspace.trace(workspace.compile("busy.c", flags=["-O0"]), rounds)


def change(database, statement, *rows):
    with contextlib.closing(sqlite3.connect(database.path)) as connection, connection:
        connection.executemany(statement, rows)


def sums(database, column, table="function_stats"):
    return +Counter(dict(database.rows(f"SELECT name, sum({column}) FROM {table} GROUP BY name")))


def assert_totals(format, reading, database):
    assert +reading.self_ns == sums(database, "self_ns") != {}
    if format == "callgrind":
        by_sites = sums(database, "total_ns", "call_sites JOIN functions ON id = callee_id")
        assert +reading.total_ns == by_sites
        assert ("recursive" in reading.notes) == (by_sites != sums(database, "total_ns"))
    elif format in SUMS + ["firefox"]:
        assert +reading.total_ns == sums(database, "total_ns")
    if format not in ("folded", "firefox"):
        assert +reading.calls == sums(database, "calls")


@pytest.mark.parametrize("format", READERS)
def test_totals_names_and_lines(workspace, format):
    database = analyze(workspace)
    reading = export(workspace, format)
    assert_totals(format, reading, database)
    if format in TIMELINES + ["pprof"]:
        assert sorted(reading.threads) == [("launcher", "first"), ("server --port 80", "second"),
                                           ("server --port 80", "task (fiber)")]
    if format in WITH_MARKS:
        assert sorted(reading.numbers) == [(40, 40), (40, 10000003), (10000001, 10000001)]
    if format not in ("folded", "callgrind"):
        assert reading.places["walk"] == ("tree.c:40" if format == "chrome" else "src/tree.c:40")
    if format != "folded":
        assert "as measured, with the hooks' 5 ns a call" in reading.notes


@pytest.mark.parametrize("format", READERS)
def test_a_recorded_program_in_full(workspace, format):
    """Each thread is long enough to wait in the temporary file."""
    record_busy_program(workspace, 3000)
    database = workspace.analyze("--max-calls", "100")
    reading = export(workspace, format, "--all", trace="trace.bin")
    assert_totals(format, reading, database)
    assert "long calls" not in reading.notes


@pytest.mark.parametrize("format", WITH_SLICES)
@pytest.mark.parametrize("options", [[], ["--all"]])
@pytest.mark.parametrize("window", [[], ["--from", "320ns", "--to", "480ns"]])
def test_slices_are_the_calls(workspace, format, options, window):
    """The window cuts three nested calls to the same start and end."""
    expected = analyze(workspace, STORY, *window).rows(
        "SELECT name, depth, start_ns, duration_ns, gap_ns, ended FROM kept_calls")
    (workspace / "story.db").unlink()
    slices = export(workspace, format, *options, *window).slices
    assert sorted((*head, arguments.get("gap_ns", 0), arguments.get("ended", "return"))
                  for *head, arguments in slices) == sorted(expected)


def test_devtools_keeps_calls_whose_ends_touch(workspace):
    lines = [f"{1000003 * i + at} 1 {event}" for i in range(300) for at, event in [
        (0, "enter outer"), (7 + i, "enter inner"), (1000003, "leave inner"),
        (1000003, "leave outer")]]
    lines += [f"{37 * i} 2 enter deep" for i in range(150)] + ["5601 2 end"]
    database = analyze(workspace, "\n".join(lines))
    assert_totals("chrome", export(workspace, "chrome"), database)


@pytest.mark.parametrize("format", TIMELINES)
def test_kept_calls_say_what_they_lack(workspace, format):
    database = analyze(workspace, STORY, "--max-calls", "4")
    reading = export(workspace, format)
    assert +reading.self_ns == sums(database, "self_ns + omitted_ns", "kept_calls")
    assert "holds 4 long calls of 9" in reading.notes
    if format in WITH_SLICES:
        for column in ("omitted_children", "omitted_ns"):
            assert sum(arguments.get(column, 0) for *_, arguments in reading.slices) == sum(
                sums(database, column, "kept_calls").values()) > 0


@pytest.mark.parametrize("format", READERS)
def test_narrowing(workspace, format):
    options = ["--threads", "first", "--skip", "hand", "--from", "250ns", "--to", "1us"]
    narrowed = analyze(workspace, STORY, "-o", "narrow.db", *options)
    narrowed.path = workspace / "narrow.db"
    for more in [[], ["--all"]][:2 if format in TIMELINES else 1]:
        reading = export(workspace, format, *options, *more)
        assert_totals(format, reading, narrowed)
        assert format == "folded" or "Narrowed by" in reading.notes


@pytest.mark.parametrize("format", SUMS)
def test_corrected_times(workspace, format):
    database = analyze(workspace)
    assert +export(workspace, format, "--corrected").self_ns == sums(
        database, "self_ns - overhead_ns") != sums(database, "self_ns")


@pytest.mark.parametrize("format", WITH_MARKS)
def test_marks_and_values(workspace, format):
    database = analyze(workspace, STORY + "thread d process=2 name=idle\n2000 d resume\n")
    marks = [("first", 210, 'say "go"\n</script>', None), ("first", 800, "size", -7),
             ("idle", 2000, "awake", None), ("second", 1500, "size", 0)]
    change(database, "INSERT INTO marks SELECT id, ?2, ?3, ?4 FROM threads WHERE name = ?1",
           *reversed(marks))
    assert sorted(export(workspace, format).marks) == marks
    for more in [], ["--all"]:
        assert export(workspace, format, "--threads", "first", "--from", "500ns",
                      *more).marks == marks[1:2]


@pytest.mark.parametrize("format", WITH_MARKS)
def test_probes_and_waiting(workspace, format):
    analyze(workspace, "thread a name=one\n" + "".join(f"{at} a {event}\n" for at, event in [
        (100, "enter main"), (100, "state running"), (200, "probe outer"), (200, "probe inner"),
        (300, "state blocked"), (400, "state running"), (500, "endprobe inner"),
        (800, "endprobe outer"), (900, "leave main")]))
    shown = slice(format == "chrome", None)  # DevTools passes over the waiting
    assert sorted(export(workspace, format).stretches, key=lambda it: it[3]) == [
        ("one", 300, 400, "blocked"), ("one", 200, 500, "inner"), ("one", 200, 800, "outer")][shown]
    for more in [], ["--all"]:
        assert export(workspace, format, "--from", "600ns", "--to", "700ns",
                      *more).stretches == [("one", 600, 700, "outer")]


ODD_NAMES = ['say "hi"', "a;b", "</script>", "two\nlines", "back\\N", "é &amp; <b>", "ends in 12",
             "(7) x", "bad\udcffbyte"]


@pytest.mark.parametrize("format", READERS)
def test_odd_names_stay_text(workspace, format):
    database = analyze(workspace, "".join(
        f"{100 * i} 1 enter f{i}\n{100 * i + i + 1} 1 leave f{i}\n"
        for i in range(len(ODD_NAMES))))
    names = [os.fsencode(name) for name in ODD_NAMES]
    change(database, "UPDATE functions SET name = CAST(?1 AS TEXT), signature = CAST(?1 AS TEXT) "
           "WHERE label = ?2", *((name, f"f{i}") for i, name in enumerate(names)))
    odd = b'"\n</script>\xff'
    for statement in ("threads SET name", "processes SET command", "functions SET file"):
        change(database, f"UPDATE {statement} = CAST(? AS TEXT)", (odd,))

    def shown(name):
        text = name.decode(errors="backslashreplace")
        if format in ("folded", "callgrind", "dot"):
            text = text.replace("\n", r"\x0a")
        return text.replace(";", r"\x3b").replace(" 12", r"\x2012") if format == "folded" else text

    reading = export(workspace, format)
    assert +reading.self_ns == {shown(name): i + 1 for i, name in enumerate(names)}
    if format in TIMELINES + ["pprof"]:
        assert reading.threads == [(shown(odd), shown(odd))]


def test_signatures_tell_overloads_apart(workspace):
    analyze(workspace, "0 1 enter f(int)\n5 1 enter f(char)\n7 1 leave f(char)\n9 1 leave f(int)")
    apart = {"f(int)": 7, "f(char)": 2}
    assert export(workspace, "folded").self_ns == {"f": 9}
    assert export(workspace, "folded", "--signatures").self_ns == apart
    assert +export(workspace, "callgrind").self_ns == apart


def test_speedscope_opens_at_the_first_thread(workspace):
    analyze(workspace, "0 a enter main\n1 b enter work\n2 b leave work\n2 b end\n3 a leave main")
    result = workspace.tranalyze("export", "-f", "speedscope", "--all", "story.txt")
    file = json.loads(result.stdout)
    assert [profile["name"][0] for profile in file["profiles"]] == ["b", "a"]
    assert file["activeProfileIndex"] == 1


def test_callgrind_puts_calls_on_their_lines(workspace):
    record_busy_program(workspace, 10)
    workspace.tranalyze("export", "--format", "callgrind", "-o", "out")
    lines = workspace.run(outside.program("callgrind_annotate"), "out").stdout.splitlines()
    [at] = [i for i, line in enumerate(lines) if line.endswith("  other_leaf();")]
    assert lines[at + 1].endswith("busy.c:other_leaf (30x)")


def test_callgrind_keeps_the_time_of_a_frame_with_no_call(workspace):
    database = analyze(workspace, "0 1 inherit 0 main\n0 1 inherit 0 run\n5 1 leave run\n9 1 end")
    assert +export(workspace, "callgrind").self_ns == sums(database, "self_ns")


def test_dot_prunes_and_says_so(workspace):
    lines, at = ["0 1 enter main", "1 1 enter relay", "2 1 enter run"], 3
    for i in range(100):
        lines += [f"{at} 1 enter f{i}", f"{at + 100 + i} 1 leave f{i}"]
        at += 101 + i
    analyze(workspace, "\n".join(lines))
    reading = export(workspace, "dot", "--nodes", "5")
    assert set(reading.calls) == {"main", "run", "f99", "f98", "f97"}
    assert "shows 5 of 103 functions" in reading.notes
    graph = json.loads(workspace.run("dot", "-Tjson", "out").stdout)
    assert sorted(edge["label"] for edge in graph["edges"])[-1] == " via 1"
    assert len(graph["edges"]) == 4
    assert len(export(workspace, "dot").calls) == 30
    assert len(export(workspace, "dot", "--nodes", "0").calls) == 103


def test_paths_past_a_cap_are_owned_up_to(workspace):
    database = analyze(workspace, STORY, "--max-depth", "2")
    reading = export(workspace, "pprof")
    assert "past the depth or node cap" in reading.notes
    assert sum(reading.self_ns.values()) == sum(sums(database, "self_ns").values())


@pytest.mark.parametrize("format", [name for name in READERS if name not in ("firefox", "pprof")])
def test_a_window_with_no_call(workspace, format):
    analyze(workspace)
    assert not +export(workspace, format, "--from", "1s").self_ns


def test_without_the_trace(workspace):
    database = analyze(workspace)
    (workspace / "story.txt").unlink()
    assert_totals("speedscope", export(workspace, "speedscope", trace="story.db"), database)
    result = workspace.tranalyze("export", "-f", "chrome", "--all", "story.db", status=1)
    assert "--all needs its trace" in result.stderr and result.stdout == ""


def test_where_output_goes(workspace):
    analyze(workspace)
    command = ["export", "--format", "Chrome", "story.txt"]
    text = workspace.tranalyze(*command).stdout
    for name in "-", "/dev/stdout":
        assert workspace.tranalyze(*command, "-o", name).stdout == text
    workspace.tranalyze(*command, "-o", "out.gz")
    assert gzip.decompress((workspace / "out.gz").read_bytes()).decode() == text
    (workspace / "link").symlink_to(workspace.write("real", "old"))
    workspace.tranalyze(*command, "-o", "link")
    assert (workspace / "link").is_symlink() and (workspace / "real").read_text() == text


def test_never_replaces_a_trace_or_database(workspace):
    record_busy_program(workspace, 10)
    analyze(workspace)
    (workspace / "link").symlink_to("story.txt")
    for name in "story.txt", "story.db", "trace.bin", "link":
        for input in "story.txt", "story.db":
            before = (workspace / name).read_bytes()
            result = workspace.tranalyze("export", "-f", "dot", "-o", name, input, status=1)
            assert "choose another name" in result.stderr
            assert (workspace / name).read_bytes() == before


@pytest.mark.parametrize("trap, status, message", [("", -25, ""),
                                                   ("trap '' XFSZ;", 1, "File too large")])
def test_a_failed_write_leaves_the_old_file(workspace, trap, status, message):
    record_busy_program(workspace, 1000)
    workspace.analyze()
    workspace.write("out", "old")
    before = set(workspace.folder.iterdir())
    result = workspace.run("sh", "-c", f"{trap} exec tranalyze export -f chrome -o out",
                           limits={resource.RLIMIT_FSIZE: 100000}, status=status)
    assert message in result.stderr
    assert (workspace / "out").read_text() == "old" and set(workspace.folder.iterdir()) == before


@pytest.mark.parametrize("format", ["firefox", "speedscope"])
def test_a_missing_temporary_folder_is_named(workspace, format):
    record_busy_program(workspace, 30000)
    result = workspace.tranalyze("export", "-f", format, "--all", "-o", "out", status=1,
                                 env={"TMPDIR": str(workspace / "nowhere")})
    assert "nowhere: cannot use a temporary file" in result.stderr
    assert not (workspace / "out").exists()


@pytest.mark.parametrize("format", ["perfetto", "pprof"])
def test_no_binary_on_a_terminal(workspace, format):
    analyze(workspace)
    screen, terminal = pty.openpty()
    with open(screen), open(terminal):
        result = workspace.tranalyze("export", "-f", format, "story.txt", stdout=terminal, status=2)
    assert "give -o FILE" in result.stderr


@pytest.mark.parametrize("options, message", [
    ([], "needs --format, which is one of chrome, perfetto"),
    (["-f", "svg"], "--format 'svg': give one of chrome"),
    (["-f", "chrome", "--corrected"], "--corrected is for sums"),
    (["-f", "dot", "--nodes", "-1"], "--nodes -1"),
])
def test_wrong_usage(workspace, options, message):
    assert message in workspace.tranalyze("export", *options, status=2).stderr
