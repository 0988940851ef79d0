"""--libcalls and --off-cpu, and what slow, top and threads make of them."""
import json
import signal

import pytest

from harness.workspace import SUBJECTS

MS = 1_000_000
COMPACTION_NS = 60 * MS  # on the CPU, each of three times


def record_only(workspace, *arguments, **options):
    result = workspace.tranalyze("record", *arguments, **options)
    if "off the CPU is not measured: the system forbids it" in result.stderr:
        pytest.skip("perf events are forbidden here")
    assert result.stderr == ""
    return result


def record(workspace, *arguments, **options):
    record_only(workspace, *arguments, **options)
    return workspace.analyze()


def report(workspace, *arguments):
    return json.loads(workspace.tranalyze(*arguments, "--json").stdout)


def test_slow_names_the_wait_the_request_and_the_holder(any_user):
    program = any_user.compile(SUBJECTS / "server.c", mode="preload")
    database = record(any_user, "--libcalls", "--off-cpu", program)
    assert database.calls()["handle_request"] == 3000
    # On a busy machine, a few other requests may be slower yet.
    slowest = ["slow", "handle_request", "-n", "20"]
    text = any_user.tranalyze(*slowest).stdout
    for request in 500, 1500, 2500:
        assert f"with request = {request}\n" in text
    assert text.count("in pthread_mutex_lock for thread") == 3
    assert text.count("held the lock, and was in run_compactor > compact > merge_segments") == 3
    compactor = database.value("SELECT id FROM threads WHERE name = 'compactor'")
    held = [row for row in report(any_user, *slowest) if row["holder_thread_id"]]
    assert len(held) == 3
    for row in held:
        assert row["holder_thread_id"] == row["other_thread_id"] == compactor
        assert 0.5 * COMPACTION_NS < row["blocked_ns"] <= row["duration_ns"]

    assert report(any_user, "top")[0]["name"] == "read"
    cpu_ns = {row["name"]: row["cpu_ns"] for row in report(any_user, "top", "--sort", "cpu")}
    assert list(cpu_ns.values()) == sorted(cpu_ns.values(), reverse=True)
    assert cpu_ns["merge_segments"] > 0.9 * 3 * COMPACTION_NS
    idle = [row for row in report(any_user, "threads") if row["calls"] == 3]
    assert len(idle) == 2
    assert all(row["blocked_ns"] > 0.7 * 3 * COMPACTION_NS for row in idle)
    assert not {"lost", "damaged", "unmeasured"} & set(database.anomalies())


def test_exit_reads_every_threads_cpu_time(workspace):
    database = record(workspace, workspace.compile(SUBJECTS / "server.c", mode="preload"))
    assert database.value(
        "SELECT cpu_ns FROM threads WHERE name = 'compactor'") >= 3 * COMPACTION_NS
    assert database.value("SELECT count(*) FROM threads WHERE cpu_ns IS NULL") == 0
    assert database.value("SELECT count(off_cpu_ns) FROM function_stats") == 0
    assert "record --off-cpu" in workspace.tranalyze("top", "--sort", "cpu", status=1).stderr
    assert "--libcalls --off-cpu" in workspace.tranalyze("slow", "handle_request").stdout


@pytest.mark.parametrize("mode, clock", [("linked", "auto"), ("static", "auto"), ("pg", "auto"),
                                         ("linked", "monotonic")])
def test_states_cover_each_thread_and_go_to_the_top_frame(workspace, mode, clock):
    program = workspace.compile(SUBJECTS / "naps.c", mode=mode)
    database = record(workspace, "--off-cpu", program, env={"LIBTRACE_CLOCK": clock})
    assert database.calls()["step"] == 600001
    assert database.value("SELECT count FROM probe_totals") == 600000
    assert database.value("SELECT count(*) FROM marks WHERE label = 'signal'") == \
        database.calls()["on_timer"]
    off_ns, self_ns = database.rows(
        "SELECT off_cpu_ns, self_ns FROM function_stats WHERE name = 'nap'")[0]
    assert 100 * MS < off_ns <= self_ns
    assert database.rows("SELECT name FROM function_stats WHERE off_cpu_ns > self_ns") == []
    assert database.rows("""
        SELECT count(*) FROM (
          SELECT start_ns - lag(start_ns + duration_ns) OVER (
            PARTITION BY thread_id ORDER BY start_ns) AS hole FROM thread_states) WHERE hole
        """) == [(0,)]
    assert database.value("SELECT count(*) FROM thread_state_totals") == 2

    before = database.rows("SELECT name, off_cpu_ns FROM function_stats ORDER BY 1")
    workspace.write("text.txt", workspace.tranalyze("dump").stdout)
    assert workspace.analyze(trace="text.txt").rows(
        "SELECT name, off_cpu_ns FROM function_stats ORDER BY 1") == before


def test_a_kill_leaves_the_last_stretch_unknown(workspace):
    program = workspace.compile(SUBJECTS / "naps.c", mode="preload")
    database = record(workspace, "--off-cpu", program, "kill", status=-signal.SIGKILL)
    assert database.anomalies()["unmeasured"] >= 1
    assert "was not measured" in workspace.tranalyze("top", "--sort=cpu").stdout
    assert database.value(
        "SELECT self_ns - off_cpu_ns < 0.5 * self_ns FROM function_stats WHERE name = 'idle'")


def test_lost_switches_leave_the_time_on_the_cpu_right(workspace):
    program = workspace.compile(SUBJECTS / "naps.c", mode="preload")
    cpu_ns = 1000 * int(record_only(workspace, "--off-cpu", program, "storm").stdout)
    database = workspace.analyze()
    assert database.anomalies()["unmeasured"] == 1
    assert database.value("SELECT self_ns - off_cpu_ns FROM function_stats WHERE name = 'storm'") \
        == pytest.approx(cpu_ns, rel=0.1)


PAUSING = """
#include <pthread.h>
#include <semaphore.h>
#include <tranalyze/trace.h>
#include <unistd.h>
static sem_t begun, woken;
static void *sleeper(void *unused) { sem_post(&begun); sem_wait(&woken); return unused; }
int main(void)
{
    pthread_t thread;
    sem_init(&begun, 0, 0);
    sem_init(&woken, 0, 0);
    pthread_create(&thread, NULL, sleeper, NULL);
    sem_wait(&begun);
    usleep(150000);
    trace_stop();
    usleep(300000);
    trace_start();
    usleep(150000);
    sem_post(&woken);
    return pthread_join(thread, NULL);
}
"""


def test_a_pause_is_neither_on_the_cpu_nor_off_it(workspace):
    program = workspace.compile(workspace.write("app.c", PAUSING))
    rows = record(workspace, "--off-cpu", program).rows(
        "SELECT self_ns, off_cpu_ns FROM function_stats")
    assert len(rows) == 2
    assert all(off_ns > 0.8 * self_ns > 0 for self_ns, off_ns in rows)


def test_says_when_perf_events_are_forbidden(workspace):
    launcher = workspace.compile(SUBJECTS / "without_perf.c", mode="plain", output="launcher")
    program = workspace.compile(SUBJECTS / "server.c", mode="preload")
    result = workspace.run(launcher, "tranalyze", "record", "--off-cpu", program)
    assert result.stderr.count("off the CPU is not measured: the system forbids it") == 1
    database = workspace.analyze()
    assert database.calls()["handle_request"] == 3000
    assert database.anomalies()["unmeasured"] == 5
    assert database.value("SELECT count(off_cpu_ns) FROM function_stats") == 0


@pytest.mark.parametrize("compiler, mode, flags, pread", [
    ("gcc", "preload", ["-U_FORTIFY_SOURCE"], "pread"),
    ("clang", "linked", ["-U_FORTIFY_SOURCE", "-D_FILE_OFFSET_BITS=64", "-fexceptions"], "pread64"),
    ("gcc", "linked", ["-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=2", "-no-pie"], "__pread_chk"),
])
def test_library_calls_behave_as_they_do_untraced(workspace, compiler, mode, flags, pread):
    program = workspace.compile(SUBJECTS / "library_calls.c", compiler, mode, ["-O2", *flags])
    database = record(workspace, "--libcalls", program)
    calls, paths = database.calls(), database.paths()
    assert pread in calls and "malloc" not in calls
    for path in ("main;use_files;close", "main;cancel_a_reader;pthread_join",
                 "main;cancel_a_reader;usleep", "main;time_out;pthread_cond_timedwait",
                 "wait_for_ever;clean_up"):
        assert paths[path] == 1


def test_groups(workspace):
    program = workspace.compile(SUBJECTS / "library_calls.c", mode="preload")
    paths = record(workspace, "--libcalls=Alloc, sleep", "--", program).paths()
    assert paths["main;allocate;malloc"] == paths["main;allocate;free"] == 1
    assert "main;cancel_a_reader;usleep" in paths and "main;use_files;close" not in paths
    assert "'net' is none of locks, io" in workspace.tranalyze(
        "record", "--libcalls=io,net", program, status=2).stderr
    assert workspace.tranalyze("record", "--libcalls", "echo", "--libcalls").stdout == \
        "--libcalls\n"


TEXT = """0 1 state running
0 1 enter main
100 1 enter wait
110 1 state blocked
500 1 state preempted
600 1 state running
610 1 leave wait
700 1 gap
720 1 state preempted
720 1 gap
800 1 resume
810 1 state running
1000 1 leave main
"""


@pytest.mark.parametrize("options, expected", [
    ([], {"main": 10, "wait": 490}),
    (["--max-depth=1", "--max-calls=1"], {"main": 10, "wait": 490}),
    (["--skip=wait"], {"main": 500}),
    (["--under=wait"], {"wait": 490}),
    (["--from=200ns", "--to=550ns"], {"main": 0, "wait": 350}),
])
def test_time_off_the_cpu_is_exact_and_narrowed(workspace, options, expected):
    workspace.write("text.txt", TEXT)
    database = workspace.analyze(*options, trace="text.txt")
    assert dict(database.rows("SELECT name, off_cpu_ns FROM function_stats")) == expected


@pytest.mark.parametrize("middle, waited", [("gap", False), ("mark no gap", True)])
def test_the_tracers_pauses_are_not_called_waiting(workspace, middle, waited):
    workspace.write("text.txt", f"thread 1 cpu_ns={30 * MS}\n0 1 enter main\n"
                    f"{20 * MS} 1 {middle}\n{90 * MS} 1 resume\n{100 * MS} 1 leave main\n")
    assert ("under half its life" in workspace.tranalyze("top", "text.txt").stdout) == waited


SHORT_WAIT = """thread 1 tid=1
thread 2 tid=2
0 1 enter handle
0 2 enter compactor
10 2 enter merge
100 1 enter pthread_mutex_lock
101 1 value 2 held by tid
4000 2 leave merge
4001 2 enter nap
4002 1 leave pthread_mutex_lock
4003 1 enter render
10000 1 leave render
10001 1 leave handle
10002 2 leave nap
10003 2 leave compactor
"""


def test_the_holder_is_placed_during_the_wait(workspace):
    workspace.write("text.txt", SHORT_WAIT)
    assert "held the lock, and was in compactor > merge\n" in workspace.tranalyze(
        "slow", "handle", "text.txt").stdout


def test_a_hidden_lock_does_not_make_its_caller_a_wait(workspace):
    workspace.write("text.txt", "".join(
        line for line in SHORT_WAIT.splitlines(True) if "pthread" not in line))
    text = workspace.tranalyze("slow", "handle", "text.txt").stdout
    assert "render" in text and "waited" not in text
