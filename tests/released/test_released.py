"""Files of every released format version open whole. The files in the folders never change.

For a new version, record sample.c, pack and analyze it, and add the three files, compressed by xz.
"""
import json
import lzma
from pathlib import Path

import pytest

VERSIONS = sorted(path for path in Path(__file__).parent.iterdir() if path.name.isdigit())
PATHS = {"main": 1, "main;leap": 1, "main;in_child": 1, "main;leaf": 2000,
         "worker": 1, "worker;leaf": 3, "routine": 1, "routine;leaf": 1}


def query(workspace, file, sql):
    rows = json.loads(workspace.tranalyze("sql", "--json", sql, file).stdout)
    return [tuple(row.values()) for row in rows]


@pytest.mark.parametrize("file", ["trace.bin", "trace.trz", "trace.db"])
@pytest.mark.parametrize("version", VERSIONS, ids=lambda path: path.name)
def test_opens_whole(workspace, version, file):
    workspace.write(file, lzma.decompress((version / f"{file}.xz").read_bytes()))
    assert "killed by SIGKILL" in workspace.tranalyze(file).stdout
    assert dict(query(workspace, file, "SELECT path, sum(calls) FROM call_paths GROUP BY path")) \
        == PATHS
    assert query(workspace, file, "SELECT exit_code, signal FROM processes ORDER BY id") \
        == [(None, 9), (7, None)]
    assert query(workspace, file, "SELECT label, value FROM marks") == [("size", 42)]
    assert query(workspace, file, "SELECT name, count FROM probe_totals") == [("loop", 1)]
    assert query(workspace, file, "SELECT name FROM kept_calls WHERE ended = 'unwound'") \
        == [("leap",)]
    assert not query(workspace, file, "SELECT * FROM anomalies WHERE kind IN ('damaged', 'lost')")
    assert "leaf" in workspace.tranalyze("top", "--sort", "calls", "-n", "1", file).stdout
