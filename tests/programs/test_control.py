"""Recording part of a run: pauses, threads, filters, short calls, rings and a sampled clock."""
import os
import signal
import time

import pytest

from harness.workspace import SUBJECTS

MS = 1_000_000
FAULTS = {"underflow", "lost", "damaged", "no_symbols"}
BUILDS = [("gcc", "linked"), ("gcc", "pg"), ("clang", "linked")]


@pytest.fixture
def program(workspace):
    return workspace.compile(SUBJECTS / "steered.c")


@pytest.fixture(params=BUILDS, ids="-".join)
def each_build(workspace, request):
    return workspace.compile(SUBJECTS / "steered.c", *request.param)


def sound(workspace, trace="trace.bin"):
    database = workspace.analyze(trace=trace)
    assert not database.anomalies().keys() & FAULTS
    return database


def record(workspace, scene, *options, **keywords):
    workspace.tranalyze("record", *options, "--", "./program", scene, **keywords)
    return sound(workspace)


def total_ns(database, name):
    return database.value("SELECT total_ns FROM function_stats WHERE name = ?", name)


def unpaused_ns(paused_ms, run, *arguments):
    """Runs a scene, and gives the most time that it can have spent outside its pauses."""
    start_ns = time.monotonic_ns()
    run(*arguments)
    return time.monotonic_ns() - start_ns - paused_ms * MS


def ask(server, line):
    server.stdin.write(line + "\n")
    server.stdin.flush()
    assert server.stdout.readline() == "ready\n"


# Start and stop

def test_start_and_stop_at_any_depth(workspace, each_build):
    most_ns = unpaused_ns(300, workspace.tranalyze, "record", "--paused", "./program", "block")
    database = sound(workspace)
    assert database.paths() == {
        "main;block;descend;descend;start_here;during": 1, "main;block;during": 1,
        "main;block;descend": 1, "main;block;descend;descend": 1,
        "main;block;descend;descend;descend": 1, "main;block;descend;descend;descend;stop_here": 1,
        "main;block;descend;start_here;during": 1}
    assert total_ns(database, "main") < most_ns
    assert "paused" in workspace.tranalyze("top").stdout


def test_run_that_never_started_does_not_blame_the_build(workspace, program):
    record(workspace, "tree", "--paused")
    summary = workspace.tranalyze("trace.bin").stdout
    assert "No call was recorded." in summary and "paused" in summary


def test_program_runs_without_the_runtime(workspace):
    workspace.run(workspace.compile(SUBJECTS / "steered.c", mode="plain"), "block")
    assert not (workspace / "trace.bin").exists()


@pytest.mark.parametrize("scene, paused_ms", [("sleepers", 600), ("ends_paused", 400)])
def test_sleeping_threads_are_not_charged_for_a_pause(workspace, program, scene, paused_ms):
    most_ns = unpaused_ns(paused_ms, workspace.run, program, scene)
    if scene == "ends_paused":
        assert total_ns(sound(workspace), "sleeper") < most_ns
    else:
        assert sound(workspace).value(
            "SELECT max(duration_ns - gap_ns) FROM kept_calls"
            " WHERE name = 'sleeper' AND ended = 'return'") < most_ns


def test_start_on_another_fiber(workspace, program):
    assert record(workspace, "fiber").paths() == {
        "main": 1, "main;fiber": 1, "in_fiber;start_here;during": 1, "main;fiber;after": 1}


@pytest.mark.parametrize("options", [[], ["--depth", "4"], ["--min-time", "300ns"]], ids=str)
def test_start_and_stop_from_a_signal_handler(workspace, each_build, options):
    paths = record(workspace, "toggled", *options).paths()
    plain = {path for path in paths if "toggle;" not in path + ";"}
    assert "main;toggled;outer" in plain <= {
        "main", "main;toggled", "main;toggled;outer", "main;toggled;outer;leaf",
        "main;toggled;outer;middle", "main;toggled;outer;middle;leaf"}


def test_steering_from_outside(workspace, program):
    with workspace.started(program, "serve", env={"LIBTRACE_PAUSED": "1"}) as server:
        server.stdout.readline()
        for order, line in [(["stop"], "b"), (["start"], "d"), (["stop"], "a"),
                            (["threads", "nobody"], "a"), (["start"], "a"),
                            (["threads", f"1,{server.pid}"], "d")]:
            workspace.tranalyze("control", *order)
            ask(server, line)
        server.communicate(timeout=30)
    assert sound(workspace).paths() == {"main;serve;during": 2}
    assert "no program" in workspace.tranalyze("control", "start", status=1).stderr
    assert "not a trace" in workspace.tranalyze("control", "stop", "program", status=1).stderr


# Threads

@pytest.mark.parametrize("options", [["--threads", "1-2, pool-?"],
                                     ["--threads", "pool-?", "--threads", "1-2"]])
def test_threads_by_name_and_by_the_program(workspace, program, options):
    database = record(workspace, "threads", *options)
    assert database.rows(
        "SELECT threads.name, path FROM call_paths JOIN threads ON threads.id = thread_id"
        " WHERE calls > 0 ORDER BY 1, 2") == [
            ("other", "named;last"), ("pool-1", "named;during"), ("pool-1", "named;last")]


def test_a_name_that_linux_would_cut_is_pointed_out(workspace, program):
    names = "*fifteen-letters*,sixteen-letters!,10000000-20000000,*"
    [line] = workspace.tranalyze("record", "--threads", names, program, "tree").stderr.splitlines()
    assert "'sixteen-letters!' can match no thread" in line


@pytest.mark.parametrize("option, value, said", [
    ("--threads", "120-", "character 1, a range needs"), ("--threads", "7,5-3", "character 3"),
    ("--threads", "1,,2", "character 3, an item"), ("--threads", "1," * 500 + "1", "longer"),
    ("--ring", "12K", "at least 1M"), ("--max-size", "2X", "2X"), ("--min-time", "5", "unit"),
    ("--clock", "sundial", "sampled"), ("--depth", "-1", "levels"), ("--skip", "laef", "leaf"),
    ("--depth", "0", "from 1"), ("--ring", "", "empty"),
    ("--ring", "2T", "at most 1T")], ids=lambda text: text[:12])
def test_bad_setting_is_refused(workspace, program, option, value, said):
    complaint = workspace.tranalyze("record", option, value, program, "tree", status=2).stderr
    assert option in complaint and said in complaint
    assert not (workspace / "trace.bin").exists()


def test_linked_program_runs_on_after_a_bad_setting(workspace, program):
    for name, value in [("LIBTRACE_THREADS", "5-3"), ("LIBTRACE_FILTER", "program")]:
        [line] = workspace.run(program, "tree", env={name: value}).stderr.splitlines()
        assert name in line and not (workspace / "trace.bin").exists()


# Functions

@pytest.mark.parametrize("scene, options, paths", [
    ("tree", "--skip m?ddle --skip main",
     {"tree": 1, "tree;outer": 1, "tree;outer;leaf": 3, "tree;leaf": 3}),
    ("tree", "--under middle", {"middle": 2, "middle;leaf": 4}),
    ("tree", "--depth 2", {"main": 1, "main;tree": 1}),
    ("tree", "--under outer --depth 2 --skip middle", {"outer": 1, "outer;leaf": 3}),
    ("tree", "--skip file:steered.c --under steered.c:leaf", {"leaf": 6}),
    ("catcher", "--depth 3",
     {"main": 1, "main;catcher": 1, "main;catcher;descend": 1, "main;catcher;after": 1}),
    ("catcher", "--under jump --under after", {"jump": 1, "after": 1}),
    ("chain", "--under chain --depth 2", {"chain": 1, "chain;first": 2, "chain;after": 1}),
    ("chain", "--under third", {"third": 2}),
    ("block", "--paused --under descend --depth 2 --skip descend --skip stop_here",
     {"descend": 1, "descend;descend": 1}),
], ids=lambda value: value if isinstance(value, str) else "")
def test_filter(workspace, each_build, scene, options, paths):
    assert record(workspace, scene, *options.split()).paths() == paths


@pytest.mark.parametrize("encoding, end", [("utf-8", "\n"), ("utf-8-sig", "\r\n"),
                                           ("utf-16", "\r\n")])
def test_skip_from(workspace, program, encoding, end):
    workspace.write("skip list", end.join(["leaf ", "", "# middle", " outer"]).encode(encoding))
    assert record(workspace, "tree", "--skip-from", "skip list").calls() == {
        "main": 1, "tree": 1, "middle": 2}
    assert "--skip-from 'skip list'" in workspace.tranalyze("top").stdout


def test_skip_from_takes_the_advice(workspace, program):
    record(workspace, "churn")
    workspace.write("advice", workspace.tranalyze("advise").stdout)
    calls = record(workspace, "churn", "--skip-from", "advice").calls()
    assert "leaf" not in calls and "main" in calls


def test_skip_reaches_inline_functions_of_a_plain_library(workspace):
    workspace.write("sizes.cc", "#include <string>\n"
                                "std::string text = \"text\";\n"
                                "int main() { return text.size() != 4; }\n")
    workspace.run("g++", "-O2", "-g", "-finstrument-functions", "sizes.cc", "-o", "program")
    database = record(workspace, "")
    [(name,)] = database.rows("SELECT name FROM functions JOIN modules ON modules.id = module_id "
                              "WHERE path LIKE '%libstdc++%' AND name LIKE '%basic_string%' "
                              "ORDER BY name LIMIT 1")
    rest = {other: calls for other, calls in database.calls().items() if other != name}
    assert record(workspace, "", "--skip", name).calls() == rest


def test_filter_file_is_for_one_build(workspace, program):
    workspace.tranalyze("filter", "--under", "middle", "-o", "f", program)
    environment = {"LIBTRACE_FILTER": "f"}
    workspace.run(program, "tree", env=environment)
    assert sound(workspace).calls() == {"middle": 2, "leaf": 4}
    workspace.tranalyze("filter", "--depth", "1", "-o", "program.o", program, status=1)
    workspace.compile(SUBJECTS / "steered.c", flags=["-O1"])
    assert "another build" in workspace.run(program, "tree", env=environment).stderr
    assert "another build" in workspace.tranalyze("record", program, env=environment,
                                                  status=2).stderr
    renamed = program.rename(workspace / "renamed")
    assert "another program or build" in workspace.run(renamed, "tree", env=environment).stderr


def test_filter_reaches_libraries_and_programs_behind_a_script(workspace):
    workspace.write("inner.c", "void deep(void) {} void shallow(void) { deep(); }")
    workspace.write("user.c", "void shallow(void); int main(void) { shallow(); }")
    workspace.compile("inner.c", mode="preload", flags=["-fPIC", "-shared"], output="libinner.so")
    workspace.compile("user.c", mode="preload", link=["-L.", "-linner", "-Wl,-rpath,$ORIGIN"])
    workspace.write("script", "#!/bin/sh\n./program\n").chmod(0o755)
    assert record(workspace, "", "--skip", "shallow").paths() == {"main": 1, "main;deep": 1}
    options = ["record", "--under", "module:libinner.so"]
    assert "--binary" in workspace.tranalyze(*options, "./script", status=2).stderr
    workspace.tranalyze(*options, "--binary", "program", "./script")
    assert sound(workspace).paths() == {"shallow": 1, "shallow;deep": 1}
    (workspace / "hidden").mkdir()
    (workspace / "libinner.so").rename(workspace / "hidden/libinner.so")
    making = ["filter", "--skip", "deep", "-o", "filter", "program"]
    assert "libinner.so is not found" in workspace.tranalyze(*making, status=1).stderr
    assert workspace.tranalyze(*making, "hidden/libinner.so").stderr == ""


# Only the slow calls

def test_short_calls_are_taken_back(workspace, each_build):
    database = record(workspace, "outliers", "--min-time", "100ms")
    assert database.rows("SELECT name FROM kept_calls WHERE duration_ns < ?", 99 * MS) == []
    assert database.paths()["main;outliers;nap"] == 3
    assert 360 * MS <= total_ns(database, "nap") < total_ns(database, "outliers")
    assert (workspace / "trace.bin").stat().st_size < 200_000
    assert "counts are partial" in workspace.tranalyze("tree").stdout


# The ring and the limits

@pytest.mark.parametrize("death", [signal.SIGKILL, signal.SIGSEGV])
def test_ring_holds_the_newest_calls_after_a_death(workspace, program, death):
    workspace.run(program, "flight", status=-death,
                  env={"LIBTRACE_RING": "1M", "SIGNAL": str(int(death))})
    assert 900_000 < (workspace / "trace.bin").stat().st_size <= 1 << 20
    database = sound(workspace)
    paths = database.paths()
    stack = "main;flight;descend;descend;descend;churn_and_die;churn"
    assert paths[f"{stack};last"] == 1 and paths["quiet;before"] == 20
    assert 20_000 < paths[f"{stack};outer"] < 100_000
    assert "ring let go" in workspace.tranalyze("trace.bin").stdout
    workspace.tranalyze("check")
    workspace.tranalyze("pack", "-o", "packed.bin")
    assert sound(workspace, "packed.bin").paths() == paths


@pytest.mark.parametrize("where", ["newest", "middle", "cut off"])
def test_damage_in_a_ring_is_not_taken_for_what_it_let_go(workspace, program, where):
    record(workspace, "churn", "--ring", "4M")
    data = bytearray((workspace / "trace.bin").read_bytes())
    place = int.from_bytes(data[272:278], "little")
    if where == "cut off":
        del data[len(data) * 3 // 4:]
    else:
        far_from_place = 1_500_000 if place > 2_000_000 else 3_000_000
        data[place - 16 if where == "newest" else far_from_place] ^= 1
    workspace.write("trace.bin", data)
    assert workspace.analyze().anomalies()["damaged"] == 1
    assert "had not let go" in workspace.tranalyze("check", status=1).stdout
    workspace.tranalyze("pack", "-o", "packed.bin")
    assert workspace.analyze(trace="packed.bin").anomalies()["damaged"] == 1


def test_death_while_taking_room_from_the_ring_is_no_damage(workspace, program):
    record(workspace, "churn", "--ring", "4M")
    data = bytearray((workspace / "trace.bin").read_bytes())
    data[64:72] = (400_000).to_bytes(8, "little")  # the end offset, past a few chunks
    data[100] = 1  # open writes
    workspace.write("trace.bin", data)
    assert sound(workspace).calls()["leaf"] > 0


@pytest.mark.parametrize("options", [[], ["--ring", "2M"]], ids=str)
def test_snapshot_from_inside(workspace, program, options):
    assert record(workspace, "flight", *options).calls()["after"] == 1
    calls = sound(workspace, "inside.bin").calls()
    assert (calls["last"], calls["before"]) == (1, 20) and "after" not in calls
    assert "SIGKILL" not in workspace.tranalyze("inside.bin").stdout


@pytest.mark.parametrize("setting", [{"LIBTRACE_RING": "4M"},
                                     {"LIBTRACE_RING": "4M", "LIBTRACE_MIN_TIME": "1ms"}], ids=str)
def test_busy_ring_reads_consistently(workspace, program, setting):
    with workspace.started(program, "endless", env=setting) as busy:
        busy.stdout.readline()
        for _ in range(4):
            workspace.tranalyze("control", "snapshot")
            for trace in "trace.bin", "trace.snapshot.bin":
                paths = {path for path, in sound(workspace, trace).rows(
                    "SELECT path FROM call_paths")}
                assert "main;endless" in paths <= {
                    "main", "main;endless", "main;endless;outer", "main;endless;outer;leaf",
                    "main;endless;outer;middle", "main;endless;outer;middle;leaf"}


def test_damage_to_a_snapshot_of_a_ring_is_reported(workspace):
    workspace.write("app.c", """
        #include <tranalyze/trace.h>
        void step(void) {}
        int main(void) {
            for (int i = 0; i < 2000000; i++)
                step();
            return trace_snapshot("trace.snapshot.bin");
        }""")
    workspace.run(workspace.compile("app.c", flags=["-O0"]), env={"LIBTRACE_RING": "1M"})
    workspace.tranalyze("check", "trace.snapshot.bin")
    data = bytearray((workspace / "trace.snapshot.bin").read_bytes())
    data[int.from_bytes(data[272:278], "little") - 100] ^= 1  # in the newest block
    workspace.write("trace.snapshot.bin", bytes(data))
    assert "cannot be read" in workspace.tranalyze("check", "trace.snapshot.bin", status=1).stdout


def test_ring_says_when_threads_do_not_fit(workspace, program):
    database = record(workspace, "crowd", "--ring", "1M")
    assert (workspace / "trace.bin").stat().st_size <= 1 << 20
    assert 100 < database.calls()["before"] < 300 and database.calls()["last"] == 1
    assert "no room for every thread" in workspace.tranalyze("top").stdout


def test_ring_says_when_new_threads_take_the_place_of_calls(workspace):
    workspace.write("app.c", """
        #include <pthread.h>
        pthread_barrier_t all;
        void early(void) {}
        void *idle(void *unused) { pthread_barrier_wait(&all); return unused; }
        int main(void) {
            pthread_t threads[20];
            pthread_barrier_init(&all, 0, 20);
            for (int i = 0; i < 40000; i++) early();
            for (int i = 0; i < 20; i++) pthread_create(&threads[i], 0, idle, 0);
            for (int i = 0; i < 20; i++) pthread_join(threads[i], 0);
        }""")
    workspace.run(workspace.compile("app.c"), env={"LIBTRACE_RING": "1M"})
    assert "took room from the ring" in workspace.tranalyze("top").stdout


def test_ring_that_is_not_full_keeps_every_call_of_busy_threads(workspace):
    workspace.write("app.c", """
        #include <pthread.h>
        pthread_barrier_t all;
        void leaf(void) {}
        void *work(void *unused) {
            for (int i = 0; i < 100000; i++) leaf();
            pthread_barrier_wait(&all);
            return unused;
        }
        int main(void) {
            pthread_t threads[24];
            pthread_barrier_init(&all, 0, 24);
            for (int i = 0; i < 24; i++) pthread_create(&threads[i], 0, work, 0);
            for (int i = 0; i < 24; i++) pthread_join(threads[i], 0);
        }""")
    workspace.run(workspace.compile("app.c"), env={"LIBTRACE_RING": "64M"})
    assert workspace.analyze().calls()["leaf"] == 24 * 100_000


def test_calls_that_a_lap_passed_by_are_let_go(workspace, program):
    record(workspace, "churn", "--ring", "4M")
    data = bytearray((workspace / "trace.bin").read_bytes())
    calls = []
    data[280:288] = b"\xff" * 7 + b"\x7f"  # the last lap began after every chunk
    data[100] = 1  # open writes
    for end_offset in 262_000, 262_200:  # the second raises the floor over a few chunks
        data[64:72] = end_offset.to_bytes(8, "little")
        workspace.write("trace.bin", data)
        calls.append(sound(workspace).calls()["leaf"])
    assert calls[0] - calls[1] > 20_000


def test_ring_reuses_the_buffers_of_dead_processes(workspace, program):
    assert record(workspace, "forks", "--ring", "1M").calls()["during"] > 500
    assert "no room" not in workspace.tranalyze("top").stdout


def test_max_size_counts_what_is_lost(workspace, program):
    [line] = workspace.tranalyze("record", "--max-size", "1m", program, "churn").stderr.splitlines()
    assert "size limit" in line
    assert 900_000 < (workspace / "trace.bin").stat().st_size <= 1 << 20
    database = workspace.analyze()
    assert sum(database.calls().values()) + database.anomalies()["lost"] == 5 * 1_200_000 + 3
    assert database.value("SELECT exit_code FROM processes") == 0


def test_limit_is_announced_once_for_all_processes(workspace, program):
    workspace.write("script", "#!/bin/sh\n./program churn\n./program churn\n").chmod(0o755)
    done = workspace.tranalyze("record", "--max-size", "64K", "./script")
    assert done.stderr.count("size limit") == 1


@pytest.mark.parametrize("options, hide", [
    (["--max-size", "64K"], "for (int i = 0; i < 100000; i++) leaf()"), ([], "trace_stop()")])
def test_calls_that_return_unrecorded_are_not_unwound(workspace, options, hide):
    workspace.write("app.c", f"""
        #include <pthread.h>
        #include <tranalyze/trace.h>
        void leaf(void) {{}}
        void *worker(void *unused) {{ {hide}; return unused; }}
        int main(void) {{
            pthread_t thread;
            return pthread_create(&thread, 0, worker, 0) || pthread_join(thread, 0);
        }}""")
    workspace.tranalyze("record", *options, workspace.compile("app.c"))
    database = workspace.analyze()
    assert database.rows("SELECT ended FROM kept_calls WHERE name = 'worker'") == [("unfinished",)]
    assert "unwound" not in database.anomalies()


# The sampled clock

def test_sampled_clock_keeps_counts(workspace, each_build):
    database = record(workspace, "churn", "--clock", "sampled")
    assert database.paths()["main;churn;outer;middle;leaf"] == 2_400_000
    assert database.value("SELECT p50_ns FROM function_stats WHERE name = 'leaf'") is None
    assert total_ns(database, "main") > 0 or "late_ticks" in database.anomalies()
    assert float(database.value("SELECT value FROM meta WHERE key = 'hook_inside_ns'")) > 0
    assert "statistical" in workspace.tranalyze("top").stdout


@pytest.mark.parametrize("scene", ["outlive", "serve"])
def test_precise_clock_returns_when_record_is_gone(workspace, program, scene):
    with workspace.started("tranalyze", "record", "--clock", "sampled", program, scene) as recorder:
        recorder.stdout.readline()
        if scene == "serve":
            recorder.kill()
        recorder.wait(timeout=30)
        ask(recorder, "nap")
        assert total_ns(sound(workspace), "nap") >= 20 * MS


def test_late_ticks_are_an_anomaly(workspace, program):
    with workspace.started("tranalyze", "record", "--clock", "sampled", program,
                           "serve") as recorder:
        recorder.stdout.readline()
        recorder.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, recorder.pid, os.WSTOPPED)
        ask(recorder, "nap")
        recorder.send_signal(signal.SIGCONT)
        recorder.communicate(timeout=30)
    assert sound(workspace).anomalies()["late_ticks"] >= 1


def test_merged_percentiles_are_hidden_too(workspace, program):
    for name in "one.bin", "two.bin":
        workspace.tranalyze("record", "--clock", "sampled", "-o", name, program, "churn")
    database = workspace.analyze("two.bin", trace="one.bin")
    assert database.rows("SELECT calls, p50_ns FROM function_stats WHERE name = 'middle'") == [
        (2_400_000, None)]
