"""A program that crashes dies as it would untraced, and the database says how and where."""
import resource
import signal

import pytest

from harness.workspace import SUBJECTS

FAULTS = ["write", "divide", "trap", "past-file", "raise", "abort"]


@pytest.mark.parametrize("mode", ["linked", "preload", "static"])
def test_names_the_signal_and_the_thread(workspace, mode):
    workspace.compile(SUBJECTS / "crash.c", mode="plain", output="plain")
    workspace.compile(SUBJECTS / "crash.c", mode=mode)
    for fault in FAULTS:
        status = workspace.run("./plain", fault, status=None).returncode
        if status == 0:  # Some processors divide by zero without a fault.
            continue
        printed = workspace.trace("./program", fault, mode=mode, status=status).stdout
        database = workspace.analyze()
        assert database.rows("SELECT signal, exit_code, 'tid=' || tid FROM processes"
                             " LEFT JOIN threads ON threads.id = signal_thread_id"
                             ) == [(-status, None, printed.strip())], fault
        assert database.rows("SELECT name FROM kept_calls JOIN processes"
                             " ON thread_id = signal_thread_id WHERE ended = 'unfinished'"
                             " ORDER BY depth") == [("worker",), ("doomed",)], fault


def test_core_file_shows_the_fault_itself(workspace):
    limits = {resource.RLIMIT_CORE: resource.getrlimit(resource.RLIMIT_CORE)[1]}

    def dump_core(mode):
        workspace.compile(SUBJECTS / "crash.c", mode=mode)
        workspace.run("./program", "write", status=-signal.SIGSEGV, limits=limits)
        return list(workspace.folder.glob("core*"))

    untraced = dump_core("plain")
    if not untraced:
        pytest.skip("this system does not put core files beside the program")
    untraced[0].unlink()
    [core] = dump_core("linked")
    shown = workspace.run("gdb", "-nx", "-batch", "-ex", "frame 0", "-ex", "print $_siginfo",
                          "./program", core).stdout
    assert "si_addr = 0x1230" in shown
    assert "doomed" in [line for line in shown.splitlines() if line.startswith("#0")][-1]


@pytest.mark.parametrize("mode", ["linked", "preload"])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP], ids=lambda number: number.name)
def test_signal_from_outside(workspace, mode, number):
    workspace.compile(SUBJECTS / "steps.c", mode=mode)
    launcher = ["tranalyze", "record", "--"] if mode == "preload" else []
    with workspace.started(*launcher, "./program", "1000", "wait") as child:
        child.stdout.readline()
        child.send_signal(number)
        assert child.wait(30) == -number
    database = workspace.analyze()
    assert database.paths() == {"main": 1, "main;step": 1000}
    assert database.rows("SELECT signal FROM processes") == [(number,)]


def test_signal_that_the_parent_ignored_stays_ignored(workspace):
    workspace.compile(SUBJECTS / "crash.c")
    workspace.run("sh", "-c", "trap '' SEGV; exec ./program raise")
    assert workspace.analyze().rows("SELECT exit_code, signal FROM processes") == [(0, None)]


def test_fork_while_another_thread_times_the_hooks(workspace):
    source = SUBJECTS / "fork_at_each_tick.c"
    library = workspace.compile(source, mode="plain", flags=["-DLIBRARY", "-fPIC"],
                                link=["-shared"], output="clock.so")
    program = workspace.compile(source, link=[*workspace.link_flags("linked"), library])
    statuses = workspace.run(program, env={"LIBTRACE_CLOCK": "monotonic"}).stdout.split()
    assert len(statuses) > 10 and set(statuses) == {f"status={3 << 8}"}
