"""A traced program can still be run under valgrind and gdb."""
from harness.workspace import SUBJECTS


def test_valgrind_finds_nothing(workspace):
    workspace.compile(SUBJECTS.parent / "basics/busy_threads.c")
    workspace.run("valgrind", "--quiet", "--error-exitcode=1", "--leak-check=full", "./program")
    paths = workspace.analyze().paths()
    assert (paths["worker;step"], paths["worker;recovered"]) == (1200000, 4)


def test_gdb_stops_shows_the_stack_and_goes_on(workspace):
    workspace.compile(SUBJECTS / "steps.c", flags=["-O0"])
    commands = ["break step", "run 1000", "backtrace", "delete", "continue"]
    shown = workspace.run("gdb", "-nx", "-batch", *(f"-ex={command}" for command in commands),
                          "./program").stdout
    assert " in main (" in shown
    assert "exited normally" in shown
    assert workspace.analyze().paths() == {"main": 1, "main;step": 1000}
