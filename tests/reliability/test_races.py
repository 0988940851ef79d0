"""A thread that is held up at the worst moment changes no result."""
import os
import signal
from pathlib import Path

import pytest

from harness.workspace import SUBJECTS

DELAY_NS = 300_000_000
LATE_NS = slice(248, 256)  # in the header


@pytest.fixture
def held_up(workspace):
    """Gives the environment for one of the moments in held_up.c."""
    workspace.run("gcc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", "held_up.so",
                  Path(__file__).with_name("held_up.c"))
    return lambda moment: {"LD_PRELOAD": "./held_up.so", "HELD_UP": moment}


def test_a_reader_is_not_taken_for_a_writer(workspace, held_up):
    workspace.run(workspace.compile(SUBJECTS / "steps.c"), "3")
    alone = workspace.tranalyze("check").stdout
    with workspace.started("tranalyze", "check", env=held_up("with the lock")) as first:
        assert first.stdout.readline() == "held up\n"
        assert workspace.tranalyze("check").stdout == alone == first.stdout.read()


def test_the_program_inherits_no_file_from_the_ticker(workspace, held_up):
    command = ["ls", "/proc/self/fd"]
    sampled = workspace.tranalyze("record", "--clock=sampled", *command,
                                  env=held_up("with a file open"))
    assert sampled.stdout == workspace.tranalyze("record", *command).stdout


def test_a_tick_that_is_late_as_the_program_ends_is_counted(workspace, held_up):
    program = workspace.compile(SUBJECTS / "steps.c")
    with workspace.started("tranalyze", "record", "--clock=sampled", program, "1", "wait",
                           env=held_up("after a tick")) as recorder:
        # A delay makes the ticker ask for urgency, if none has yet.
        if recorder.stdout.readline() != "held up\n":
            recorder.send_signal(signal.SIGSTOP)
            os.waitid(os.P_PID, recorder.pid, os.WSTOPPED)
            workspace.run("sleep", "0.001")
            recorder.send_signal(signal.SIGCONT)
            assert recorder.stdout.readline() == "held up\n"
        recorder.communicate(timeout=30)
    assert int.from_bytes((workspace / "trace.bin").read_bytes()[LATE_NS], "little") >= DELAY_NS
