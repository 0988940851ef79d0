"""The record command, the recording settings, and what the runtime itself depends on."""
import os
import shutil
import signal
import socket
import time

import pytest

from harness.workspace import SUBJECTS

THREE_STEPS = {"main": 1, "main;step": 3}


@pytest.fixture
def steps(workspace):
    return workspace.compile(SUBJECTS / "steps.c", mode="preload", output="steps")


@pytest.fixture
def linked(workspace):
    return workspace.compile(SUBJECTS / "steps.c", output="linked")


def traces(workspace):
    return sorted(path.name for path in workspace.folder.glob("*.bin*"))


def test_options_after_the_program_are_the_programs(workspace):
    printed = workspace.tranalyze("record", "sh", "-c", 'echo "$@"', "sh", "-o", "--", "--help")
    assert printed.stdout == "-o -- --help\n"


def test_ends_as_the_program_did(workspace, steps):
    workspace.tranalyze("record", "--", "sh", "-c", "./steps 3; exit 7", status=7)
    workspace.tranalyze("record", "--", "sh", "-c", "./steps 3; kill -TERM $$",
                        status=-signal.SIGTERM)
    assert workspace.analyze().paths() == THREE_STEPS


def test_forwards_a_signal(workspace):
    script = "trap 'exit 5' TERM; : > ready; while :; do sleep 0.01; done"
    with workspace.started("tranalyze", "record", "--", "sh", "-c", script) as record:
        while not (workspace / "ready").exists() and record.poll() is None:
            time.sleep(0.01)
        os.kill(record.pid, signal.SIGTERM)
        assert record.wait(10) == 5


@pytest.mark.parametrize("link, reason", [([], "-finstrument-functions"), (["-static"], "static")])
def test_says_why_nothing_was_recorded_and_keeps_the_last_trace(workspace, steps, link, reason):
    workspace.trace(steps, "3", mode="preload")
    plain = workspace.compile(SUBJECTS / "steps.c", mode="plain", link=link)
    complaint = workspace.trace(plain, "5", mode="preload").stderr
    assert "nothing was recorded" in complaint and reason in complaint
    assert traces(workspace) == ["trace.bin"]
    assert workspace.analyze().paths() == THREE_STEPS


def test_program_that_cannot_be_run(workspace):
    workspace.write("text", "not executable")
    assert "./missing" in workspace.tranalyze("record", "./missing", status=127).stderr
    assert "Permission denied" in workspace.tranalyze("record", "./text", status=126).stderr
    assert traces(workspace) == []


@pytest.mark.parametrize("name, value", [
    ("LIBTRACE_OUTPUT", "trace.%q.bin"), ("LIBTRACE_OUTPUT", "trace%"),
    ("LIBTRACE_CLOCK", "fast"), ("LIBTRACE_DISABLE", "yes")])
def test_bad_setting(workspace, linked, name, value):
    refused = workspace.tranalyze("record", "touch", "ran", env={name: value}, status=2)
    assert f"{name}={value}" in refused.stderr and not (workspace / "ran").exists()
    [line] = workspace.run(linked, "3", env={name: value}).stderr.splitlines()
    assert f"{name}={value}" in line and "unrecorded" in line
    assert traces(workspace) == []


@pytest.mark.parametrize("path", ["no/folder/trace.bin", "."])
def test_output_that_cannot_be_made(workspace, linked, path):
    assert path in workspace.tranalyze("record", "-o", path, linked, "3", status=1).stderr
    assert "unrecorded" in workspace.run(linked, "3", env={"LIBTRACE_OUTPUT": path}).stderr


@pytest.mark.parametrize("variable", ["OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"])
def test_each_rank_has_its_own_file(workspace, linked, variable):
    workspace.run(linked, "3", env={variable: "12"})
    assert workspace.analyze(trace="trace.12.bin").value("SELECT rank FROM processes") == 12


def test_placeholders(workspace, linked):
    pid = workspace.run("sh", "-c", "echo $$; exec ./linked 3",
                        env={"LIBTRACE_OUTPUT": "%h-%p-%r-100%%.bin"}).stdout.split()[0]
    assert traces(workspace) == [f"{socket.gethostname()}-{pid}-0-100%.bin"]


def test_descendant_that_names_another_file_gets_it(workspace, steps):
    workspace.tranalyze("record", "sh", "-c", "./steps 3; LIBTRACE_OUTPUT=own.bin ./steps 5")
    assert workspace.analyze().paths() == THREE_STEPS
    assert workspace.analyze(trace="own.bin").calls()["step"] == 5


def test_symbolic_link_and_empty_file_are_written_through(workspace, linked):
    workspace.write("elsewhere/real.bin", "")
    (workspace / "trace.bin").symlink_to("elsewhere/real.bin")
    workspace.run(linked, "5")
    workspace.run(linked, "3")
    assert (workspace / "trace.bin").is_symlink()
    assert (workspace / "elsewhere/real.bin.old").stat().st_mode & 0o777 == 0o600
    assert workspace.analyze().paths() == THREE_STEPS


def test_old_file_that_is_not_a_trace_is_kept(workspace, linked):
    workspace.run(linked, "3")
    notes = workspace.write("trace.bin.old", "my notes")
    assert "recording to" in workspace.run(linked, "5").stderr
    assert notes.read_text() == "my notes"
    assert workspace.analyze().paths() == THREE_STEPS


def test_installed_tree_can_be_moved_to_a_path_with_a_blank(workspace, steps):
    for part in ("bin", "lib"):
        shutil.copytree(workspace.prefix / part, workspace / "moved" / part)
    maps = workspace.run("moved/bin/tranalyze", "record", "sh", "-c",
                         "./steps 3; cat /proc/$$/maps").stdout
    assert "moved/lib/tranalyze/libtrace.so.0" in maps
    assert workspace.analyze().paths() == THREE_STEPS


def test_libraries_that_two_threads_load_and_unload(workspace):
    for name in ("alpha", "omega"):
        workspace.compile(SUBJECTS / "library.c", mode="preload", output=f"{name}.so",
                          flags=["-O2", "-fPIC", f"-DINNER={name}"], link=["-shared"])
    workspace.run(workspace.compile(SUBJECTS / "racing_loaders.c"), "./alpha.so", "./omega.so")
    calls = workspace.analyze().calls()
    assert (calls["alpha"], calls["omega"]) == (1000, 1000)


@pytest.mark.parametrize("mode", ["linked", "pg"])
def test_recording_resumes_when_the_file_can_grow_again(workspace, mode):
    program = workspace.compile(SUBJECTS / "space_comes_back.c", mode=mode)
    [complaint] = workspace.run(program).stderr.splitlines()
    assert "counted as lost" in complaint
    database = workspace.analyze()
    assert sum(database.calls().values()) + database.anomalies()["lost"] == 600003
    assert database.paths()["main;entered_unseen;after"] == 1


def test_runtime_calls_nothing_that_a_program_replaces(workspace):
    listed = workspace.run("nm", "-Du", workspace.prefix / "lib/tranalyze/libtrace.so.0").stdout
    names = {line.split()[-1].split("@")[0] for line in listed.splitlines()}
    assert "dlsym" in names
    assert not names & {"malloc", "calloc", "free", "memcpy", "memmove", "memset", "memcmp",
                        "strlen", "mmap", "write", "__tls_get_addr", "__stack_chk_fail"}
