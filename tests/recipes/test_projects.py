"""Runs the very text of docs/projects.md on a program with a static and a shared library."""
import re
import shutil
from dataclasses import dataclass

import pytest
from harness import outside
from harness.manual import code_blocks
from harness.workspace import CXX_COMPILERS, TESTS

PATHS = {"main": 1, "main;count_words": 1, "main;count_words;is_blank": 13,
         "main;total_area": 1, "main;total_area;shapes::area": 2}
OUTPUT = "8\n"
STRICT = "-Wl,--as-needed,--no-undefined,--gc-sections"
LONG = pytest.mark.long


@dataclass
class System:
    heading: str
    files: list  # those that take the section's blocks, in order
    program: str
    plain_build: str
    runner: str
    install: str = ""


SYSTEMS = {
    "make": System("Make", ["Makefile"], "./app", "make", "make"),
    "cmake": System("CMake", ["CMakeLists.txt"], "traced/app",
                    "cmake -B traced && cmake --build traced", "ctest",
                    'DESTDIR="$PWD/root" cmake --install traced'),
    "meson": System("Meson", ["meson_options.txt", "meson.build"], "traced/app",
                    "meson setup traced && meson compile -C traced", "meson test",
                    'DESTDIR="$PWD/root" meson install -C traced'),
}


def blocks(heading):
    return code_blocks("docs/projects.md", heading)


def copy_project(workspace, name, compiler="gcc"):
    outside.program(name)
    shutil.copytree(TESTS / "recipes/project", workspace.folder, dirs_exist_ok=True)
    # The suite itself may run under make, with a user's flags.
    for variable in ("MAKEFLAGS", "MFLAGS", "CFLAGS", "CXXFLAGS", "LDFLAGS", "PKG_CONFIG_PATH"):
        workspace.environment.pop(variable, None)
    workspace.environment.update(CC=compiler, CXX=CXX_COMPILERS[compiler], CCACHE_DISABLE="1",
                                 PREFIX=str(workspace.prefix))


def add_recipe(workspace, system):
    """Returns the commands that follow the recipe."""
    *pieces, commands = blocks(system.heading)
    for name, piece in zip(system.files, pieces, strict=True):
        before = (workspace / name).read_text() if (workspace / name).exists() else "# RECIPE"
        workspace.write(name, before.replace("# RECIPE", piece))
    return commands


def shell(workspace, *scripts, **options):
    return workspace.run("sh", "-ec", "\n".join(scripts), timeout=180, **options)


def find_tranalyze():
    return blocks("Tracing a Make, CMake or Meson project")[0]


@pytest.mark.parametrize("name, compiler, flags", [
    ("make", "gcc", "-flto"), ("make", "clang", ""),
    ("cmake", "gcc", ""), ("meson", "clang", ""),
    *(pytest.param(*case, marks=LONG) for case in [
        ("make", "gcc", ""), ("make", "clang", "-flto"),
        ("cmake", "clang", ""), ("cmake", "gcc", "-flto"), ("cmake", "clang", "-flto"),
        ("meson", "gcc", ""), ("meson", "gcc", "-flto"), ("meson", "clang", "-flto")])])
def test_the_switch_traces_the_program_its_tests_and_its_installed_copy(
        workspace, name, compiler, flags):
    system = SYSTEMS[name]
    copy_project(workspace, name, compiler)
    workspace.environment.update(CFLAGS=flags, CXXFLAGS=flags, LDFLAGS=f"{flags} {STRICT}")
    assert shell(workspace, find_tranalyze(), add_recipe(workspace, system)).stdout.endswith(OUTPUT)
    database = workspace.analyze()
    assert database.paths() == PATHS
    assert database.value("SELECT count(*) FROM functions WHERE line IS NULL") == 0

    [suite] = [line for line in blocks("A test suite")[0].splitlines()
               if f"-- {system.runner} " in line]
    shell(workspace, find_tranalyze(), suite)
    assert workspace.analyze().paths() == {path: 2 * calls for path, calls in PATHS.items()}

    if system.install:
        shell(workspace, "rm trace.bin", system.program, blocks("The second run")[0])
        assert workspace.analyze().paths()["main"] == 1
        shell(workspace, system.install, "rm -r traced trace.bin", "root/usr/local/bin/app")
        assert workspace.analyze().paths() == PATHS


@pytest.mark.parametrize("name", ["make", pytest.param("cmake", marks=LONG),
                                  pytest.param("meson", marks=LONG)])
def test_without_the_switch_the_build_is_untouched(workspace, name):
    system = SYSTEMS[name]
    copy_project(workspace, name)
    commands = add_recipe(workspace, system)
    workspace.environment["PKG_CONFIG_LIBDIR"] = str(workspace.folder)
    refusal = shell(workspace, commands, status=None)
    assert refusal.returncode != 0 and "tranalyze" in refusal.stdout + refusal.stderr

    shell(workspace, "rm -rf traced", system.plain_build)
    assert workspace.run(system.program).stdout == OUTPUT
    for binary in (workspace / system.program, *workspace.folder.rglob("libshapes.so")):
        assert not re.search(b"__cyg_profile|libtrace", binary.read_bytes())


@pytest.mark.parametrize("name, compiler", [
    ("make", "gcc"), ("make", "clang"),
    pytest.param("cmake", "gcc", marks=LONG), pytest.param("meson", "gcc", marks=LONG)])
def test_with_no_change_to_the_project(workspace, name, compiler):
    copy_project(workspace, name, compiler)
    flags, *builds = blocks("With no change to the project")
    if compiler == "clang":
        flags += re.search("`(cxx=.*?)`", (TESTS.parent / "docs/projects.md").read_text())[1]
    [build] = [each for each in builds if re.search(rf"\b{name} ", each)]
    assert shell(workspace, flags, build).stdout.endswith(OUTPUT)
    assert workspace.analyze().paths() == PATHS
