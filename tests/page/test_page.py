"""The offline page: how it is written, and scenarios.mjs played on it in headless Chromium."""
import contextlib
import json
import resource
import signal
import sqlite3
import stat
from pathlib import Path

import pytest

from harness import outside
from harness.workspace import TESTS


def call(thread, name, start_us, end_us, *inside):
    """The lines of a text trace."""
    return (f"{round(start_us * 1000)} {thread} enter {name}\n{''.join(inside)}"
            f"{round(end_us * 1000)} {thread} leave {name}\n")


STORY = call(
    "first", "main", 0, 1000,
    call("first", "parse", 50, 350,
         *(call("first", "lex", 50 + i / 4, 50.1 + i / 4) for i in range(1000))),
    call("first", "wait", 400, 500),
    call("first", "render", 500, 900),
    call("first", "close", 900, 950),
) + call("worker", "work", 100, 300, call("worker", "wait", 100, 300))


def analyze(workspace, text=STORY, changes="", options=("--max-fanout", "10")):
    """Makes trace.db from a text trace, and runs some SQL on it."""
    workspace.write("trace.txt", text)
    database = workspace.analyze(*options, trace="trace.txt")
    with contextlib.closing(sqlite3.connect(database.path)) as connection:
        connection.executescript(changes)


def play(workspace, scenario, page="trace.html", **facts):
    workspace.run(outside.node("playwright-core"), Path(__file__).with_name("drive.mjs"),
                  outside.program("chromium"), page, scenario, json.dumps(facts), timeout=180)


def write_and_play(workspace, scenario, *options, **facts):
    workspace.tranalyze("html", "trace.db", *options)
    play(workspace, scenario, **facts)


@pytest.mark.parametrize("scenario", ["overview", "flame", "timeline", "functions"])
def test_view(workspace, scenario):
    analyze(workspace)
    write_and_play(workspace, scenario)


def test_marks_probes_and_states(workspace):
    analyze(workspace, changes="""
        INSERT INTO thread_states (thread_id, start_ns, duration_ns, state)
        VALUES (1, 400000, 100000, 'blocked');
        INSERT INTO marks (thread_id, at_ns, label, value)
        VALUES (1, 600000, 'size', -9007199254740993), (1, 500000, 'begun', NULL);
        INSERT INTO probe_spans (thread_id, name, depth, start_ns, duration_ns)
        VALUES (1, 'shade', 1, 600000, 100000), (1, 'frame', 0, 500000, 400000);""")
    write_and_play(workspace, "strips")


def test_tests_and_what_they_reach(workspace):
    analyze(workspace, options=("--test", "parse", "--test", "render"))
    write_and_play(workspace, "tests")


def test_hooks_are_taken_out_until_the_switch_says_raw(workspace):
    analyze(workspace, changes="""
        INSERT OR REPLACE INTO meta VALUES ('hook_inside_ns', 45), ('hook_outside_ns', 45);
        CREATE TEMP VIEW costs AS
        SELECT id AS function, CASE name WHEN 'lex' THEN 90000 ELSE 20000 END AS cost_ns
        FROM functions WHERE name IN ('lex', 'render');
        UPDATE function_stats SET overhead_ns = cost_ns, total_overhead_ns = cost_ns
        FROM costs WHERE function = function_id;
        UPDATE call_tree SET overhead_ns = cost_ns FROM costs WHERE function = function_id;""")
    write_and_play(workspace, "correction")
    write_and_play(workspace, "raw", "--raw")


def test_corrected_times_are_those_of_top(workspace):
    """The browser has the formulas too, since it sums paths itself."""
    shares = [0, 0.1, 0.4, 0.499, 0.5, 0.501, 0.9, 1]
    analyze(workspace, "".join(call("t", f"f{i}", i, i + 0.9) for i in range(len(shares))),
            "INSERT OR REPLACE INTO meta VALUES ('hook_inside_ns', 45), ('hook_outside_ns', 45);"
            + "".join(f"UPDATE function_stats SET overhead_ns = {round(900 * share)} "
                      f"WHERE name = 'f{i}';" for i, share in enumerate(shares)))
    selves = {row["name"]: f"{row['self_ns']} ns" + "?" * row["unresolved"]
              for row in json.loads(workspace.tranalyze("top", "--json", "trace.db").stdout)}
    assert len(selves) == len(shares) and {text[-1] for text in selves.values()} == {"s", "?"}
    write_and_play(workspace, "selves", **selves)


def test_ranks_and_caveats_are_named(workspace):
    analyze(workspace, changes="""UPDATE processes SET rank = 3;
                                  INSERT INTO anomalies (kind, count) VALUES ('lost', 1);""")
    write_and_play(workspace, "ranked")
    assert "rank 3: " in workspace.tranalyze("export", "-f", "chrome", "trace.db").stdout


def test_anomalies_are_worded_as_in_the_summary(workspace):
    analyze(workspace, options=(), changes="""
        INSERT INTO anomalies (kind, count, detail) VALUES ('unwound', 1, 'calls were left'),
          ('lost_notes', 1200, 'marks, values and so on were lost')""")
    sentences = ["1,200 marks, values and so on were lost.", "1 call was left."]
    assert "\n".join(sentences) in workspace.tranalyze("trace.db").stdout
    write_and_play(workspace, "anomalies", sentences=sentences)


def test_too_many_marks_are_thinned_evenly(workspace):
    analyze(workspace, changes="""
        WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers LIMIT 125000)
        INSERT INTO marks (thread_id, at_ns, label) SELECT 1, 8 * n, n / 12500 FROM numbers;""")
    write_and_play(workspace, "thinned")


def test_narrowed(workspace):
    analyze(workspace)
    write_and_play(workspace, "narrowed", "--threads", "first", "--from", "450us")


def test_thin_frames_do_not_pass_for_self_time(workspace):
    analyze(workspace, call(1, "main", 0, 6000, *(call(1, f"f{i}", i, i + 1) for i in range(3000))))
    write_and_play(workspace, "slivers")


def test_no_calls(workspace):
    analyze(workspace)
    write_and_play(workspace, "empty", "--from", "5s")


def test_address_map(workspace):
    workspace.write("many.c", "#include <unistd.h>\n" + "".join(
        f"void f{i}(void) {{ usleep({20000 if i == 70 else 1}); }}\n" for i in range(120))
        + "int main(void) {" + "".join(f"f{i}();" for i in range(120)) + "}")
    workspace.trace(workspace.compile("many.c", flags=["-O0"]))
    [(start, size)] = workspace.analyze().rows(
        "SELECT address, size FROM functions WHERE name = 'f70'")
    write_and_play(workspace, "addresses", hottest="f70", start=hex(start), end=hex(start + size),
                   count=121)


def test_each_fiber_has_a_lane(workspace):
    workspace.trace(workspace.compile(TESTS / "programs/fibers/interleaved.c"))
    fibers = workspace.analyze().value("SELECT count(*) FROM threads WHERE kind = 'fiber'")
    write_and_play(workspace, "fibers", count=fibers)


def test_crash(workspace):
    workspace.write("fall.c", "#include <signal.h>\nvoid fall(void) { raise(SIGSEGV); }\n"
                              "int main(void) { fall(); }")
    workspace.trace(workspace.compile("fall.c"), status=-signal.SIGSEGV)
    workspace.tranalyze("html")
    play(workspace, "crash")


def test_names_stay_text(workspace):
    names = ["<img src=x onerror=alert(1)>", "</script><script>alert(1)</script>", "a;b 'c' \"d\"",
             "<!-- scripts -->", "__proto__", "${alert(1)} &lt; é"]
    text = "".join(call("<b>", name, i, i + 1) for i, name in enumerate([*names, "odd"]))
    analyze(workspace, text, options=(), changes="""
        UPDATE functions SET name = CAST(x'610a62ff' AS TEXT) WHERE name = 'odd';
        UPDATE functions SET signature = name;""")
    (workspace / "trace.db").rename(workspace / "<b>&amp;.db")
    workspace.tranalyze("html", "<b>&amp;.db", "-o", "trace.html")
    play(workspace, "hostile", names=[*names, "a\\x0ab\\xff"])


def test_thousands_of_threads_lose_no_total_and_say_what_is_left_out(workspace):
    threads, leaves = 2000, 129
    text = call("T", "main", 0, 20000,
                *(call("T", f"f{i}", 150 * i, 151 * i + 1) for i in range(leaves)))
    analyze(workspace, "".join(text.replace(" T ", f" t{i} ") for i in range(threads)),
            options=("--max-calls", "0"))
    write_and_play(workspace, "crowded", calls=threads * (leaves + 1), threads=threads)
    assert (workspace / "trace.html").stat().st_size < 3_000_000


def test_differential_flame_graph_averages_each_side(workspace):
    runs = {"old": {"grew": (0, 200), "shrank": (200, 500), "removed": (500, 600)},
            "new": {"added": (0, 100), "grew": (100, 450), "shrank": (450, 650)},
            "newer": {"added": (0, 100), "grew": (100, 550), "shrank": (550, 750)}}
    for name, spans in runs.items():
        end_us = max(end for _, end in spans.values())
        workspace.write(f"{name}.txt", call(1, "main", 0, end_us,
                                            *(call(1, f, *span) for f, span in spans.items())))
    workspace.tranalyze("diff", "old.txt", "--vs", "new.txt", "newer.txt", "--html", "diff.html")
    play(workspace, "difference", page="diff.html")
    workspace.tranalyze("diff", "old.txt", "new.txt", "--html", "old.txt", status=1)
    assert " enter " in (workspace / "old.txt").read_text()


def test_page_is_as_private_as_the_trace(workspace):
    workspace.write("trace.txt", STORY).chmod(0o600)
    workspace.tranalyze("html", "trace.txt")
    assert stat.S_IMODE((workspace / "trace.html").stat().st_mode) == 0o600


def test_failed_write_leaves_the_old_page(workspace):
    analyze(workspace)
    workspace.write("trace.html", "old")
    before = set(workspace.folder.iterdir())
    workspace.tranalyze("html", "trace.db", status=-signal.SIGXFSZ,
                        limits={resource.RLIMIT_FSIZE: 20000})
    assert (workspace / "trace.html").read_text() == "old"
    assert set(workspace.folder.iterdir()) == before


def test_full_disk_is_an_error(workspace):
    analyze(workspace)
    result = workspace.tranalyze("html", "trace.db", "-o", "/dev/full", status=1)
    assert "No space left" in result.stderr


@pytest.mark.parametrize("target", ["trace.txt", "trace.db"])
def test_input_is_never_overwritten(workspace, target):
    analyze(workspace)
    before = (workspace / target).read_bytes()
    assert target in workspace.tranalyze("html", "trace.txt", "-o", target, status=1).stderr
    assert (workspace / target).read_bytes() == before
