"""Each framework's tests are found, and each owns what it should and no more."""
import json
import re
from collections import Counter
from pathlib import Path

import pytest

HERE = Path(__file__).parent
LEAVES = ("open_world close_world open_group close_group open_one close_one work before_the_end "
          "in_thread in_child never_run").split()
SAMPLES = Path("/usr/src/googletest/googletest/samples")
GROUP = "open_group/s close_group/t"
STARTS = "in_thread/b in_child/b"


def chains(database):
    """By test, the leaves that it owns, each with the first letter of its phase."""
    found = {name: set() for (name,) in database.rows(
        "SELECT ifnull(suite || '.', '') || name FROM tests")}
    for test, leaf, phase in database.rows(
            "SELECT ifnull(suite || '.', '') || tests.name, functions.name, phase "
            "FROM test_functions JOIN tests ON tests.id = test_id "
            "JOIN functions ON functions.id = test_functions.function_id"):
        if leaf in LEAVES:
            found[test].add(f"{leaf}/{phase[0]}")
    return found


def expect(**shared):
    return lambda own: {test: set(f"{leaves} {shared.get('all', '')}".split())
                        for test, leaves in own.items()}


def table(workspace, *arguments):
    return json.loads(workspace.tranalyze("tests", "--json", *arguments).stdout)


def trace_cmocka(workspace, *arguments, compiler="gcc", mode="linked"):
    program = workspace.compile(HERE / "with_cmocka.c", compiler, mode, link=["-lcmocka"])
    workspace.trace(program, *arguments, mode=mode)


CMOCKA = expect()({
    "first.passes": f"{GROUP} open_one/s work/b close_one/t",
    "first.fails": f"{GROUP} open_one/s before_the_end/b close_one/t",
    "first.skips": f"{GROUP} before_the_end/b",
    "first.crashes": f"{GROUP} before_the_end/b",
    "first.not_set_up": f"{GROUP} before_the_end/s",
    "first.passes_again": f"{GROUP} work/b",
    "second.starts": STARTS,
})


@pytest.mark.parametrize("compiler, mode", [("gcc", "linked"), ("clang", "preload"), ("gcc", "pg")])
def test_cmocka(workspace, compiler, mode):
    trace_cmocka(workspace, compiler=compiler, mode=mode)
    assert "Next: tranalyze tests" in workspace.tranalyze("trace.bin").stdout
    assert chains(workspace.analyze()) == CMOCKA
    assert chains(workspace.analyze("--max-depth", "1", "--max-nodes", "1")) == CMOCKA


def test_a_narrowed_merge_keeps_every_framework(workspace):
    program = workspace.compile(HERE / "with_check.c", link=workspace.pkg_config("--libs", "check"))
    workspace.trace(program)
    (workspace / "trace.bin").rename(workspace / "check.bin")
    trace_cmocka(workspace)
    workspace.tranalyze("check.bin", "trace.bin", "-o", "both.db")
    whole, narrowed = ([test["name"] for test in table(workspace, "both.db", *options)]
                       for options in ([], ["--skip", "work"]))
    assert whole == narrowed and len(whole) == 4 + len(CMOCKA)


def test_a_packed_trace_says_that_it_lacks_what_never_ran(workspace):
    trace_cmocka(workspace)
    workspace.tranalyze("pack", "-o", "packed.trz")
    text = workspace.tranalyze("tests", "--unreached").stdout
    assert "never_run" in text and "missing" not in text
    (workspace / "program").unlink()
    assert "never ran are missing" in workspace.tranalyze("tests", "--unreached",
                                                          "packed.trz").stdout


def test_the_runtime_s_libcalls_are_not_unreached_code(workspace):
    program = workspace.compile(HERE / "with_cmocka.c", mode="preload", link=["-lcmocka"])
    workspace.tranalyze("record", "--libcalls", "--", program)
    assert {row["module"] for row in table(workspace, "--unreached")} == {str(program)}


def test_a_merge_keeps_each_test_s_own_chain(workspace):
    program = workspace.compile(HERE / "with_cmocka.c", link=["-lcmocka"])
    for rank in "01":
        workspace.trace(program, env={"PMI_RANK": rank})
    parts = [workspace.analyze(trace=f"trace.{rank}.bin") for rank in "01"]
    workspace.tranalyze("trace.1.bin", "trace.0.db", "-o", "job.db")
    merged = workspace.database("job.db")
    owned = """SELECT suite, tests.name, duration_ns, tid, runners.pid, body.name, ran.name, phase,
                      calls, total_ns
               FROM test_functions JOIN tests ON tests.id = test_id
               JOIN threads ON threads.id = thread_id
               JOIN processes AS runners ON runners.id = runner_id
               JOIN functions AS body ON body.id = tests.function_id
               JOIN functions AS ran ON ran.id = test_functions.function_id"""
    common = """SELECT pid, name, calls FROM test_common_parts JOIN test_paths USING (part_id)
                JOIN processes ON processes.id = runner_id
                JOIN functions ON functions.id = function_id"""
    for query in owned, common:
        assert Counter(merged.rows(query)) == Counter(
            parts[0].rows(query) + parts[1].rows(query)) != Counter()
    for name in "instrumented_functions", "source_spans":
        query = f"SELECT * FROM {name}"
        assert Counter(merged.rows(query)) == Counter(set(parts[0].rows(query))) != Counter()
    assert merged.rows("PRAGMA foreign_key_check") == [] and chains(merged) == CMOCKA
    assert merged.value("SELECT min(start_ns) FROM tests WHERE id > 7") > merged.value(
        "SELECT max(end_ns) FROM processes WHERE rank = 0")


def test_cmocka_with_the_static_runtime(workspace):
    program = workspace.compile(HERE / "with_cmocka.c", mode="preload", link=["-lcmocka"])
    flags = [flag.replace("-ltrace", "-l:libtrace.a")
             for flag in workspace.pkg_config("--libs", "--static", "tranalyze")]
    workspace.run("gcc", f"{program}.o", "-o", program, "-lcmocka", *flags)
    # Debian's cmocka is a shared library, whose jumps a static runtime does not see.
    workspace.run(program, status=None)
    assert chains(workspace.analyze()) == CMOCKA


@pytest.mark.parametrize("cmocka_first", [True, False])
def test_cmocka_suite_that_asserts_nothing(workspace, cmocka_first):
    workspace.write("idle.c", "#include <stdarg.h>\n#include <stddef.h>\n#include <setjmp.h>\n"
                    "#include <cmocka.h>\nstatic void idle(void **state) {}\n"
                    "int main(void) { const struct CMUnitTest all[] = {cmocka_unit_test(idle)};\n"
                    "return cmocka_run_group_tests(all, NULL, NULL); }")
    libraries = [["-lcmocka"], workspace.link_flags("linked")][::1 if cmocka_first else -1]
    workspace.run("gcc", "-finstrument-functions", "idle.c", "-Wl,--as-needed", *sum(libraries, []))
    workspace.run("./a.out")
    assert list(chains(workspace.analyze())) == ["all.idle"]


def test_cmocka_filter_leaves_out_a_test_with_the_same_setup(workspace):
    trace_cmocka(workspace, "fails")
    assert chains(workspace.analyze()) == {"first.fails": CMOCKA["first.fails"]}


def test_reports(workspace):
    trace_cmocka(workspace)
    assert {row["name"]: row["ended"] for row in table(workspace)} == {
        "passes": "return", "fails": "unwound", "skips": "unwound", "crashes": "unwound",
        "not_set_up": None, "passes_again": "return", "starts": "return"}
    assert [(row["test"], row["calls"], row["path"]) for row in
            table(workspace, "--reaching", "in_*")] == [
        ("second.starts", 2, "run_thread;in_thread")]
    assert {(row["depth"], row["name"]) for row in table(workspace, "--show", "passes_again")} == {
        (0, "group_up"), (1, "open_group"), (0, "passes"), (1, "work"), (0, "group_down"),
        (1, "close_group")}
    assert {row["name"]: row["calls_outside_tests"] for row in table(workspace, "--unreached")} == {
        "main": 1, "open_world": 1, "close_world": 0, "never_run": 0}
    assert table(workspace, "--reaching", "never_run") == []
    mistyped = workspace.tranalyze("tests", "--show", "skisp", status=1)
    assert "nearest: first.skips" in mistyped.stderr
    assert "never_ran" in workspace.tranalyze("tests", "--reaching", "never_ran", status=1).stderr

    narrowed = {row["name"]: row["calls"] for row in table(workspace, "--under", "work")}
    assert narrowed == {**dict.fromkeys(narrowed, 0), "passes": 1, "passes_again": 1}
    assert len(narrowed) == len(CMOCKA)
    assert [row["path"] for row in table(workspace, "--reaching", "work", "--skip", "passes")] == [
        "work", "work"]
    workspace.analyze("--max-depth", "1")
    assert table(workspace, "--reaching", "work")[0]["path"] == "passes;…;work"


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", ["-O0"]), ("clang", ["-O2"]),
    ("gcc", ["-O1", "-finstrument-functions-exclude-file-list=/usr/include"])])
def test_gtest(workspace, compiler, flags):
    program = workspace.compile(HERE / "with_gtest.cc", compiler, flags=flags, link=["-lgtest"])
    workspace.trace(program)
    database = workspace.analyze()
    assert chains(database) == expect(all="open_world/s close_world/t")({
        "Fixed.Passes": f"{GROUP} open_one/s work/b close_one/t",
        "Fixed.Throws": f"{GROUP} open_one/s before_the_end/b close_one/t",
        "Skipped.Early": "before_the_end/s",
        "snake_suite.starts_things": STARTS,
        "Valued.Works/0": "", "Valued.Works/1": "work/b",
        "Typed.Works<int>": "", "Typed.Works<char>": "work/b",
        "Pattern.Works<long>": "work/b",
    })
    for pattern, runs in database.rows("SELECT gtest_filter, count(*) FROM tests GROUP BY 1"):
        output = workspace.run(program, f"--gtest_filter={pattern}",
                               env={"LIBTRACE_DISABLE": "1"}).stdout
        assert output.count("[ RUN ") == runs, pattern


@pytest.mark.parametrize("number", range(1, 11))
def test_gtest_sample(workspace, pytestconfig, number):
    if number != 5 and not pytestconfig.getoption("long"):
        pytest.skip("one sample is enough for the short form")
    sources = [SAMPLES / f"sample{name}.cc" for name in (f"{number}_unittest", 1, 2, 4)]
    workspace.run("g++", "-g", "-finstrument-functions", *sources, "-lgtest_main", "-lgtest",
                  *workspace.link_flags("linked"))
    ran = re.findall(r"\[ RUN +\] (?:\w+/)??([A-Za-z]\w*)(?:/\d+)?\.(\w+)",
                     workspace.run("./a.out").stdout)
    assert ran
    assert [(row["suite"], re.split("[/<]", row["name"])[0]) for row in table(workspace)] == ran


@pytest.mark.parametrize("compiler, mode, forks", [
    ("gcc", "linked", True), ("clang", "preload", True), ("gcc", "linked", False)])
def test_check(workspace, compiler, mode, forks):
    program = workspace.compile(HERE / "with_check.c", compiler, mode,
                                link=workspace.pkg_config("--libs", "check"))
    workspace.trace(program, mode=mode, env={} if forks else {"CK_FORK": "no"})
    expected = expect()({
        "with_check.passes": f"{GROUP} open_one/s work/b close_one/t",
        "with_check.fails": f"{GROUP} open_one/s before_the_end/b",
        "with_check.crashes": f"{GROUP} open_one/s before_the_end/b",
        "with_check.starts": STARTS,
    })
    if not forks:
        del expected["with_check.crashes"]
        expected["with_check.fails"].add("close_one/t")
    database = workspace.analyze()
    assert database.calls()["close_one"] == (1 if forks else 2)
    assert chains(database) == expected


def text_trace(*calls):
    lines = [f"{kind} {name}" for call in calls for kind, names in
             (("enter", call.split()), ("leave", call.split()[::-1])) for name in names]
    return "".join(f"{10 * time} 1 {line}\n" for time, line in enumerate(lines))


def test_globs_share_fixtures_and_are_remembered(workspace):
    calls = ["open_group", "open_one", "test_a work work", "close_one", "open_one", "test_b",
             "close_one", "close_group"]
    workspace.write("trace.txt", text_trace(*calls))
    assert "--test GLOB" in workspace.tranalyze("tests", "trace.txt", status=1).stderr
    assert "tset_*" in workspace.tranalyze("trace.txt", "--test", "tset_*", status=1).stderr
    assert len(table(workspace, "trace.txt", "--test", "test_*")) == 2
    database = workspace.analyze("--test", "test_*", "--setup", "open_*", "--teardown", "close_*",
                                 trace="trace.txt")
    assert chains(database) == expect(all=f"{GROUP} open_one/s close_one/t")(
        {"test_a": "work/b", "test_b": ""})
    assert [(row["calls"], row["total_ns"]) for row in
            table(workspace, "trace.txt", "--reaching", "work")] == [(2, 30)]
    workspace.write("trace.txt", text_trace(*calls, "test_c"))
    assert [row["name"] for row in table(workspace, "trace.txt")] == ["test_a", "test_b", "test_c"]


def test_a_test_within_another(workspace):
    workspace.write("trace.txt", "0 1 enter test_lost\n" + text_trace(
        "open_one", "test_all test_a test_a work", "test_b close_one"))
    database = workspace.analyze("--test", "test_*", trace="trace.txt")
    assert chains(database) == {"test_lost": {"open_one/b"}, "test_all": {"work/b"},
                                "test_a": {"work/b"}, "test_b": {"close_one/b"}}
    assert database.rows("SELECT duration_ns FROM tests") == [(20,), (70,), (50,), (30,)]


@pytest.mark.parametrize("start", [
    'system("./program child; true");',
    'if (!fork()) execl("./program", "program", "child", NULL); wait(NULL);',
    'pid_t pid; char *words[] = {"program", "child", NULL};'
    'posix_spawn(&pid, "./program", NULL, NULL, words, environ); wait(NULL);'])
@pytest.mark.parametrize("mode", ["linked", "preload"])
def test_a_program_that_a_test_starts_is_that_tests(workspace, start, mode):
    workspace.write("app.c", '#include "tests/suites/subject.h"\n#include <spawn.h>\n'
                    f"void test_a(void) {{ {start} }}\nvoid test_b(void) {{ work(); }}\n"
                    "int main(int argc, char **argv) {\n"
                    "if (argc > 1) in_child(); else test_a(), test_b(); }")
    workspace.trace(workspace.compile("app.c", mode=mode), mode=mode)
    assert chains(workspace.analyze("--test", "test_*")) == {
        "test_a": {"in_child/b"}, "test_b": {"work/b"}}
