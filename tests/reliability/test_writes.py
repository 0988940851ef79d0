"""Whichever write fails or is interrupted, the old output is whole and nothing else stays."""
import contextlib
import errno
import os
import resource
import signal
import sqlite3

import pytest

import large_traces
from harness.workspace import TESTS

OLD_FUNCTIONS, NEW_FUNCTIONS = 1, 600
WRITERS = {
    "replace": ["trace.bin", "-o", "out"],
    "create": ["trace.bin", "-o", "out"],
    "merge": ["trace.bin", "other.txt", "-o", "out"],
    "export": ["export", "--format", "chrome", "-o", "out"],
    "html": ["html", "-o", "out"],
    "pack": ["pack", "-o", "out"],
    "filter": ["filter", "--skip-from", "skips", "-o", "out", "program"]}
FAULTS = {
    "ENOSPC": {"FAULT_ERRNO": errno.ENOSPC, "FAULT_LASTS": 1},
    "EIO": {"FAULT_ERRNO": errno.EIO},
    **{f"SIG{name}": {"FAULT_SIGNAL": int(signal.Signals[f"SIG{name}"])}
       for name in ("KILL", "INT", "HUP", "QUIT", "TERM", "PIPE", "ALRM", "XCPU", "USR1", "USR2")}}
THOROUGH_FAULTS = ("ENOSPC", "EIO", "SIGKILL", "SIGINT")


class Output:
    def __init__(self, workspace, writer):
        self.workspace, self.path, self.words = workspace, workspace / "out", WRITERS[writer]
        self.is_database = writer in ("replace", "create", "merge")
        workspace.run("gcc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", "faulty.so",
                      TESTS / "reliability/faulty_disk.c")
        workspace.write("other.txt", "0 1 enter other\n")
        self.old, self.old_content = self.write(OLD_FUNCTIONS), self.content()
        self.write(NEW_FUNCTIONS)
        self.new_content = self.content()
        if writer in ("create", "merge"):
            self.old = self.old_content = None
        self.others = set(os.listdir(workspace.folder)) - {"out"}

    def write(self, functions):
        large_traces.write(self.workspace / "trace.bin", large_traces.functions, functions)
        if "filter" in self.words:
            names = [f"function_{number}" for number in range(functions)]
            self.workspace.write("skips", "\n".join(names))
            self.workspace.write("program.c", "int main(void) {}" + "".join(
                f"void {name}(void) {{}}" for name in names))
            self.workspace.compile("program.c")
        self.workspace.tranalyze(*self.words)
        return self.path.read_bytes()

    def content(self):
        if not self.path.exists() or not self.is_database:
            return self.path.read_bytes() if self.path.exists() else None
        with contextlib.closing(sqlite3.connect(self.path)) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            return connection.execute("SELECT * FROM kept_calls").fetchall()

    def attempt(self, may_stay=None, limits=None, **fault):
        self.path.unlink(missing_ok=True)
        if self.old:
            self.path.write_bytes(self.old)
        env = {"TMPDIR": self.workspace.folder, "LD_PRELOAD": "./faulty.so", **fault}
        result = self.workspace.tranalyze(*self.words, status=None, limits=limits or {},
                                          env={key: str(value) for key, value in env.items()})
        left = set(os.listdir(self.workspace.folder)) - self.others - {"out"}
        # A signal may come when the work is done.
        assert self.content() in ([self.new_content] if result.returncode == 0 else
                                  [self.old_content] if result.returncode == 1 else
                                  [self.old_content, self.new_content])
        for name in left:
            assert may_stay and name.startswith(may_stay), (fault, left)
            (self.workspace / name).unlink(missing_ok=True)
        return result


@pytest.mark.parametrize("like_nfs", [0, 1], ids=["local", "like NFS"])
@pytest.mark.parametrize("writer", WRITERS)
def test_each_write_fails_or_is_interrupted(workspace, pytestconfig, writer, like_nfs):
    """With -s it prints its count for docs/reliability.md."""
    output, faults_met = Output(workspace, writer), 0
    writes = output.attempt(FAULT_LIKE_NFS=like_nfs, FAULT_LASTS=1).stderr.count("!")
    assert writes > 0 and output.content() == output.new_content
    for name, fault in FAULTS.items():
        is_thorough = name in THOROUGH_FAULTS
        if like_nfs and not is_thorough:
            continue
        stride = (writes if not is_thorough else
                  1 if pytestconfig.getoption("long") and not like_nfs else writes // 2 + 1)
        # A database that was half replaced needs its journal, which the next reader applies.
        may_stay = ("out-journal" if writer == "replace" and name in ("ENOSPC", "SIGKILL") else
                    ".tranalyze-" if like_nfs and name == "SIGKILL" else None)
        for passed in range(writes - 1, -1, -stride):
            is_copying = passed == writes - 1
            result = output.attempt(may_stay if is_copying or writer == "replace" else None,
                                    FAULT_LIKE_NFS=like_nfs, FAULT_AFTER=passed, **fault)
            assert result.returncode == -fault.get("FAULT_SIGNAL", -1), (name, passed, result)
            assert "SIG" in name or "tranalyze: out: " in result.stderr
            faults_met += 1
    print(f"{writer}: {faults_met} faults at {writes} writes")


@pytest.mark.parametrize("writer", WRITERS)
def test_file_size_limit(workspace, writer):
    output = Output(workspace, writer)
    for limit_bytes in (0, 2000, 4000):
        result = output.attempt(limits={resource.RLIMIT_FSIZE: limit_bytes})
        assert result.returncode in (1, -signal.SIGXFSZ)
