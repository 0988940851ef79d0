"""--libcalls among other things that watch or use libc."""
from harness.workspace import SUBJECTS

# The sanitized suite turns that off.
CHECKING_LEAKS = ["--", "env", "ASAN_OPTIONS=detect_leaks=1:verify_asan_link_order=0", "./program"]


def test_leak_sanitizer_still_excuses_the_dynamic_linker(workspace):
    workspace.compile(SUBJECTS / "library_calls.c", mode="preload", flags=["-fsanitize=address"])
    assert workspace.tranalyze("record", "--libcalls=alloc", *CHECKING_LEAKS).stderr == ""
    assert workspace.analyze().paths()["main;allocate;malloc"] == 1


def test_leak_sanitizer_still_sees_who_allocates(workspace):
    workspace.write("app.c", "#include <stdlib.h>\nvoid known_leak(void) { malloc(7); }\n"
                             "int main(void) { for (int i = 0; i < 9; i++) known_leak(); }")
    workspace.write("known.txt", "leak:known_leak\n")
    workspace.compile("app.c", mode="preload", flags=["-fsanitize=address", "-fno-builtin"])
    assert "Suppressions used" in workspace.tranalyze(
        "record", "--libcalls=alloc", *CHECKING_LEAKS,
        env={"LSAN_OPTIONS": "suppressions=known.txt"}).stderr


def test_mutex_whose_holder_died_names_no_holder(workspace):
    workspace.compile(SUBJECTS / "dead_holder.c", mode="preload")
    workspace.tranalyze("record", "--libcalls=locks", "./program")
    assert workspace.analyze().paths()["main;pthread_mutex_lock"] == 2
    # Only the first lock, for which the dead thread's tid was still in the mutex.
    assert workspace.tranalyze("dump").stdout.count("held by tid") == 1
