"""Traces this project's unit tests, then breaks 20 functions in turn: every test that fails must
be among those that --changed chose. "pytest-3 --long -s" prints the sizes of the chosen sets."""
import re
import shutil
import tempfile

import pytest

from harness.workspace import TESTS, Workspace

BROKEN = {
    "analyzer/rebuild/cutoff.c": ["cutoff_find"],
    "analyzer/rebuild/histogram.c": [
        "histogram_bucket_start_ns", "histogram_widen", "histogram_percentile_ns"],
    "analyzer/rebuild/key_table.c": ["grow", "key_table_init"],
    "analyzer/rebuild/open_set.c": ["count_frame"],
    "analyzer/select/nearest.c": ["edits_to_find"],
    "analyzer/select/pattern.c": ["is_in_file", "glob_matches"],
    "analyzer/select/thread_list.c": ["thread_list_parse", "item_matches"],
    "analyzer/symbols/names.c": ["names_stem_bytes"],
    "analyzer/symbols/ranges.c": ["ranges_find"],
    "formats/catalog.c": ["catalog_new", "catalog_note"],
    "formats/cursor.h": ["cursor_varint"],
    "formats/diff.c": ["read_git_header"],
    "formats/error.c": ["error_usage"],
    "formats/text.c": ["text_valid"],
}
MINUTES = {"timeout": 900}


def failing_tests(workspace, units):
    workspace.run("make", "-j2", *units, **MINUTES)
    output = ""
    for unit in units:
        with tempfile.TemporaryDirectory() as empty:
            output += workspace.run(workspace / unit, status=None, cwd=empty).stdout
    started, passed = (set(re.findall(rf"\[ +{word} +\] (\w+)$", output, re.M))
                       for word in ("RUN", "OK"))
    return started - passed


def test_every_failing_test_was_chosen(tmp_path, prefix, pytestconfig):
    if not pytestconfig.getoption("long"):
        pytest.skip("it builds the project again")
    workspace = Workspace(tmp_path / "project", prefix)
    shutil.copytree(TESTS.parent, workspace.folder, ignore=shutil.ignore_patterns(
        ".git", "build", "_build", "_inst", "autom4te.cache"))
    workspace.run("./configure", "CFLAGS=-g -O0 -finstrument-functions", **MINUTES)
    workspace.run("make", "-j2", **MINUTES)
    workspace.tranalyze("record", "--", "make", "-j2", "check", "TESTS_TO_RUN=tests/unit",
                        **MINUTES)
    total = workspace.analyze().value("SELECT count(*) FROM tests")
    units = [f"tests/unit/{source.stem}" for source in (workspace / "tests/unit").glob("*.c")
             if "cmocka_run_group_tests" in source.read_text()]
    assert failing_tests(workspace, units) == set()

    for path, functions in BROKEN.items():
        text = (workspace / path).read_text()
        workspace.write(f"{path}.orig", text)
        for function in functions:
            broken, count = re.subn(rf"^(\w.*\b{function}\([^;{{]*\n{{\n)",
                                    r"\1    __builtin_trap();\n", text, flags=re.M)
            assert count == 1, function
            workspace.write(path, broken)
            diff = workspace.run("diff", "-u", f"{path}.orig", path, status=1).stdout
            chosen = {name.split(".")[-1] for name in
                      workspace.tranalyze("tests", "--changed", "-", input=diff).stdout.split()}
            failed = failing_tests(workspace, units)
            print(f"{function}: {len(failed)} failed, {len(chosen)} of {total} chosen")
            assert failed and failed <= chosen, function
            assert len(chosen) < total, function
        workspace.write(path, text)
    shutil.rmtree(workspace.folder)
