"""Builds the runtime for other systems, and gives workspaces that compile and run for them."""
import fcntl
import os
import platform
import shlex
import sysconfig

import pytest

from harness import outside, process
from harness.workspace import TESTS, Workspace

SYSROOT = "/usr/aarch64-linux-gnu"
KERNEL_HEADERS = ("-idirafter /usr/include"
                  f" -idirafter /usr/include/{sysconfig.get_config_var('MULTIARCH')}")
PORTS = {
    "aarch64": {
        "configure": ["--host=aarch64-linux-gnu"],
        "compilers": {"gcc": ["aarch64-linux-gnu-gcc"], "g++": ["aarch64-linux-gnu-g++"],
                      "clang": ["clang", "--target=aarch64-linux-gnu"],
                      "clang++": ["clang++", "--target=aarch64-linux-gnu"]},
        # Its own algorithm for signing pointers is many times faster than the architecture's.
        "emulator": ["qemu-aarch64", "-cpu", "max,pauth-impdef=on", "-L", SYSROOT],
    },
    "musl": {
        "configure": ["CC=musl-gcc", f"CPPFLAGS={KERNEL_HEADERS}"],
        "compilers": {"gcc": ["musl-gcc"]},
        "emulator": [],
    },
}


def write_script(path, command):
    path.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    path.chmod(0o755)


class PortWorkspace(Workspace):
    """The compilers and the runtime are the port's; the analyzer is this machine's."""

    def __init__(self, native, installed, emulator):
        super().__init__(native.folder, native.prefix)
        self.installed = installed
        self.emulator = emulator
        self.environment.update(PATH=f"{installed}/compilers:{self.environment['PATH']}",
                                PKG_CONFIG_PATH=f"{installed}/lib/pkgconfig")

    def trace(self, program, *arguments, mode="linked", **options):
        if not self.emulator:
            return self.run(program, *arguments, **options)
        # The kernel cannot exec a foreign program, so the program is told that it is this script.
        command = [*self.emulator, "-0", "./emulated"]
        if mode == "preload":
            command += ["-E", f"LD_PRELOAD={self.installed}/lib/tranalyze/libtrace.so.0"]
        write_script(self / "emulated", [*command, program])
        result = self.run("./emulated", *arguments, **options)
        result.stderr = "".join(line for line in result.stderr.splitlines(keepends=True)
                                if not line.startswith("qemu: uncaught target signal"))
        return result


def install(port, folder):
    (folder / "build").mkdir(parents=True, exist_ok=True)
    # The options of the make that runs the tests are for this machine.
    options = {"cwd": folder / "build", "env": {"PATH": os.environ["PATH"]}, "timeout": 300}
    process.run([TESTS.parent / "configure", "--disable-analyzer", "--enable-werror",
                 f"--prefix={folder}", *port["configure"]], **options)
    process.run(["make", "-j2", "install"], **options)
    (folder / "compilers").mkdir()
    for name, (program, *flags) in port["compilers"].items():
        write_script(folder / "compilers" / name, [outside.program(program), *flags])


@pytest.fixture
def ported(port, workspace, tmp_path_factory):
    """A workspace for the test's `port`, which the first test to want it builds."""
    if platform.machine() != "x86_64":
        pytest.skip("the ports are tested from x86-64")
    if (TESTS.parent / "config.status").exists():
        pytest.skip("a source folder that is configured in place allows no second build")
    description = PORTS[port]
    for command in filter(None, [*description["compilers"].values(), description["emulator"]]):
        outside.program(command[0])
    shared = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = shared.parent
    with open(shared / f"{port}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (shared / port / "compilers").exists():
            install(description, shared / port)
    return PortWorkspace(workspace, shared / port, description["emulator"])
