"""Runs each fuzz target: a fixed number of seeded inputs, or with --long ten minutes.

It needs the sanitized build, so only "make check-fuzz" collects it.
"""
import os
import re

import pytest

import seeds

LONG_SECONDS = int(os.environ.get("FUZZ_SECONDS", 600))
QUICK_RUNS = 4000
# GLib ends a fatal warning with SIGTRAP.
SETTINGS = {"G_SLICE": "always-malloc", "ASAN_OPTIONS": "handle_sigtrap=1:quarantine_size_mb=32",
            "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1"}


@pytest.mark.parametrize("target", seeds.TARGETS, ids=lambda target: target.__name__)
def test_no_input_does_harm(workspace, build, pytestconfig, target):
    for number, seed in enumerate(target(workspace)):
        workspace.write(f"corpus/{number}", seed)
    length = ([f"-max_total_time={LONG_SECONDS}"] if pytestconfig.getoption("long") else
              ["-seed=1", f"-runs={QUICK_RUNS}"])
    log = workspace.run(build / "tests/fuzz/fuzz", "corpus", "-timeout=30", "-malloc_limit_mb=1024",
                        "-max_len=16384", "-entropic=0", *length, status=None,
                        env={"FUZZ_TARGET": target.__name__, **SETTINGS},
                        timeout=LONG_SECONDS + 300)
    report = [line for line in log.stderr.splitlines()
              if not re.match(r"#\d+\s+[NRp]|\s+NEW|INFO|0x", line)]
    assert log.returncode == 0, "\n".join([f"the input is in {workspace.folder}", *report[:90]])
    print(*re.findall(r"#\d+\s+DONE.*", log.stderr))
