"""Whatever befalls the runtime or its file, the program is unharmed and any loss is told."""
import errno
import filecmp
import random
import shutil
import signal
from pathlib import Path

import pytest

from harness.workspace import SUBJECTS, Workspace

HERE = Path(__file__).parent
CANNOT_INTERCEPT = 125
FOREVER = 1 << 30
SCENES = {
    "plain": {"SNAPSHOT": "1"},
    "ring": {"LIBTRACE_RING": "4M", "LIBTRACE_FILTER": "../tour.filter"},
    "waits": {"LIBTRACE_OFF_CPU": "1", "LIBTRACE_COUNTERS": "page-faults,cpu-migrations"},
    "unshared": {"UNSHARED": "1"},
}
# What each call can fail with, besides EINTR. Any other gets ENOMEM.
FAULTS = {
    "pwritev": [errno.ENOSPC, errno.EIO, "short"],
    "pread64": [errno.EIO, "short"],
    "openat": [errno.EMFILE, errno.ENOSPC],
    "mmap": [errno.ENOMEM, errno.ENODEV],
    **dict.fromkeys(["fcntl", "memfd_create", "perf_event_open"], [errno.EMFILE]),
    **dict.fromkeys(["close", "fchmod", "flock", "fstat", "fstatfs", "newfstatat", "read",
                     "renameat", "unlinkat"], [errno.EIO]),
}
HARMLESS = (errno.EINTR, "short")


@pytest.fixture(scope="module")
def built(tmp_path_factory, prefix):
    """The folder of the programs, which are built once."""
    place = Workspace(tmp_path_factory.mktemp("faults"), prefix)
    place.compile(HERE / "failing_calls.c", mode="plain", output="failing_calls")
    place.compile(HERE / "tour.c", output="tour")
    place.compile(HERE / "bystander.c", output="bystander")
    place.compile(SUBJECTS / "steps.c", output="steps")
    place.compile(SUBJECTS / "library.c", mode="preload", flags=["-O2", "-fPIC"], link=["-shared"],
                  output="library.so")
    place.tranalyze("filter", "--skip", "use_library", "-o", "tour.filter", "tour")
    return place


class Trials:
    """Runs programs under failing_calls, each time in an empty folder."""

    def __init__(self, built, name):
        self.built = built
        self.place = Workspace(built / name, built.prefix)
        self.log = []

    def run(self, *command, fault=0, first=0, last=0, status=None, env=None):
        shutil.rmtree(self.place.folder, ignore_errors=True)
        self.place.folder.mkdir()
        done = self.place.run("../failing_calls", "log", fault, first, last, *command,
                              status=None, env=env, timeout=20)
        if done.returncode == CANNOT_INTERCEPT:
            pytest.skip("this system does not let seccomp hand over system calls")
        assert status in (None, done.returncode), (fault, first, last, done.stderr)
        self.log = (self.place / "log").read_text().splitlines()
        return done

    def tour(self, **options):
        return self.run("../tour", "../library.so", status=7, **options)

    def findings(self, trace="trace.bin"):
        """What a whole trace has in common with any other, and its anomalies."""
        self.place.tranalyze(trace, "-o", "found.db")
        database = self.place.database("found.db")
        processes = database.rows("SELECT command, exit_code FROM processes ORDER BY id")
        anomalies = database.rows("SELECT kind, detail FROM anomalies WHERE kind != 'unfinished'")
        return (database.calls(), processes), set(anomalies)


@pytest.fixture
def trials(built, tmp_path):
    return Trials(built, tmp_path.name)


def every_fault(log):
    """Each call with each of its faults once, and with one of them from there on."""
    for number, name in enumerate(log, 1):
        faults = FAULTS.get(name, [errno.ENOMEM])
        yield from ((fault, number, number) for fault in faults)
        yield faults[0], number, FOREVER


class Scene:
    """The tour under some settings, and what it gives when nothing fails."""

    def __init__(self, trials, name):
        self.trials = trials
        self.env = SCENES[name]
        self.usual = trials.tour(env=self.env)
        self.faults = list(every_fault(trials.log))
        self.whole, self.anomalies = trials.findings()
        assert self.whole[0]["step"] == 5 * 1500 and self.whole[0]["on_exit_of_process"] == 1
        self.snapshot = trials.findings("snapshot.bin")[0] if "SNAPSHOT" in self.env else None

    def check(self, fault, first, last):
        trials = self.trials
        done = trials.tour(fault=fault, first=first, last=last, env=self.env)
        assert done.stdout == self.usual.stdout
        told = set(done.stderr.splitlines()) - set(self.usual.stderr.splitlines())
        if fault in HARMLESS:
            assert not told and trials.findings() == (self.whole, self.anomalies)
        if any("running unrecorded" in line or "recording to" in line for line in told):
            return
        # If the exec'd program was not told of the run, it has moved the first trace aside.
        moved = (trials.place / "trace.bin.old").exists()
        found, anomalies = trials.findings("trace.bin.old" if moved else "trace.bin")
        assert found == self.whole or told, "a loss was not told"
        assert found[0].get("step", 0) <= self.whole[0]["step"]
        # A file that takes no more writes may not be able to tell.
        if last == first and found != self.whole and "UNSHARED" not in self.env:
            assert anomalies - self.anomalies, f"no anomaly for {told}"
        if self.snapshot and not told:
            assert trials.findings("snapshot.bin")[0] == self.snapshot

    def check_all(self, faults):
        problems = []
        for fault, first, last in [(fault, 1, FOREVER) for fault in HARMLESS] + faults:
            try:
                self.check(fault, first, last)
            except AssertionError as problem:
                call = self.trials.log[first - 1:first]
                problems.append(f"{fault} from {first} {call} to {last}: {str(problem)[:300]}")
        assert not problems, "\n".join(problems)


@pytest.mark.parametrize("name", SCENES)
def test_some_failing_calls(trials, name):
    scene = Scene(trials, name)
    scene.check_all(random.Random(1).sample(scene.faults, 8))


@pytest.mark.long
@pytest.mark.parametrize("name", SCENES)
def test_every_failing_call(trials, name):
    scene = Scene(trials, name)
    print(f"{name}: {len(scene.faults)} faults")
    scene.check_all(scene.faults)


def test_previous_trace_outlasts_any_failure_to_start(workspace, built):
    def run(fault, number):
        for path in workspace.folder.glob("trace*"):
            path.unlink()
        workspace.write("trace.bin", previous)
        workspace.run(built / "failing_calls", "log", fault, number, number, built / "steps", 1)
        assert previous in [path.read_bytes() for path in workspace.folder.glob("trace*")]
        return (workspace / "log").read_text().split()

    Trials(built, "previous").run("../steps", 5, status=0)
    previous = (built / "previous/trace.bin").read_bytes()
    log = run(0, 0)
    assert "renameat" in log
    for number in range(1, log.index("madvise") + 1):
        run(errno.EIO, number)


def test_calls_lost_to_a_full_disk_are_all_counted(trials):
    trials.run("../steps", 200000, status=0)
    first = len(trials.log) * 2 // 3
    done = trials.run("../steps", 200000, fault=errno.ENOSPC, first=first, last=FOREVER, status=0)
    database = trials.place.analyze()
    assert "No space left" in done.stderr
    assert database.calls()["step"] + database.anomalies()["lost"] == 200000


def test_ring_does_not_wait_for_a_dead_writer(trials):
    env = {"LIBTRACE_RING": "1M"}
    # The later processes start in turn and live at once, so their buffers raise the ring's floor.
    script = ("../steps 5000; mkfifo input output; exec 3<>input 4<>output; "
              + "../steps 5000 wait <input >output 3>&- & read line <&4; " * 20
              + "exec 3>&-; wait")
    trials.run("tranalyze", "record", "sh", "-c", script, status=0, env=env)
    # Only a write in the ring comes right after a lock.
    chunk = [number for number, name in enumerate(trials.log, 1)
             if name == "pwritev" and trials.log[number - 2] == "fcntl"][0]
    trials.run("tranalyze", "record", "sh", "-c", script, fault="kill", first=chunk, last=chunk,
               status=0, env=env)
    assert any("a write to the ring failed" in detail for _, detail in trials.findings()[1])
    assert trials.log.count("nanosleep") < 1000


# ---- A file system that cannot share a mapping. ----

@pytest.mark.parametrize("options", [None, [], ["--clock", "sampled"], ["--ring", "8M"]])
def test_unshared_run_is_whole(trials, options):
    trials.tour()
    whole, _ = trials.findings()
    launcher = [] if options is None else ["tranalyze", "record", *options, "--"]
    done = trials.run(*launcher, "../tour", "../library.so", status=7, env={"UNSHARED": "1"})
    [line] = done.stderr.splitlines()
    found, anomalies = trials.findings()
    assert "SIGKILL" in line and any("SIGKILL" in detail for _, detail in anomalies)
    assert found == whole
    assert not {"damaged", "lost"} & {kind for kind, _ in anomalies}


def test_unshared_processes_write_at_once(trials):
    script = "for i in 1 2 3 4 5 6; do ../steps 100000 & done; wait"
    trials.run("tranalyze", "record", "sh", "-c", script, status=0, env={"UNSHARED": "1"})
    (calls, _), anomalies = trials.findings()
    assert calls == {"main": 6, "step": 600000}
    assert not {"damaged", "lost"} & {kind for kind, _ in anomalies}


# ---- The file is taken away. ----

def run_while(workspace, command, mishap, status=7, env=None):
    with workspace.started(*command, env=env) as child:
        assert child.stdout.readline() == "ready=1\n"
        workspace.run("sh", "-ec", mishap)
        stdout, stderr = child.communicate(timeout=30)
    assert (child.returncode, stdout) == (status, "done=1\n" if status == 7 else ""), stderr
    return stderr


@pytest.mark.parametrize("habit", ["none", "handles", "ignores", "blocks", "is busy",
                                   "is in a handler", "is terminated"])
def test_truncated_trace(workspace, built, habit):
    status = -signal.SIGTERM if habit == "is terminated" else 7
    command = [built / "bystander", habit]
    assert not run_while(workspace, command, ":", status, env={"LIBTRACE_DISABLE": "1"})
    assert not run_while(workspace, command, ":", status, env={"LIBTRACE_RING": "1M"})
    [line] = run_while(workspace, command, ": >trace.bin", status,
                       env={"LIBTRACE_RING": "1M"} if habit == "is busy" else {}).splitlines()
    assert "truncated" in line


@pytest.mark.parametrize("launcher", [[], ["tranalyze", "record", "--clock=sampled"]])
@pytest.mark.parametrize("mishap, word", [
    ("cp other trace.bin", "overwritten"),
    ("cp zeros trace.bin", "overwritten"),
    (": >trace.bin", "truncated"),
    ("truncate -s 5000 trace.bin", "truncated"),
    ("rm trace.bin", "deleted"),
    ("cp other new; mv new trace.bin", "replaced"),
])
def test_trace_that_is_taken_away(workspace, built, launcher, mishap, word):
    workspace.run(built / "steps", 500000, env={"LIBTRACE_OUTPUT": "other"})
    workspace.write("zeros", bytes(2 << 20))
    assert word in run_while(workspace, [*launcher, built / "bystander", "none"], mishap)
    if mishap.startswith("cp"):
        assert filecmp.cmp(workspace / "trace.bin", workspace / mishap.split()[1], shallow=False)


def test_renamed_trace_is_whole(workspace, built):
    assert not run_while(workspace, [built / "bystander", "none"], "mv trace.bin moved.bin")
    assert workspace.analyze(trace="moved.bin").calls()["step"] == 900000


def test_program_that_starts_after_the_trace_has_gone(workspace, built):
    script = '"$0" 1; mv trace.bin moved.bin; exec "$0" 2'
    assert "is gone" in workspace.tranalyze("record", "sh", "-c", script, built / "steps").stderr
    assert workspace.analyze(trace="moved.bin").calls()["step"] == 1
    assert workspace.analyze().calls()["step"] == 2


def test_program_that_finds_another_trace_in_its_place(workspace, built):
    workspace.tranalyze("record", "-o", "other.bin", "--skip", "main", built / "steps", "1")
    script = 'mv other.bin trace.bin; exec "$0" 2'
    workspace.tranalyze("record", "sh", "-c", script, built / "steps")
    database = workspace.analyze()
    assert database.paths() == {"main": 1, "main;step": 2} and not database.anomalies()


@pytest.mark.long
@pytest.mark.parametrize("setting", ["", "LIBTRACE_RING=1M", "LIBTRACE_MIN_TIME=10us"])
def test_overwriting_at_random_moments(workspace, setting):
    program = workspace.compile(HERE / "churn.c")
    chance = random.Random(1)
    workspace.write("noise", chance.randbytes(1 << 20))
    for _ in range(100):
        mishap = chance.choice([": >trace.bin", "cat noise >trace.bin", "cat noise 1<>trace.bin"])
        run_while(workspace, ["env", *setting.split(), program],
                  f"sleep {chance.random() / 50:.4f}; {mishap}")
        (workspace / "trace.bin").unlink()


@pytest.mark.parametrize("script", ["echo kept >new; mv new trace.bin", "echo kept >trace.bin",
                                    "mv trace.bin moved.bin; echo kept >trace.bin"])
def test_record_leaves_what_took_the_place_of_an_empty_trace(workspace, script):
    workspace.tranalyze("record", "sh", "-c", script)
    assert (workspace / "trace.bin").read_text() == "kept\n"
