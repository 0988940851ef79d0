"""Runs each cmocka program that "make check" built from tests/unit/."""
import os

import pytest

from harness.workspace import TESTS

UNITS = sorted(source.stem for source in TESTS.glob("unit/*.c")
               if "cmocka_run_group_tests" in source.read_text())


@pytest.mark.parametrize("name", UNITS)
def test_unit(workspace, build, name):
    # Under "tranalyze record -- make check", the units join that recording.
    recording = {key: value for key, value in os.environ.items() if key.startswith("LIBTRACE_")}
    workspace.run(build / "tests/unit" / name, env=recording)
