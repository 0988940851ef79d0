"""Functions get their names and lines from whatever is left of the build, and never wrong ones."""
import os
import re
import shutil
from pathlib import Path

import pytest

from harness.workspace import COMPILERS

PROGRAMS = Path(__file__).resolve().parent / "names"
APP = """static __attribute__((noinline)) void f(void) { __asm__(""); }
int main(void) { f(); return 0; }
"""
NO_BUILD_ID = ["-Wl,--build-id=none"]


def marked_calls(source):
    """(caller, callee, file, line) for each "caller > callee" in a comment after code."""
    return {(*call.split(" > "), str(source), number)
            for number, line in enumerate(source.read_text().splitlines(), 1)
            for comment in re.findall(r"; +/[*/] (.+ > .+?)(?: \*/)?$", line)
            for call in comment.split(", ")}


def call_lines(database):
    return set(database.rows("""
        SELECT caller.name, callee.name, site.file, site.line FROM call_sites site
        JOIN functions caller ON caller.id = caller_id
        JOIN functions callee ON callee.id = callee_id"""))


def definitions(database):
    return set(database.rows("SELECT name, file, line FROM functions"))


def complaints(database):
    return [text for (text,) in
            database.rows("SELECT detail FROM anomalies WHERE kind = 'no_symbols'")]


def build_app(workspace, **options):
    workspace.write("app.c", APP)
    return workspace.compile("app.c", **options)


def assert_app_is_resolved(workspace, *arguments):
    database = workspace.analyze(*arguments)
    source = str(workspace / "app.c")
    assert definitions(database) == {("f", source, 1), ("main", source, 2)}
    assert call_lines(database) == {("main", "f", source, 2)}
    assert complaints(database) == []


def assert_app_has_only_names(workspace, cause):
    database = workspace.analyze()
    assert definitions(database) == {("f", None, None), ("main", None, None)}
    assert call_lines(database) == {("main", "f", None, None)}
    [complaint] = complaints(database)
    assert cause in complaint


def split_off_debug_file(workspace, path, link):
    (workspace / path).parent.mkdir(parents=True, exist_ok=True)
    workspace.run("objcopy", "--only-keep-debug", "program", path)
    workspace.run("objcopy", "--strip-all", *[f"--add-gnu-debuglink={path}"] * link, "program")


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -gdwarf-4", "-O2 -flto", "-O2 -gz",
                                   "-O2 -gsplit-dwarf"])
def test_every_shape_of_call_has_its_line(workspace, compiler, flags):
    source = PROGRAMS / "lines.c"
    workspace.trace(workspace.compile(source, compiler, flags=flags.split()))
    database = workspace.analyze()
    from_libc = {("main", "compare", None, None), ("main", "handle", None, None)}
    assert call_lines(database) == marked_calls(source) | from_libc
    for name, file, line in definitions(database):
        assert f" {name}(" in Path(file).read_text().splitlines()[line - 1]
    assert complaints(database) == []


def test_tail_call_has_the_line_of_its_jump(workspace):
    source = workspace.write("app.c", """
        volatile int work;
        __attribute__((noipa)) int last(int n) { return work + n; }
        __attribute__((noipa)) int first(int n) {
            work++;
            return last(n + 1); /* first > last */
        }
        int main(void) {
            work = first(1); /* main > first */
        }""")
    workspace.trace(workspace.compile("app.c", mode="pg"))
    assert call_lines(workspace.analyze()) == marked_calls(source)


@pytest.mark.parametrize("compiler, flags", [("gcc", "-O2"), ("clang", "-O0")])
def test_cxx_functions(workspace, compiler, flags):
    source = PROGRAMS / "shapes.cc"
    workspace.trace(workspace.compile(source, compiler, flags=[flags]))
    database = workspace.analyze()
    assert marked_calls(source) <= call_lines(database)
    assert {signature for (signature,) in database.rows(
        "SELECT signature FROM functions WHERE name IN ('geometry::scale', 'geometry::twice')")
    } == {"geometry::scale(int)", "geometry::scale(double)",
          "int geometry::twice<int>(int)", "double geometry::twice<double>(double)"}
    [(file, line)] = database.rows(
        "SELECT file, line FROM functions WHERE name GLOB 'main::*::operator()'")
    assert "auto lambda" in Path(file).read_text().splitlines()[line - 1]


def test_fortran_procedures(workspace):
    workspace.write("app.f90", """module solver
        contains
            subroutine step()
            end subroutine
        end module
        program app
            use solver
            call step()
        end program""")
    workspace.run("gfortran", "-g", "-finstrument-functions", "app.f90", "-o", "program",
                  *workspace.link_flags("linked"))
    workspace.trace(workspace / "program")
    assert ("MAIN__", "solver::step", str(workspace / "app.f90"), 8) in call_lines(
        workspace.analyze())


def test_static_functions_of_one_name_stay_apart(workspace):
    workspace.write("src/other.c", "\n\n" + APP.replace("main", "other"))
    workspace.run("gcc", "-g", "-finstrument-functions", "-c", "src/../src/other.c")
    workspace.trace(build_app(workspace, link=["other.o", "-Wl,-init=other"], mode="preload"),
                    mode="preload")
    assert {row for row in definitions(workspace.analyze()) if row[0] == "f"} == {
        ("f", str(workspace / "app.c"), 1), ("f", str(workspace / "src/other.c"), 3)}


def test_function_known_by_its_plt_entry(workspace):
    library = workspace.write("part.c", "\nvoid part(void) {}")
    workspace.run("gcc", "-g", "-finstrument-functions", "-shared", "-fPIC", library,
                  "-o", "libpart.so")
    source = workspace.write("app.c", """void part(void);
        void (*volatile pointer)(void);
        int main(void) { pointer = part; pointer(); }""")
    workspace.trace(workspace.compile("app.c", flags=["-fno-pie", "-no-pie"],
                                      link=[workspace / "libpart.so"]))
    database = workspace.analyze()
    assert ("part", str(library), 2) in definitions(database)
    assert call_lines(database) == {("main", "part", str(source), 3)}


def test_function_inlined_from_a_libc_header(workspace):
    source = workspace.write("app.c", """#include <stdlib.h>
        int main(int count, char **words) { return count > 1 ? atoi(words[1]) : 1; }""")
    workspace.trace(workspace.compile("app.c", "clang"), "0")
    database = workspace.analyze()
    assert call_lines(database) == {("main", "atoi", str(source), 2)}
    assert database.value(
        "SELECT file FROM functions WHERE name = 'atoi'") == "/usr/include/stdlib.h"
    assert complaints(database) == []


@pytest.mark.parametrize("link", [[], NO_BUILD_ID])
def test_rebuilt_program_gives_no_lines_until_its_copy_is_shown(workspace, link):
    program = build_app(workspace, link=link)
    workspace.trace(program)
    assert_app_is_resolved(workspace)
    shutil.copy2(program, workspace.write("kept builds/monday", ""))
    workspace.write("app.c", "\n\nint added;\n" + APP)
    workspace.compile("app.c", link=link)
    assert_app_has_only_names(workspace, "has changed")
    assert_app_is_resolved(workspace, "--symbols", "kept builds")


def test_deleted_program_keeps_its_names(workspace):
    program = build_app(workspace)
    workspace.trace(program)
    program.unlink()
    assert_app_has_only_names(workspace, "is gone")


def test_missing_dwo_file_is_reported_and_a_pipe_is_not_waited_on(workspace):
    workspace.trace(build_app(workspace, flags=["-gsplit-dwarf"]))
    (workspace / "program.dwo").unlink()
    assert_app_has_only_names(workspace, ".dwo")
    os.mkfifo(workspace / "program.dwo")
    assert_app_has_only_names(workspace, ".dwo")


def test_build_without_debug_information_is_no_anomaly(workspace):
    workspace.trace(build_app(workspace, flags=["-g0"]))
    database = workspace.analyze()
    assert definitions(database) == {("f", None, None), ("main", None, None)}
    assert complaints(database) == []


@pytest.mark.parametrize("link", [[], NO_BUILD_ID])
@pytest.mark.parametrize("path", ["app.dbg", ".debug/app.dbg"])
def test_debug_link_is_followed_and_checked(workspace, path, link):
    program = build_app(workspace, link=link)
    split_off_debug_file(workspace, path, link=True)
    workspace.trace(program)
    assert_app_is_resolved(workspace)
    workspace.write("app.c", "int added;\n" + APP)
    workspace.compile("app.c", link=link, output=path)
    assert {file for _, file, _ in definitions(workspace.analyze())} == {None}


def test_stripped_program_is_named_by_offset_until_its_debug_file_is_shown(workspace):
    program = build_app(workspace, link=["-Wl,--build-id=0xabcdef0123456789"])
    offsets = re.findall(r"^0*(\w+) [tT] (?:f|main)$", workspace.run("nm", program).stdout, re.M)
    split_off_debug_file(workspace, "debug/.build-id/ab/cdef0123456789.debug", link=False)
    workspace.trace(program)
    database = workspace.analyze()
    assert database.calls() == {f"program+0x{offset}": 1 for offset in offsets}
    [complaint] = complaints(database)
    assert "--symbols" in complaint
    assert_app_is_resolved(workspace, "--symbols", "debug")


def test_generated_code_is_named_by_its_perf_map(workspace):
    workspace.trace(workspace.compile(PROGRAMS / "generated.c"))
    database = workspace.analyze()
    assert any(name.startswith("generated+0x") for name in database.calls())
    assert "perf-PID.map" in complaints(database)[0]
    database = workspace.analyze("--symbols", ".")
    assert database.paths() == {"main": 1, "main;compiled loop": 1}
    assert complaints(database) == []
