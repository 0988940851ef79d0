"""The programs that are measured, and their builds. A new one is one row in WORKLOADS."""
import dataclasses
import hashlib
import shlex
from collections.abc import Sequence
from pathlib import Path

from timing import output_of

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
DUKTAPE = Path("/usr/share/duktape")


@dataclasses.dataclass(frozen=True)
class Workload:
    sources: Sequence[Path]
    function: str = "main"  # the one that commands ask about
    size: int | None = None  # its last argument, which its number of calls follows
    leading_arguments: Sequence[str] = ()
    flags: Sequence[str] = ()

    def arguments(self, scale: float = 1) -> list[str]:
        return [*self.leading_arguments, *([str(round(self.size * scale))] if self.size else [])]

    def compiler(self) -> str:
        return "g++" if self.sources[0].suffix == ".cc" else "gcc"


WORKLOADS = {
    "loop": Workload([HERE / "workloads/loop.c"], "scramble", 20_000_000),
    "duktape": Workload([ROOT / "docs/demo/driver.c", DUKTAPE / "duktape.c"],
                        "duk_heap_mark_and_sweep", None, [str(ROOT / "docs/demo/workload.js")],
                        [f"-I{DUKTAPE}"]),
    "c++": Workload([HERE / "workloads/concordance.cc"], "word_at", 30_000),
    "threads": Workload([HERE / "workloads/threads.c"], "sink", 100_000, ["4"]),
    "json": Workload([HERE / "workloads/json.cc"], "with_totals", 150),
    "thumbnails": Workload([HERE / "workloads/thumbnails.cc"], "thumbnail_of", 200),
}

# For each kind of build: the compiler's flags, the linker's, and what to ask pkg-config for.
HOOKS = ["-finstrument-functions"]
PG_HOOKS = ["-pg", "-mfentry", "-minstrument-return=call"]
BUILDS: dict[str, tuple[list[str], list[str], list[str]]] = {
    "plain": ([], [], []),
    "hooks": (HOOKS, [], []),
    "linked": (HOOKS, [], ["tranalyze"]),
    "static": (HOOKS, ["-static"], ["--static", "tranalyze"]),
    "pg": (PG_HOOKS, [], ["tranalyze-pg"]),
    "pg-uftrace": (PG_HOOKS, [str(HERE / "empty_return.c")], []),
}


def compile_source(cache: Path, workload: Workload, source: Path, flags: Sequence[str]) -> Path:
    """The object is kept, under a name that tells its flags."""
    output = cache / f"{source.stem}-{hashlib.sha256(repr(flags).encode()).hexdigest()[:8]}.o"
    if not output.exists() or output.stat().st_mtime < source.stat().st_mtime:
        output_of(workload.compiler(), "-g", "-O2", "-pthread", *flags, *workload.flags,
                  "-c", source, "-o", output)
    return output


def build(cache: Path, workload: Workload, kind: str, flags: Sequence[str] = ()) -> str:
    """Links anew each time, into the present folder, since the runtime may have changed."""
    hooks, link_flags, packages = BUILDS[kind]
    objects = [compile_source(cache, workload, source, [*hooks, *flags])
               for source in workload.sources]
    libraries = shlex.split(output_of("pkg-config", "--libs", *packages)) if packages else []
    program = f"./{workload.sources[0].stem[:8]}-{kind}"
    output_of("gcc", "-O2", "-pthread", *objects, *link_flags, *libraries,
              *["-lstdc++"] * (workload.compiler() == "g++"), "-lm", "-o", program)
    return program


def build_floor() -> dict[str, str]:
    """Gives the environment in which a program's hooks only read the clock."""
    output_of("gcc", "-O2", "-shared", "-fPIC", HERE / "clock_floor.c", "-o", "floor.so")
    return {"LD_PRELOAD": "./floor.so"}
