"""Builds, traces and analyzes each program in the folders here, and holds it to its first comment.

CONTRIBUTING.md lists what that comment may say.
"""
import os
import re
import signal
from pathlib import Path

import pytest

from harness.tree import paths_of

HERE = Path(__file__).resolve().parent
SOURCES = sorted(path for pattern in ("*/*.c", "*/*.cc") for path in HERE.glob(pattern)
                 if path.parent.name != "subjects")
DEFAULT_BUILDS = "gcc linked, clang preload"
KEYS = {"builds", "also", "needs", "ends", "stderr", "tree", "sql"}


def directives(source):
    """The values of each key. A value goes on over the indented lines that follow it."""
    comment = re.sub(r"^ \* ?", "", source.read_text().partition("*/")[0], flags=re.M)
    found = {}
    for key, value in re.findall(r"^(\w+):(.*(?:\n  .*)*)", comment, re.M):
        assert key in KEYS, f"{source}: unknown key {key}"
        found.setdefault(key, []).append(value)
    assert found.keys() & {"tree", "sql"}, f"{source} expects nothing"
    return found


def every_build():
    for source in SOURCES:
        expected = directives(source)
        builds = ", ".join(expected.get("builds", [DEFAULT_BUILDS]) + expected.get("also", []))
        for words in map(str.split, re.split(r",\s", builds)):
            name = "-".join([source.parent.name, source.stem, *words[:2]]) + "".join(words[2:])
            yield pytest.param(source, expected, words, id=name)


def expected_status(expected):
    [ending] = expected.get("ends", ["0"])
    return -signal.Signals[ending.strip()] if "SIG" in ending else int(ending)


def check_what_always_holds(workspace, database):
    assert not database.anomalies().keys() & {"underflow", "lost", "damaged", "no_symbols"}
    assert database.rows("SELECT name FROM function_stats WHERE self_ns NOT BETWEEN 0 AND total_ns"
                         " AND calls > 0") == []
    assert (database.value("SELECT sum(self_ns) FROM function_stats")
            == pytest.approx(database.value("SELECT sum(total_ns) FROM call_tree WHERE depth = 0"),
                             rel=1e-3, abs=1000))
    assert [path.name for path in workspace.folder.glob("trace*.bin*")] == ["trace.bin"]


@pytest.mark.parametrize("source, expected, words", every_build())
def test_program(workspace, source, expected, words):
    if "needs" in expected and os.geteuid() != 0:
        pytest.skip("needs root")
    compiler, mode, *flags = words
    workspace.compile(source, compiler, mode, ["-O2", *flags])
    result = workspace.trace("./program", mode=mode, status=expected_status(expected), timeout=30)
    if "stderr" in expected:
        assert expected["stderr"][0].strip() in result.stderr
    elif mode != "preload":
        assert result.stderr == ""

    reported = dict(line.split("=") for line in result.stdout.splitlines())
    database = workspace.analyze()
    for tree in expected.get("tree", []):
        assert database.paths() == paths_of(tree.format_map(reported))
    for line in expected.get("sql", []):
        query, answer = " ".join(line.format_map(reported).split()).split(" => ")
        assert ", ".join("|".join(map(str, row)) for row in database.rows(query)) == answer, query
    check_what_always_holds(workspace, database)
    assert source.stem == "unseen" or not database.rows(
        "SELECT 1 FROM anomalies WHERE detail GLOB 'calls ended unseen*'")


INTRICATE_BUILDS = [
    build for build in every_build()
    if build.values[2][1] in ("linked", "pg") and build.values[0].parent.name in (
        "signals", "tail_calls", "fibers", "jumps", "exceptions")]


@pytest.mark.parametrize("source, expected, words", INTRICATE_BUILDS)
def test_program_recorded_in_part(workspace, source, expected, words):
    compiler, mode, *flags = words
    workspace.compile(source, compiler, mode, ["-O2", *flags])
    for options in "--min-time 400ns", "--depth 3 --min-time 100ns", "--paused":
        workspace.tranalyze("record", *options.split(), "./program",
                            status=expected_status(expected), timeout=30)
        assert not workspace.analyze().anomalies().keys() & {"underflow", "lost", "damaged"}


@pytest.mark.parametrize("source, expected, words", INTRICATE_BUILDS)
def test_program_in_a_ring_with_levels(workspace, source, expected, words):
    """Settings that leave nothing out, but take other paths through the hooks."""
    workspace.tranalyze("filter", "--depth", "1000000000", "-o", "filter", "any")
    workspace.environment.update(LIBTRACE_FILTER="filter", LIBTRACE_RING="1G")
    test_program(workspace, source, expected, words)
