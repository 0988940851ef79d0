"""A folder in which a test does what a user does: compile, run, analyze."""
import os
import shlex
from pathlib import Path

from harness import process
from harness.database import Database

TESTS = Path(__file__).resolve().parent.parent
SUBJECTS = TESTS / "programs/subjects"
NOBODY = 65534
COMPILERS = ("gcc", "clang")
CXX_COMPILERS = {"gcc": "g++", "clang": "clang++"}
PG_FLAGS = ["-pg", "-mfentry", "-minstrument-return=call"]
PKG_CONFIG_ARGUMENTS = {
    "linked": ["tranalyze"],
    "static": ["--static", "tranalyze"],
    "pg": ["tranalyze-pg"],
}


def instrumenting_flags(driver, mode):
    if mode == "plain":
        return []
    if mode == "pg":
        return PG_FLAGS
    if driver == "clang++":
        return ["-finstrument-functions-after-inlining"]
    if driver == "g++":
        return ["-finstrument-functions",
                "-finstrument-functions-exclude-file-list=/usr/include/c++"]
    return ["-finstrument-functions"]


class Workspace:
    """Modes are linked, static, pg, preload (instrumented, not linked) and plain (neither)."""

    def __init__(self, folder, prefix):
        self.folder = folder
        self.prefix = prefix
        self.environment = {name: value for name, value in os.environ.items()
                            if not name.startswith(("LIBTRACE_", "DEBUGINFOD_"))}
        self.environment.update(PATH=f"{prefix}/bin:{os.environ['PATH']}",
                                PKG_CONFIG_PATH=f"{prefix}/lib/pkgconfig", LC_ALL="C.UTF-8")

    def __truediv__(self, name):
        return self.folder / name

    def write(self, name, content):
        path = self / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def _options(self, env=None, **options):
        return {"cwd": self.folder, "env": {**self.environment, **(env or {})}, **options}

    def run(self, *command, **options):
        """process.run in this folder; `env` adds to the environment."""
        return process.run(command, **self._options(**options))

    def started(self, *command, **options):
        """process.started in this folder; `env` adds to the environment."""
        return process.started(command, **self._options(**options))

    def tranalyze(self, *arguments, **options):
        return self.run(self.prefix / "bin/tranalyze", *arguments, **options)

    def pkg_config(self, *arguments):
        return shlex.split(self.run("pkg-config", *arguments).stdout)

    def link_flags(self, mode):
        if mode not in PKG_CONFIG_ARGUMENTS:
            return []
        flags = self.pkg_config("--libs", *PKG_CONFIG_ARGUMENTS[mode])
        return ["-static", *flags] if mode == "static" else flags

    def compile(self, source, compiler="gcc", mode="linked", flags=("-O2",), link=(),
                output="program"):
        """Builds one C or C++ source. `flags` go to both steps, and `link` after the object."""
        driver = CXX_COMPILERS[compiler] if Path(source).suffix == ".cc" else compiler
        command = [driver, "-g", "-pthread", *flags]
        # Two steps, since -pg at link time would bring in gprof's own start-up code.
        self.run(*command, *instrumenting_flags(driver, mode), "-D_GNU_SOURCE",
                 "-I", TESTS.parent, *self.pkg_config("--cflags", "tranalyze"),
                 "-c", source, "-o", f"{output}.o")
        self.run(*command, f"{output}.o", "-o", output, *link, *self.link_flags(mode))
        return self / output

    def trace(self, *command, mode="linked", **options):
        """Runs a program that was built in `mode`, so that it leaves trace.bin."""
        if mode == "preload":
            return self.tranalyze("record", "--", *command, **options)
        return self.run(*command, **options)

    def database(self, name="trace.db"):
        return Database(self / name)

    def analyze(self, *arguments, trace="trace.bin", **options):
        """Runs the main command on a trace, and gives the database that it wrote."""
        self.tranalyze(trace, *arguments, **options)
        return self.database(Path(trace).with_suffix(".db"))

    def peak_memory_kb(self, *command):
        """Runs a command under GNU time, whose own small size does not hide the command's."""
        return int(self.run("time", "--format=%M", *command).stderr.split()[-1])


class OrdinaryWorkspace(Workspace):
    """For root: tranalyze, and what it records, run as a user with no privilege."""

    def tranalyze(self, *arguments, **options):
        return super().tranalyze(*arguments, user=NOBODY, group=NOBODY, extra_groups=[], **options)
