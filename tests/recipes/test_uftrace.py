"""Runs the tables of docs/uftrace.md with both tools, and brings what uftrace's users will."""
import json
import shlex
from collections import Counter

import pytest
from harness import outside
from harness.manual import code_pairs
from harness.workspace import TESTS, Workspace

PAGE = "docs/uftrace.md"
SOURCE = TESTS / "recipes/compared.c"
PARSE_AND_CALLERS = {"main", "work", "parse", "nap"}


def uftrace(workspace, command, *arguments):
    return workspace.run(outside.program("uftrace"), command, "--no-libcall", "--no-event",
                         *arguments).stdout


@pytest.fixture
def recorded(tmp_path, prefix):
    """A workspace with one program's trace from each tool."""
    # uftrace finds no names under a path with a space.
    workspace = Workspace(tmp_path, prefix)
    workspace.compile(SOURCE, mode="preload", flags=["-O0"], output="app")
    uftrace(workspace, "record", "./app")
    workspace.trace("./app", mode="preload")
    return workspace


def their_calls(workspace, *options):
    """How often each function was called at each depth."""
    lines = uftrace(workspace, "replay", "-f", "none", *options).splitlines()
    return Counter(((len(line) - len(line.lstrip())) // 2, line.split("(")[0].strip())
                   for line in lines if "(" in line)


def our_calls(workspace, *options):
    rows = json.loads(workspace.tranalyze("replay", "--no-fold", "--json", *options).stdout)
    return Counter((row["depth"], row["name"]) for row in rows)


def test_each_command_runs(recorded):
    rows = code_pairs(PAGE, "Commands")
    assert len(rows) > 10
    for theirs, ours in rows:
        assert bool(recorded.run("sh", "-c", ours).stdout) == \
            bool(recorded.run("sh", "-c", theirs).stdout), ours


@pytest.mark.parametrize("theirs, ours", [("", ""), *code_pairs(PAGE, "Filters")])
def test_each_filter_chooses_the_same_calls(recorded, theirs, ours):
    def certain(calls):
        # On a busy machine any call may be slow; those that sleep always are.
        return {key: count for key, count in calls.items()
                if "--min-time" not in ours or key[1] in PARSE_AND_CALLERS}

    expected = certain(their_calls(recorded, *shlex.split(theirs)))
    assert expected and certain(our_calls(recorded, *shlex.split(ours))) == expected
    recorded.tranalyze("record", *shlex.split(ours), "--", "./app")
    assert certain(our_calls(recorded)) == expected


@pytest.mark.parametrize("command", [[], ["top"], ["replay"], ["check"]])
def test_its_data_is_refused_with_the_cure(recorded, command):
    complaint = recorded.tranalyze(*command, "uftrace.data", status=1).stderr
    assert "uftrace's data" in complaint and "tranalyze record" in complaint


@pytest.mark.parametrize("flags", [["-pg"], ["-pg", "-mfentry"]])
def test_record_names_a_build_for_gprof(workspace, flags):
    program = workspace.compile(SOURCE, mode="plain", flags=flags)
    complaint = workspace.trace(program, mode="preload").stderr
    assert "built with -pg" in complaint and "-finstrument-functions" in complaint


@pytest.mark.parametrize("flags, words", [(["-pg"], "Plain -pg is not enough"),
                                          (["-pg", "-mfentry"], "add -minstrument-return=call")])
def test_the_summary_names_a_linked_build_with_no_hook_for_returns(workspace, flags, words):
    workspace.run(workspace.compile(SOURCE, mode="plain", flags=flags,
                                    link=workspace.link_flags("pg")))
    assert words in workspace.tranalyze("trace.bin").stdout
