"""A library that binds to libc first, and is not linked with the runtime, is traced too."""
import os

import pytest

from harness.workspace import NOBODY, SUBJECTS

HOST = """
    #include <dlfcn.h>
    #include <unistd.h>
    int main(void) {
        FIRST;
        void *library = dlopen("./subject.so", RTLD_LAZY | RTLD_DEEPBIND);
        ((void (*)(void))dlsym(library, "library_entry"))();
    }"""


def library(workspace, source, output="subject.so", flags=()):
    workspace.compile(source, mode="preload", flags=["-O2", "-fPIC", *flags], link=["-shared"],
                      output=output)


def run_host(workspace, first=""):
    workspace.write("host.c", HOST.replace("FIRST", first))
    assert workspace.run(workspace.compile("host.c")).stderr == ""
    return workspace.analyze()


def test_its_own_plugins_keep_their_names(workspace):
    for name in ("alpha", "omega"):
        library(workspace, SUBJECTS / "library.c", f"{name}.so", [f"-DINNER={name}"])
    workspace.write("manager.c", """
        #include <dlfcn.h>
        void library_entry(void) {
            for (int i = 0; i < 3; i++) {
                void *plugin = dlopen(i ? "./omega.so" : "./alpha.so", RTLD_NOW);
                ((void (*)(void))dlsym(plugin, "library_entry"))();
                dlclose(plugin);
            }
        }""")
    library(workspace, "manager.c")
    calls = run_host(workspace).calls()
    assert (calls["alpha"], calls["omega"]) == (1, 2)


def test_its_jumps_are_seen(workspace):
    workspace.write("jumper.c", """
        #include <setjmp.h>
        static jmp_buf back;
        void leap(void) { longjmp(back, 1); }
        void landed(void) {}
        void library_entry(void) { if (setjmp(back)) landed(); else leap(); }""")
    library(workspace, "jumper.c")
    assert run_host(workspace).paths() == {
        "main": 1, "main;library_entry": 1, "main;library_entry;leap": 1,
        "main;library_entry;landed": 1}


@pytest.mark.skipif(os.geteuid() != 0, reason="it needs root")
def test_after_a_change_of_user(workspace):
    library(workspace, SUBJECTS / "library.c")
    workspace.folder.chmod(0o755)
    assert run_host(workspace, f"if (setuid({NOBODY})) return 1").calls()["inner"] == 1


def test_two_threads_load_at_once(workspace):
    source = SUBJECTS / "deep_loads_at_once.c"
    library(workspace, SUBJECTS / "library.c")
    library(workspace, source, "outer.so", ["-DLIBRARY"])
    workspace.run(workspace.compile(source, link=["-rdynamic"]))
    assert workspace.analyze().calls()["on_load"] == 1
