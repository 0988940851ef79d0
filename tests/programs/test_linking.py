"""However a program meets the runtime, it never binds to glibc's empty hooks."""
import collections
import struct
import sys
import sysconfig

import pytest

from harness.workspace import COMPILERS, SUBJECTS

SHARED = {"flags": ["-O2", "-fPIC"], "link": ["-shared"]}
USE_LIBRARY = ["-L.", "-lsubject", "-Wl,-rpath,$ORIGIN"]
LIBRARY_TREE = {"on_load": 1, "library_entry": 2, "library_entry;inner": 2, "on_unload": 1}


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("order", [
    "RUNTIME SOURCE",
    "-Wl,--as-needed RUNTIME SOURCE",
    "SOURCE -lc RUNTIME",
    "-lc -Wl,--as-needed RUNTIME SOURCE",
    "-flto -O2 -Wl,--as-needed RUNTIME SOURCE",
    "-static RUNTIME SOURCE",
    "-static-pie -fPIE SOURCE RUNTIME",
    "RUNTIME SOURCE RUNTIME",
])
def test_any_link_order(workspace, compiler, order):
    parts = {"SOURCE": ["-D_GNU_SOURCE", "-I", SUBJECTS.parents[2], SUBJECTS / "steps.c"],
             "RUNTIME": workspace.pkg_config("--libs", *["--static"] * ("-static" in order),
                                             "tranalyze")}
    words = [word for part in order.split() for word in parts.get(part, [part])]
    workspace.run(compiler, "-finstrument-functions", *words, "-o", "program")
    workspace.run("./program", "3")
    assert workspace.analyze().paths() == {"main": 1, "main;step": 3}


def test_linked_program_under_record_counts_once(workspace):
    for mode in ("linked", "static", "pg"):
        workspace.compile(SUBJECTS / "steps.c", mode=mode)
        workspace.trace("./program", "3", mode="preload")
        assert workspace.analyze().paths() == {"main": 1, "main;step": 3}, mode


@pytest.mark.parametrize("mode", ["linked", "preload", "pg"])
def test_plain_program_with_one_instrumented_library(workspace, mode):
    workspace.compile(SUBJECTS / "library.c", mode=mode, output="libsubject.so", **SHARED)
    workspace.compile(SUBJECTS / "library_user.c", mode="plain", link=USE_LIBRARY)
    workspace.trace("./program", mode=mode)
    assert workspace.analyze().paths() == LIBRARY_TREE


def test_library_that_was_not_linked_with_the_runtime(workspace):
    workspace.compile(SUBJECTS / "library.c", mode="preload", output="libsubject.so", **SHARED)
    workspace.compile(SUBJECTS / "library_user.c", flags=["-fno-pie", "-no-pie"], link=USE_LIBRARY)
    workspace.run("./program")
    assert workspace.analyze().paths() == {
        "on_load": 1, "main": 1, "main;library_entry": 2, "main;library_entry;inner": 2,
        "on_unload": 1}


@pytest.mark.parametrize("mode", ["linked", "preload"])
def test_dlopen_searches_the_run_path_of_its_caller(workspace, mode):
    (workspace / "plugins").mkdir()
    workspace.compile(SUBJECTS / "library.c", mode="preload", output="plugins/one.so", **SHARED)
    workspace.compile(SUBJECTS / "library_loader.c", mode=mode,
                      link=["-Wl,-rpath,$ORIGIN/plugins,--enable-new-dtags"])
    workspace.trace("./program", "one.so", mode=mode)
    assert workspace.analyze().calls()["inner"] == 1


@pytest.mark.parametrize("host_mode, host_flag, library_mode", [
    ("linked", "-O2", "preload"), ("preload", "-O2", "preload"), ("plain", "-O2", "linked"),
    ("plain", "-fsanitize=address", "linked"), ("plain", "-DBINDING=RTLD_DEEPBIND", "linked"),
    ("linked", "-DBINDING=RTLD_DEEPBIND", "preload"),
    ("preload", "-DBINDING=RTLD_DEEPBIND", "preload")])
def test_libraries_loaded_in_turn_at_one_address(workspace, host_mode, host_flag, library_mode):
    for name in ("alpha", "omega"):
        workspace.compile(SUBJECTS / "library.c", mode=library_mode, output=f"{name}.so",
                          flags=[*SHARED["flags"], f"-DINNER={name}"], link=SHARED["link"])
    workspace.compile(SUBJECTS / "library_loader.c", mode=host_mode, flags=[host_flag],
                      link=["-Wl,-rpath,$ORIGIN,--disable-new-dtags"])
    names = ["alpha.so", "omega.so", "omega.so"] * 4
    addresses = workspace.trace("./program", *names, mode=host_mode).stdout.split()

    calls = workspace.analyze().calls()
    calls.pop("main", None)
    assert calls == {"alpha": 4, "omega": 8, "library_entry": 12, "on_load": 12, "on_unload": 12}
    users = collections.defaultdict(set)
    for name, address in zip(names, addresses):
        users[address].add(name)
    assert {"alpha.so", "omega.so"} in users.values(), "no address was reused, so nothing is shown"


def test_library_whose_program_headers_were_moved_to_its_end(workspace):
    library = workspace.compile(SUBJECTS / "library.c", output="libsubject.so", **SHARED)
    workspace.compile(SUBJECTS / "library_user.c", mode="plain", link=USE_LIBRARY)
    content = bytearray(library.read_bytes())
    offset, size, count = struct.unpack_from("<Q14xHH", content, 32)
    moved = 1 << 24
    struct.pack_into("<Q", content, 32, moved)
    library.write_bytes(content.ljust(moved, b"\0") + content[offset:offset + size * count])
    workspace.run("./program")
    library.unlink()
    assert workspace.analyze().paths() == LIBRARY_TREE


@pytest.mark.parametrize("compiler", COMPILERS)
def test_plugin_that_brings_the_unwinder(workspace, compiler):
    workspace.compile(SUBJECTS / "throwing_library.cc", compiler, "preload", output="throws.so",
                      **SHARED)
    workspace.compile(SUBJECTS / "library_loader.c")
    workspace.run("./program", "./throws.so", "./throws.so")
    assert workspace.analyze().paths() == {
        "main": 1, "main;library_entry": 2, "main;library_entry;raise_error": 2,
        "main;library_entry;recover": 2}


@pytest.mark.parametrize("order", ["-lgcc_s RUNTIME", "RUNTIME -lgcc_s"])
def test_start_up_leaves_malloc_alone_wherever_the_unwinder_is(workspace, order):
    workspace.write("app.c", """
        #include <stdlib.h>
        void *malloc(size_t bytes) { abort(); }
        int main(void) {}""")
    libraries = [flag for word in order.split()
                 for flag in (workspace.link_flags("linked") if word == "RUNTIME" else [word])]
    workspace.run(workspace.compile("app.c", mode="preload",
                                    link=["-Wl,--no-as-needed", *libraries]))
    assert workspace.analyze().paths() == {"main": 1}


@pytest.mark.parametrize("mode", ["linked", "preload"])
def test_python_extension(workspace, mode):
    workspace.compile(SUBJECTS / "extension.c", mode=mode, output="extension.so",
                      flags=[*SHARED["flags"], "-I", sysconfig.get_path("include")],
                      link=SHARED["link"])
    script = ("import extension, threading\n"
              "threading.Thread(target=extension.compute).start()\n"
              "print(extension.compute())")
    assert workspace.trace(sys.executable, "-c", script, mode=mode).stdout == "42\n"
    assert workspace.analyze().paths() == {"compute": 2, "compute;crunch": 2}


@pytest.mark.parametrize("body", ["bare(); return 0;", "bare(); sound(); _exit(0);"])
@pytest.mark.parametrize("has_returns", [False, True])
def test_one_pg_file_without_return_hooks(workspace, body, has_returns):
    workspace.write("bare.c", "void bare(void) {}")
    workspace.write("app.c", "#include <unistd.h>\nvoid bare(void); void sound(void) {}\n"
                             f"int main(void) {{ sound(); {body} }}")
    workspace.run("gcc", "-c", "-pg", "-mfentry", *["-minstrument-return=call"] * has_returns,
                  "bare.c")
    workspace.run(workspace.compile("app.c", mode="pg", flags=["-O0"], link=["bare.o"]))
    assert ("-minstrument-return=call" in workspace.tranalyze("trace.bin").stdout) != has_returns
