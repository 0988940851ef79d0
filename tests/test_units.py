"""Runs each cmocka program that "make check" built from tests/unit/."""
import pytest

from harness.workspace import TESTS

UNITS = sorted(source.stem for source in TESTS.glob("unit/*.c")
               if "cmocka_run_group_tests" in source.read_text())


@pytest.mark.parametrize("name", UNITS)
def test_unit(workspace, build, name):
    workspace.run(build / "tests/unit" / name)
