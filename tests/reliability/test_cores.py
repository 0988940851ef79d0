"""The rows do not depend on how the analyzer's threads are scheduled."""
import os

import pytest

from harness import busy_program, model


def all_rows(workspace, cores, *arguments):
    workspace.run("taskset", "--cpu-list", ",".join(map(str, cores)), "tranalyze", "trace.bin",
                  *arguments)
    database = workspace.database()
    return {table: database.rows(f"SELECT * FROM {table}")
            for (table,) in database.rows("SELECT name FROM sqlite_schema WHERE type = 'table'")}


@pytest.mark.parametrize("caps", [[], ["--max-calls=0", "--max-fanout=0"], ["--max-calls=50"]])
@pytest.mark.parametrize("kind", ["recorded", "random"])
def test_one_core_and_two_give_the_same_rows(workspace, kind, caps):
    cores = sorted(os.sched_getaffinity(0))[:2]
    if len(cores) < 2:
        pytest.skip("needs two cores")
    if kind == "recorded":
        busy_program.trace(workspace, 10_000)
    else:
        workspace.write("trace.bin", model.Trace(1, steps=5000).text)
    rows = all_rows(workspace, cores[:1], *caps)
    assert rows["kept_call_rows"] and rows == all_rows(workspace, cores, *caps)
