"""A chain of tail calls, however long, takes constant memory to record and to analyze."""
import pytest

from harness.workspace import SUBJECTS

SLACK_KB = 8000


@pytest.mark.memory
@pytest.mark.parametrize("compiler, mode", [("gcc", "pg"), ("clang", "linked")])
def test_memory_does_not_grow(workspace, pytestconfig, compiler, mode):
    workspace.compile(SUBJECTS / "dispatch.c", compiler, mode)

    def peaks_kb(hops):
        peaks = [workspace.peak_memory_kb("./program", hops),
                 workspace.peak_memory_kb("tranalyze", "trace.bin")]
        database = workspace.database()
        assert database.calls() == {"main": 1, "add": hops // 2, "branch": hops // 2}
        assert database.value("SELECT max(depth) FROM call_tree") == 9
        return peaks

    short = peaks_kb(2_000_000)
    long = peaks_kb(100_000_000 if pytestconfig.getoption("long") else 12_000_000)
    assert long == pytest.approx(short, abs=SLACK_KB)
