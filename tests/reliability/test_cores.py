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


@pytest.mark.parametrize("arguments", [
    [], ["--max-calls=0", "--max-fanout=0"], ["--max-calls=50"],
    ["1.txt", "2.txt", "--max-calls=500"]])
@pytest.mark.parametrize("kind", ["recorded", "random"])
def test_one_core_and_two_give_the_same_rows(workspace, kind, arguments):
    cores = sorted(os.sched_getaffinity(0))[:2]
    if len(cores) < 2:
        pytest.skip("needs two cores")
    for number in 1, 2:
        workspace.write(f"{number}.txt", model.Trace(1 + number).text)
    if kind == "recorded":
        busy_program.trace(workspace, 10_000)
    else:
        workspace.write("trace.bin", model.Trace(1, steps=5000).text)
    rows = all_rows(workspace, cores[:1], *arguments)
    assert rows["kept_call_rows"] and rows == all_rows(workspace, cores, *arguments)
