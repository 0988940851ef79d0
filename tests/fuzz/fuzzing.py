"""Runs each fuzz target: a fixed number of seeded inputs, or with --long ten minutes.

It needs the sanitized build, so only "make check-fuzz" collects it.
"""
import os
import re

import pytest

import seeds

LONG_SECONDS = int(os.environ.get("FUZZ_SECONDS", 600))
QUICK_RUNS = 3000
# GLib ends a fatal warning with SIGTRAP.
SETTINGS = {"G_SLICE": "always-malloc", "ASAN_OPTIONS": "handle_sigtrap=1:quarantine_size_mb=32",
            "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1"}


@pytest.mark.parametrize("target", seeds.TARGETS, ids=lambda target: target.__name__)
def test_no_input_does_harm(workspace, build, pytestconfig, target):
    is_long = pytestconfig.getoption("long")
    for number, seed in enumerate(target(workspace, may_vary=is_long)):
        workspace.write(f"corpus/{number}", seed)
    length = ([f"-max_total_time={LONG_SECONDS}"] if is_long else
              ["-seed=1", "-use_cmp=0", "-reload=0", f"-runs={QUICK_RUNS}"])
    log = workspace.run(build / "tests/fuzz/fuzz", "corpus", "-timeout=60", "-malloc_limit_mb=1024",
                        "-max_len=16384", "-entropic=0", *length, status=None,
                        env={"FUZZ_TARGET": target.__name__, **SETTINGS},
                        timeout=LONG_SECONDS + 300)
    report = [line for line in log.stderr.splitlines()
              if not re.match(r"#\d+\s+[NRp]|\s+NEW|INFO|0x", line)]
    assert log.returncode == 0, "\n".join([f"the input is in {workspace.folder}", *report[:90]])
    print(*re.findall(r"#\d+\s+DONE.*", log.stderr))
