"""The suite's options, its fixtures and its closing line."""
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from harness.workspace import NOBODY, TESTS, OrdinaryWorkspace, Workspace


def pytest_addoption(parser):
    parser.addoption("--build", type=Path, default=TESTS.parent / "build",
                     help="the build folder, for the unit tests (default: build)")
    parser.addoption("--prefix", type=Path,
                     help="the installed tree to test (default: stage, in the build folder)")
    parser.addoption("--long", action="store_true", help="run the long forms of the tests")
    parser.addoption("--sanitized", action="store_true",
                     help="the product under test is built with a sanitizer")


def pytest_configure(config):
    config.addinivalue_line("markers", "memory: measures or caps it, which a sanitizer upsets")
    config.addinivalue_line("markers", "long: runs only with --long")
    if config.getoption("sanitized"):
        os.environ.pop("LD_PRELOAD", None)  # It was for this process, as the extension's host.
        # An abort cannot be taken for a refusal. Leaks are the fuzzer's to find.
        os.environ.update(ASAN_OPTIONS="abort_on_error=1:detect_leaks=0", G_SLICE="always-malloc",
                          UBSAN_OPTIONS="abort_on_error=1:halt_on_error=1:print_stacktrace=1",
                          TSAN_OPTIONS="abort_on_error=1:halt_on_error=1:atexit_sleep_ms=0:"
                          f"suppressions='{TESTS}/fuzz/races.supp'")


def pytest_collection_modifyitems(config, items):
    unwanted = {"memory": config.getoption("sanitized"), "long": not config.getoption("long")}
    items[:] = [item for item in items
                if not any(unwanted.get(mark.name) for mark in item.iter_markers())]


@pytest.fixture(scope="session")
def build(pytestconfig):
    return pytestconfig.getoption("build").resolve()


@pytest.fixture(scope="session")
def prefix(pytestconfig, build):
    path = (pytestconfig.getoption("prefix") or build / "stage").resolve()
    assert (path / "bin/tranalyze").exists(), f"nothing is installed in {path}; run make stage"
    return path


@pytest.fixture
def workspace(request, tmp_path, prefix):
    """A fresh folder with a space and an accent in its name. It is kept if the test fails."""
    folder = tmp_path / "an été"
    folder.mkdir()
    failed_before = request.session.testsfailed
    yield Workspace(folder, prefix)
    if request.session.testsfailed == failed_before:
        shutil.rmtree(folder)


@pytest.fixture(params=["own user", "ordinary user"])
def any_user(request, workspace):
    """The workspace; and under root a second one, whose commands run with no privilege."""
    if request.param == "own user":
        yield workspace
        return
    if os.geteuid() != 0:
        pytest.skip("the suite's own user is an ordinary one")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(workspace.prefix, folder / "prefix")
        os.chown(folder, NOBODY, NOBODY)
        yield OrdinaryWorkspace(folder, folder / "prefix")


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or not reporter.stats:
        return

    def count(*outcomes):
        return sum(len(reporter.stats.get(outcome, [])) for outcome in outcomes)

    skipped = count("skipped", "xfailed")
    reporter.write_line(f"{count('passed')} passed, {count('failed', 'error')} failed"
                        + (f", {skipped} skipped" if skipped else ""))
