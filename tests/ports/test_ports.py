"""Traces programs on aarch64 and with musl, and analyzes them here."""
import pytest

from harness.workspace import SUBJECTS, TESTS
from programs import test_programs

SIGNED = "-mbranch-protection=standard"
# A program in tests/programs, and its build as that program's first comment would give it.
CASES = {
    "aarch64": f"""
        basics/calls.c gcc linked
        basics/calls.c clang preload {SIGNED}
        basics/clock.c gcc linked
        basics/busy_threads.c gcc static
        jumps/spellings.c gcc linked {SIGNED}
        jumps/spellings.c gcc preload -D_FORTIFY_SOURCE=2
        jumps/copied_buffer.c gcc static
        exceptions/cleanup.cc gcc static {SIGNED}
        exceptions/cleanup.cc clang preload
        exceptions/cleanup.cc clang linked -static-libgcc -static-libstdc++ {SIGNED}
        fibers/interleaved.c gcc linked {SIGNED}
        fibers/context_as_jump.c gcc preload
        signals/interrupted_hooks.c gcc linked
        signals/alternate_stack.c gcc linked {SIGNED}
        endings/cancel_cleanup.c gcc linked {SIGNED}
        endings/cancel_cleanup.c clang linked
        endings/stack_overflow.c gcc linked
        processes/child_crash.c gcc linked
        processes/fork.c gcc linked
        processes/vfork.c gcc linked {SIGNED}
        processes/vfork.c gcc static
        tail_calls/chain.c clang linked {SIGNED}
        tail_calls/untraced_target.c clang linked
        tail_calls/signal_after_untraced.c clang linked
        tail_calls/late_arguments.c clang linked -fstack-protector-all
        ../ports/guarded_branches.c gcc linked {SIGNED} -Wl,-z,now
    """,
    "musl": """
        basics/calls.c gcc linked
        basics/calls.c gcc static
        basics/calls.c gcc pg
        basics/busy_threads.c gcc linked
        basics/thread_names.c gcc static
        jumps/spellings.c gcc linked
        jumps/spellings.c gcc static
        jumps/copied_buffer.c gcc linked -O0
        signals/bus_masks.c gcc linked
        signals/interrupted_hooks.c gcc linked
        endings/cancel_anywhere.c gcc linked
        endings/exit_from_depth.c gcc linked
        endings/stack_overflow.c gcc static
        processes/fork.c gcc linked
        processes/vfork.c gcc static
        processes/exec.c gcc linked
        surroundings/constructors.c gcc linked
        surroundings/own_allocator.c gcc linked -fno-builtin
    """,
}


def every_case():
    for port, table in CASES.items():
        for name, *words in map(str.split, table.strip().splitlines()):
            yield pytest.param(port, TESTS / "programs" / name, words,
                               id="-".join([port, name, *words[:2]]))


@pytest.mark.parametrize("port, source, words", every_case())
def test_program(ported, source, words):
    test_programs.test_program(ported, source, test_programs.directives(source), words)


@pytest.mark.parametrize("port", CASES)
def test_names_and_lines_of_a_loaded_library(ported):
    ported.compile(SUBJECTS / "library.c", flags=["-O2", "-fPIC"], link=["-shared"],
                   output="subject.so")
    ported.compile(SUBJECTS / "library_loader.c")
    ported.trace("./program", "./subject.so")
    database = ported.analyze()
    assert database.paths()["main;library_entry;inner"] == 1
    for name, file, text in [("main", "library_loader.c", "int main("),
                             ("inner", "library.c", "LEAF(INNER)")]:
        [(path, line)] = database.rows(f"SELECT file, line FROM functions WHERE name = '{name}'")
        assert path == str(SUBJECTS / file)
        assert text in (SUBJECTS / file).read_text().splitlines()[line - 1]
    assert database.rows("SELECT exit_code FROM processes") == [(0,)]


@pytest.mark.parametrize("port", ["aarch64"])
def test_deeply_bound_library_that_is_not_linked(ported):
    ported.compile(SUBJECTS / "library.c", mode="preload", flags=["-O2", "-fPIC"],
                   link=["-shared"], output="subject.so")
    ported.compile(SUBJECTS / "library_loader.c", flags=["-O2", "-DBINDING=RTLD_DEEPBIND"])
    ported.trace("./program", "./subject.so")
    assert ported.analyze().paths()["main;library_entry;inner"] == 1


@pytest.mark.parametrize("port", CASES)
def test_settings(ported):
    ported.compile(SUBJECTS / "steps.c")
    for name, value in [("RING", "64M"), ("MAX_SIZE", "64M"), ("CLOCK", "monotonic")]:
        result = ported.trace("./program", "100000", env={f"LIBTRACE_{name}": value})
        assert result.stderr == ""
        assert ported.analyze().paths() == {"main": 1, "main;step": 100000}, value


@pytest.mark.parametrize("port", CASES)
def test_probes_and_library_calls(ported):
    libcalls = ported.installed / "lib/tranalyze/libtrace-libcalls.so"
    ported.compile(SUBJECTS / "probes.c", link=["-Wl,--no-as-needed", libcalls])
    ported.trace("./program", env={"LIBTRACE_LIBCALLS": "locks"})
    database = ported.analyze()
    assert database.rows("SELECT name, count FROM probe_totals ORDER BY 1") == [
        ("nap", 2), ("round", 60000), ("touch", 2), ("work", 2)]
    assert database.calls()["pthread_join"] >= 1


@pytest.mark.parametrize("port", CASES)
def test_library_calls_offer_only_what_libc_has(ported):
    listed = ported.run("nm", "--dynamic", "--defined-only",
                        ported.installed / "lib/tranalyze/libtrace-libcalls.so").stdout
    names = [line.split()[2].partition("@")[0] for line in listed.splitlines() if " T " in line]
    assert "read" in names
    ported.write("app.c", "int main(void) { return 0; }")
    ported.compile("app.c", mode="plain", link=[f"-Wl,--require-defined={name}" for name in names])


@pytest.mark.parametrize("port", ["aarch64"])
def test_linking_keeps_branch_protection(ported):
    for name in ("libtrace-stubs.o", "libtrace.a"):
        notes = ported.run("readelf", "--notes", ported.installed / "lib/tranalyze" / name).stdout
        assert "BTI, PAC" in notes


@pytest.mark.parametrize("port", ["aarch64"])
def test_installs_only_what_works_there(ported):
    assert not (ported.installed / "bin").exists()
    assert [path.name for path in ported.installed.glob("lib/pkgconfig/*")] == ["tranalyze.pc"]


@pytest.mark.parametrize("port", ["aarch64"])
def test_a_change_chooses_its_own_tests(ported):
    ported.write("app.c", "void used(void)\n{\n}\nvoid test_a(void) { used(); }\n"
                 "void test_b(void) {}\nint main(void) { test_a(); test_b(); }")
    ported.compile("app.c")
    ported.trace("./program")
    result = ported.tranalyze("tests", "--test", "test_*", "--changed", "-",
                              input="--- app.c\n+++ app.c\n@@ -2 +2 @@\n-{\n+{;\n")
    assert result.stdout == "test_a\n"
