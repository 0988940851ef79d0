"""What becomes of trace.bin: between runs, while it is written, and when it cannot grow."""
import os
import resource
import stat

import pytest

from harness.workspace import SUBJECTS


@pytest.fixture
def steps(workspace):
    return workspace.compile(SUBJECTS / "steps.c")


def steps_in(workspace, trace="trace.bin"):
    return workspace.analyze(trace=trace).calls()["step"]


def test_only_its_owner_may_read_it(workspace, steps):
    workspace.run(steps, "1", umask=0)
    assert stat.S_IMODE((workspace / "trace.bin").stat().st_mode) == 0o600


def test_new_run_keeps_the_previous_one(workspace, steps):
    for count in "123":
        workspace.run(steps, count)
    assert steps_in(workspace) == 3
    workspace.tranalyze("trace.bin.old")
    assert workspace.database("trace.old.db").calls()["step"] == 2


def test_run_that_is_still_writing_is_not_disturbed(workspace, steps):
    with workspace.started(steps, "200000", "wait") as first:
        first.stdout.readline()
        complaint = workspace.run(steps, "5").stderr
        assert steps_in(workspace) == 200000
        first.communicate(timeout=30)
    [newcomer] = workspace.folder.glob("trace.[0-9]*.bin")
    assert newcomer.name in complaint
    assert steps_in(workspace, newcomer.name) == 5
    assert steps_in(workspace) == 400000


def test_file_that_is_not_a_trace_is_left_alone(workspace, steps):
    precious = workspace.write("trace.bin", "three years of measurements\n")
    assert "trace.bin" in workspace.run(steps, "1").stderr
    assert precious.read_text() == "three years of measurements\n"


def test_names_outlive_the_program(workspace, steps):
    workspace.run(steps, "4")
    workspace.compile(SUBJECTS / "crash.c")
    database = workspace.analyze()
    assert database.paths() == {"main": 1, "main;step": 4}
    assert database.rows("SELECT file FROM functions WHERE file LIKE '%crash.c'") == []
    steps.unlink()
    assert workspace.analyze().paths() == {"main": 1, "main;step": 4}


def test_output_can_be_named_or_disabled(workspace, steps):
    workspace.run(steps, "1", env={"LIBTRACE_DISABLE": "1"})
    assert list(workspace.folder.glob("*.bin")) == []
    printed = workspace.run(steps, "1", "wait", env={"LIBTRACE_OUTPUT": "run é.%p.bin"}).stdout
    assert steps_in(workspace, f"run é.{printed.strip().removeprefix('pid=')}.bin") == 2


@pytest.mark.parametrize("name, value", [
    ("CLOCK", " Monotonic\r"), ("PAUSED", "0 "), ("COUNTERS", "page-faults\ttask-clock\n")])
def test_case_and_blanks_in_a_setting(workspace, steps, name, value):
    assert workspace.run(steps, "3", env={f"LIBTRACE_{name}": value}).stderr == ""
    assert workspace.analyze().calls()["step"] == 3


def test_folder_as_filter(workspace, steps):
    assert "not a sound filter" in workspace.run(steps, "3", env={"LIBTRACE_FILTER": "."}).stderr


def test_shell_script_under_record_is_one_trace(workspace):
    for mode in ("preload", "linked", "static"):
        workspace.compile(SUBJECTS / "steps.c", mode=mode, output=mode)
    script = "./preload 1; ./linked 20 | ./static 300; (cd / && \"$OLDPWD/preload\" 4000) & wait"
    workspace.trace("sh", "-c", f"{script}; exit 9", mode="preload", status=9)
    assert workspace.analyze().paths() == {"main": 4, "main;step": 4321}


def test_runtime_adds_one_variable(workspace):
    workspace.write("show.c", '#include <stdlib.h>\nint main(void) { return system("env -0"); }')

    def names(mode):
        printed = workspace.run(workspace.compile("show.c", mode=mode)).stdout
        return {entry.partition("=")[0] for entry in printed.split("\0")}

    assert names("linked") ^ names("plain") == {"LIBTRACE_RUN"}


def assert_every_call_is_kept_or_counted(workspace, calls):
    database = workspace.analyze()
    assert 0 < database.calls()["step"] < calls
    assert database.calls()["step"] + database.anomalies()["lost"] == calls


def test_file_size_limit(workspace, steps):
    complaint = workspace.run(steps, "2000000", limits={resource.RLIMIT_FSIZE: 1 << 20}).stderr
    assert len(complaint.splitlines()) == 1
    assert_every_call_is_kept_or_counted(workspace, 2000000)


@pytest.mark.parametrize("limit_bytes", [0, 1000, 5000])
def test_file_size_limit_too_small_for_any_call(workspace, steps, limit_bytes):
    assert workspace.run(steps, "100000", limits={resource.RLIMIT_FSIZE: limit_bytes}).stderr


def on_small_disk(workspace, script):
    """Runs a script in the folder "small", which has 2 MB, and then copies trace.bin out."""
    (workspace / "small").mkdir()
    in_own_mounts = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    mount = "mount -t tmpfs -o size=2m none small"
    if workspace.run(*in_own_mounts, mount, status=None).returncode != 0:
        pytest.skip("this system does not allow a private mount")
    return workspace.run(*in_own_mounts, f"{mount}; cd small; {script}; cp trace.bin ..")


@pytest.mark.parametrize("setting", ["", "LIBTRACE_RING=8M"])
def test_recording_stops_short_of_a_full_disk(workspace, steps, setting):
    done = on_small_disk(workspace, f"{setting} ../program 2000000; stat -fc '%a %b' .")
    [line] = done.stderr.splitlines()
    assert "nearly full" in line
    free_blocks, blocks = map(int, done.stdout.split()[-2:])
    assert 0.04 < free_blocks / blocks < 0.25
    assert_every_call_is_kept_or_counted(workspace, 2000000)


def test_full_disk_leaves_the_previous_trace_in_place(workspace, steps):
    done = on_small_disk(workspace, "../program 7; cat /dev/zero >filler || ../program 9")
    assert "running unrecorded" in done.stderr
    assert workspace.analyze().calls()["step"] == 7


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_program_that_locks_itself_away_from_the_file(workspace):
    assert "lost" in workspace.run(workspace.compile(SUBJECTS / "privilege_separation.c")).stderr
    assert_every_call_is_kept_or_counted(workspace, 300000)
