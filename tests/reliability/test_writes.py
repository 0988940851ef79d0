"""Whichever write fails or is interrupted, the old output is whole and nothing else stays."""
import contextlib
import errno
import itertools
import os
import resource
import signal
import sqlite3

import pytest

from harness.workspace import TESTS

OLD = "0 1 enter old\n5 1 leave old\n"
NEW = "".join(f"{2 * i} 1 enter f{i % 300}\n{2 * i + 1} 1 leave f{i % 300}\n" for i in range(3000))
WRITERS = {
    "replace": ["trace.bin", "-o", "out"],
    "create": ["trace.bin", "-o", "out"],
    "export": ["export", "--format", "chrome", "-o", "out"],
    "html": ["html", "-o", "out"]}
FAULTS = {
    "ENOSPC": {"FAULT_ERRNO": errno.ENOSPC, "FAULT_LASTS": 1},
    "EIO": {"FAULT_ERRNO": errno.EIO},
    **{f"SIG{name}": {"FAULT_SIGNAL": int(signal.Signals[f"SIG{name}"])}
       for name in ("HUP", "INT", "QUIT", "TERM", "PIPE", "ALRM", "XCPU", "USR1", "USR2")}}


class Output:
    def __init__(self, workspace, writer):
        self.workspace, self.path, self.words = workspace, workspace / "out", WRITERS[writer]
        self.is_database = writer in ("replace", "create")
        workspace.run("gcc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", "faulty.so",
                      TESTS / "reliability/faulty_disk.c")
        self.old, self.old_content = self.write(OLD), self.content()
        self.write(NEW)
        self.new_content = self.content()
        if writer == "create":
            self.old = self.old_content = None
        self.others = set(os.listdir(workspace.folder)) - {"out"}

    def write(self, trace):
        self.workspace.write("trace.bin", trace)
        self.workspace.tranalyze(*self.words)
        return self.path.read_bytes()

    def content(self):
        if not self.path.exists() or not self.is_database:
            return self.path.read_bytes() if self.path.exists() else None
        with contextlib.closing(sqlite3.connect(self.path)) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            return connection.execute("SELECT * FROM kept_calls").fetchall()

    def attempt(self, env=None, may_keep_journal=False, **options):
        self.path.unlink(missing_ok=True)
        if self.old:
            self.path.write_bytes(self.old)
        result = self.workspace.tranalyze(*self.words, status=None, **options,
                                          env={"TMPDIR": str(self.workspace.folder), **(env or {})})
        left = set(os.listdir(self.workspace.folder)) - self.others - {"out"}
        assert left <= ({"out-journal"} if may_keep_journal else set())
        # A signal may come when the work is done.
        assert self.content() in ([self.new_content] if result.returncode == 0 else
                                  [self.old_content] if result.returncode == 1 else
                                  [self.old_content, self.new_content])
        return result


@pytest.mark.parametrize("writer", WRITERS)
def test_each_write_fails_or_is_interrupted(workspace, pytestconfig, writer):
    output = Output(workspace, writer)
    for name, fault in FAULTS.items():
        stride = 1 if pytestconfig.getoption("long") else 71 if "SIG" in name else 17
        for passed in itertools.count(0, stride):
            settings = {**fault, "FAULT_AFTER": passed, "LD_PRELOAD": "./faulty.so"}
            # A disk that takes no more writes cannot be rolled back; the next reader does that.
            result = output.attempt({key: str(value) for key, value in settings.items()},
                                    may_keep_journal=name == "ENOSPC" and writer == "replace")
            if not result.stderr.startswith("!"):
                assert result.returncode == 0 and passed > 0, name
                break
            assert result.returncode == -fault.get("FAULT_SIGNAL", -1), (name, passed, result)
            assert "SIG" in name or "tranalyze: out: " in result.stderr


@pytest.mark.parametrize("writer", WRITERS)
def test_file_size_limit(workspace, writer):
    output = Output(workspace, writer)
    for limit_bytes in (0, 5000, 50_000):
        result = output.attempt(limits={resource.RLIMIT_FSIZE: limit_bytes})
        assert result.returncode in (1, -signal.SIGXFSZ)
