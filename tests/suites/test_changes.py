"""--changed chooses the tests that a diff may affect, and errs on the safe side."""
import re

import pytest

LIBRARY = """\
#include "sums.h"
int base = 0;

int add(int left, int right)
{
    return base + left + right;
}

static int twice(int number)
{
    return number * 2;
}

int quadruple(int number)
{
    return twice(twice(number));
}

int unused(void)
{
    return 7;
}

__attribute__((no_instrument_function)) int unseen(void)
{
    return 8;
}

int start(void)
{
    return 9;
}
"""
SUITE = """\
#include <gtest/gtest.h>
extern "C" {
#include "sums.h"
}
static int started = start();

TEST(Sums, Adds)
{
    EXPECT_EQ(add(1, 2), 3);
}

TEST(Sums, Quadruples)
{
    EXPECT_EQ(quadruple(2), unseen());
}
"""
SOURCE = "src/my süms.c"
FILES = {SOURCE: LIBRARY, "suite.cc": SUITE, "Makefile": "all:\n", "README.md": "Sums.\n",
         "src/sums.h": "int add(int, int), quadruple(int), unseen(void), start(void);\n"}
BOTH = ["Sums.Adds", "Sums.Quadruples"]


class Project:
    def __init__(self, workspace, compiler, *flags):
        self.workspace = workspace
        for name, text in FILES.items():
            workspace.write(name, text)
        workspace.run("git", "init", "-q")
        workspace.run("git", "add", ".")
        workspace.run("git", "-c", "user.name=t", "-c", "user.email=t@t", "commit", "-qm", "first")
        workspace.run(compiler, "-g", *flags, "-c", SOURCE, "-o", "sums.o")
        workspace.trace(workspace.compile("suite.cc", flags=["-Isrc"],
                                          link=["sums.o", "-lgtest_main", "-lgtest"]))
        workspace.analyze()
        # By the time of the question, the traced build is gone.
        (workspace / "program").rename(workspace / "rebuilt")

    def diff(self, name, old, new, *options):
        assert old in FILES[name]
        self.workspace.write(name, FILES[name].replace(old, new, 1))
        text = self.workspace.run("git", "diff", *options).stdout
        self.workspace.write(name, FILES[name])
        return text

    def ask(self, diff, form="names", **options):
        return self.workspace.tranalyze("tests", "--changed", "-", "--format", form, input=diff,
                                        **options)

    def chosen(self, diff, form="names"):
        return self.ask(diff, form).stdout.splitlines()


@pytest.mark.parametrize("compiler, level", [("gcc", "-O0"), ("gcc", "-O2"), ("clang", "-O2")])
def test_lines_choose_their_functions_tests(workspace, compiler, level):
    project = Project(workspace, compiler, level, "-finstrument-functions")
    for old, new, chosen, remark in [
        ("left + right", "left - right", ["Sums.Adds"], "1 of 2"),
        ("    return number * 2", "    number++;\n    return number * 2", BOTH[1:], "1 of 2"),
        ("return 7", "return 6", [], "0 of 2"),
        ("return 8", "return 6", BOTH, "without a hook"),
        ("return 9", "return 6", BOTH, "2 of 2"),
        ("base = 0", "base = 1", BOTH, "süms.c:2 is not within"),
        ("\nint unused", "int more;\nint unused", BOTH, "not within"),
        ("    return 7", "#define twice(x) x\n    return 7", BOTH, "beyond its function"),
    ]:
        for options in ([], ["-U0"], ["--no-prefix"]):
            result = project.ask(project.diff(SOURCE, old, new, *options))
            assert (result.stdout.splitlines(), remark in result.stderr) == (chosen, True), new


def test_hooks_added_after_inlining_hide_calls(workspace):
    project = Project(workspace, "clang", "-O2", "-finstrument-functions-after-inlining")
    assert "Sums.Quadruples" in project.chosen(project.diff(SOURCE, "number * 2", "number * 3"))


def test_diffs_and_formats(workspace):
    project = Project(workspace, "gcc", "-finstrument-functions")
    one = project.diff(SOURCE, "left + right", "left - right")
    none = project.diff(SOURCE, "return 7", "return 6")
    everything = project.diff("Makefile", "all", "any")
    workspace.write(f"{SOURCE}.orig", LIBRARY.replace("left + right", "left"))
    plain = workspace.run("diff", "-u", f"{SOURCE}.orig", SOURCE, status=1).stdout
    for diff in (one, one.replace("\n", "\r\n"), one.replace("\n", "\r"), "\ufeff" + one,
                 one.replace("\n \n", "\n\n"),
                 f"Subject: x\n\n- a point\n---\n{one}-- \n2.39\n", plain):
        assert project.chosen(diff, "gtest") == ["Sums.Adds"]
    for diff in (none, "", project.diff("README.md", "Sums", "Adds")):
        assert [project.chosen(diff, form) for form in ("names", "gtest", "ctest")] == [
            [], ["-*"], ["^$"]]
    for diff in (everything, project.diff("src/sums.h", "int add", "long add")):
        assert [project.chosen(diff, form) for form in ("names", "gtest", "ctest")] == [
            BOTH, ["*"], ["."]]
    assert project.chosen(one + none) == BOTH

    workspace.write("CTestTestfile.cmake", "".join(f"add_test({name} true)\n" for name in BOTH))
    for diff, count in ((none, 0), (one, 1), (everything, 2)):
        [pattern], [expression] = project.chosen(diff, "gtest"), project.chosen(diff, "ctest")
        assert workspace.run("./rebuilt", f"--gtest_filter={pattern}", env={
            "LIBTRACE_DISABLE": "1"}).stdout.count("[ RUN ") == count
        assert f"Total Tests: {count}" in workspace.run("ctest", "-N", "-R", expression).stdout

    added = project.diff("suite.cc", "TEST(Sums, Q", "TEST(Sums, Is)\n{\n}\n\nTEST(Sums, Q")
    assert project.chosen(added) == [*BOTH, "Sums.Is"]
    assert project.chosen(added, "gtest") == ["*"]
    for command, remark in ((["mv", SOURCE, "src/other.c"], "süms.c was renamed"),
                            (["rm", SOURCE], "süms.c was deleted"),
                            (["add", f"{SOURCE}.orig"], "orig is new")):
        workspace.run("git", *command)
        result = project.ask(workspace.run("git", "diff", "HEAD").stdout)
        assert (result.stdout.splitlines(), remark in result.stderr) == (BOTH, True)
        workspace.run("git", "reset", "-q", "--hard")

    for diff, problem in (("hello\n", "not a unified diff"), (one[:-30], "lines that it counts")):
        result = project.ask(diff, "gtest", status=1)
        assert result.stdout == "" and problem in result.stderr
    narrowed = workspace.tranalyze("tests", "--changed", "-", "--skip", "add", input=one)
    assert narrowed.stdout.splitlines() == BOTH


def test_a_thread_that_outlives_its_test_may_serve_the_others(workspace):
    workspace.write("pool.c", """#include <pthread.h>
        #include <unistd.h>
        int asks[2], answers[2];
        void serve(void)
        {
            write(answers[1], "", 1);
        }
        void *loop(void *byte) { while (read(asks[0], &byte, 1)) serve(); return 0; }
        void ask(void) { char byte; write(asks[1], "", 1); read(answers[0], &byte, 1); }
        void test_a(void) { pthread_t thread; pthread_create(&thread, 0, loop, 0); ask(); }
        void test_b(void) { ask(); }
        int main(void) { pipe(asks); pipe(answers); test_a(); test_b(); }""")
    workspace.trace(workspace.compile("pool.c", flags=["-w"]))
    workspace.analyze("--test", "test_*")
    result = workspace.tranalyze("tests", "--changed", "-",
                                 input="--- pool.c\n+++ pool.c\n@@ -6 +6 @@\n-a\n+b\n")
    assert result.stdout.split() == ["test_a", "test_b"] and "pool.c" not in result.stderr


def test_a_run_that_died_cannot_tell_what_to_leave_out(workspace):
    workspace.write("app.c", "void idle(void)\n{\n}\nvoid test_a(void) { __builtin_trap(); }\n"
                    "int main(void) { test_a(); }")
    workspace.trace(workspace.compile("app.c"), status=None)
    result = workspace.tranalyze("tests", "--test", "test_*", "--changed", "-", "--format", "ctest",
                                 input="--- app.c\n+++ app.c\n@@ -2 +2 @@\n-{\n+{;\n")
    assert result.stdout == ".\n" and "later tests are unknown" in result.stderr


def test_a_trace_that_lacks_calls_chooses_every_test(workspace):
    project = Project(workspace, "gcc", "-finstrument-functions")
    diff = project.diff(SOURCE, "return 7", "return 6")
    assert project.chosen(diff) == []
    workspace.run("sqlite3", "trace.db", "INSERT INTO anomalies (kind, count) VALUES ('lost', 1)")
    result = project.ask(diff)
    assert result.stdout.split() == BOTH and "lost or damaged" in result.stderr
    assert "lost or damaged" in workspace.tranalyze("export", "-f", "chrome").stdout


LAMBDA = """\
void work(int) noexcept(false);
void (*handler)(int);
void install()
{
    handler = [](int number) {
        work(number);
        work(2);
    };
    work(0);
}
void test_installs() { install(); }
void test_handles() { handler(1); }
void test_neither() {}
int main() { test_installs(); test_handles(); test_neither(); }
"""


@pytest.mark.parametrize("flags", [["-O0"], ["-O2"], ["-O2", "-gdwarf-4"]])
def test_a_lambda_is_a_function_of_its_own_also_with_a_cold_part(workspace, flags):
    workspace.write("app.cc", LAMBDA)
    workspace.write("work.cc", "void work(int) {}")
    workspace.run("g++", "-c", "work.cc")
    workspace.trace(workspace.compile("app.cc", flags=flags, link=["work.o"]))
    workspace.analyze("--test", "test_*")
    assert ("clEi.cold" in workspace.run("nm", "program").stdout) == ("-O2" in flags)
    diff = "--- app.cc\n+++ app.cc\n@@ -6 +6 @@\n-        work(number);\n+        work(1);\n"
    chosen = workspace.tranalyze("tests", "--changed", "-", "--format", "names", input=diff).stdout
    assert "test_handles" in chosen and "test_neither" not in chosen
    assert "operator()" not in workspace.tranalyze("tests", "--unreached").stdout


def test_ctest_is_asked_for_its_own_names(workspace):
    project = Project(workspace, "gcc", "-finstrument-functions")
    diff = project.diff(SOURCE, "left + right", "left - right")
    assert "CTest lists no tests" in project.ask(diff, "ctest").stderr
    (workspace / "rebuilt").rename(workspace / "program")
    workspace.write("CMakeCache.txt", "")
    workspace.write("CTestTestfile.cmake", "".join(f"add_test({test})\n" for test in [
        "whole ./program", "one ./program --gtest_filter=Sums.Adds", "script sh run.sh",
        "other ./program --gtest_filter=Sums.Quadruples"]))
    [expression] = project.chosen(diff, "ctest")
    listed = workspace.run("ctest", "-N", "-R", expression).stdout
    assert re.findall(r"#\d+: (\w+)", listed) == ["whole", "one", "script"]


@pytest.mark.parametrize("options, remark", [
    (["--skip", "used"], "lacks calls"), (["--depth", "2"], "lacks calls"),
    (["--clock", "sampled"], "the wrong test")])
def test_a_partial_or_sampled_recording_chooses_every_test(workspace, options, remark):
    workspace.write("app.c", "void used(void)\n{\n}\nvoid test_a(void) { used(); }\n"
                    "void test_b(void) {}\nint main(void) { test_a(); test_b(); }")
    workspace.tranalyze("record", *options, "--", workspace.compile("app.c"))
    result = workspace.tranalyze("tests", "--test", "test_*", "--changed", "-", "--format", "ctest",
                                 input="--- app.c\n+++ app.c\n@@ -2 +2 @@\n-{\n+{;\n")
    assert result.stdout == ".\n" and remark in result.stderr
