"""SIGKILL at any moment loses no finished call and doubles none."""
import array
import signal

import pytest

from harness.workspace import SUBJECTS

KILLS_PER_TEST = 10
LONG_KILLS = 500
OPEN_RING_WRITES = slice(296, 360)
BY_WORKER = """
    SELECT label, min(value), max(value), count(*), count(DISTINCT value),
           (SELECT calls FROM thread_function_stats JOIN functions ON functions.id = function_id
            WHERE name = 'step' AND thread_id = marks.thread_id)
    FROM marks GROUP BY label"""


def pytest_generate_tests(metafunc):
    count = LONG_KILLS if metafunc.config.getoption("long") else KILLS_PER_TEST
    metafunc.parametrize("first_seed", range(0, count, KILLS_PER_TEST))


def check_kill(database, counts, died_writing):
    assert not database.anomalies().keys() & {"damaged", "lost", "underflow", "unwound"}
    remarks = " ".join(detail for detail, in database.rows("SELECT detail FROM anomalies"))
    held = {int(label): rest for label, *rest in database.rows(BY_WORKER)}
    assert held or not any(counts)
    for worker, count in enumerate(counts):
        if worker not in held:
            assert count == 0 or "ring let go" in remarks or "took room" in remarks
            continue
        first, last, values, distinct, calls = held[worker]
        assert values == distinct and last <= count
        # The place that a write to the ring never filled shows calls of the lap before.
        shows_old_calls = died_writing and "ring let go" in remarks
        if "held up" not in remarks and "took room" not in remarks and not shows_old_calls:
            assert count - 1 <= last == first + values - 1
            assert first == 0 or "ring let go" in remarks
            # The oldest that a ring holds may have begun before it.
            assert count - first - (first > 0) <= calls <= count - first + 1


@pytest.mark.parametrize("setting", [{}, {"LIBTRACE_RING": "1M"}], ids=["plain", "ring"])
def test_database_holds_what_each_thread_finished(workspace, setting, first_seed):
    program = workspace.compile(SUBJECTS / "killed_anywhere.c")
    for seed in range(first_seed, first_seed + KILLS_PER_TEST):
        workspace.run(program, seed, env=setting, status=-signal.SIGKILL)
        check_kill(workspace.analyze("--max-calls", "100"),
                   array.array("l", (workspace / "counts").read_bytes()),
                   any((workspace / "trace.bin").read_bytes()[OPEN_RING_WRITES]))
