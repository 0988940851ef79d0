"""Times an installed tranalyze beside the clock floor and uftrace, on the same binaries in one run.

A new workload, recording mode or command is one row in a table below.
"""
import argparse
import contextlib
import dataclasses
import os
import shutil
import sqlite3
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
DEMO = HERE.parent.parent / "docs/demo"
DUKTAPE = Path("/usr/share/duktape")


@dataclasses.dataclass(frozen=True)
class Workload:
    sources: Sequence[Path]
    flags: Sequence[str] = ()
    arguments: Sequence[str] = ()
    compiler: str = "gcc"


@dataclasses.dataclass(frozen=True)
class Command:
    words: Sequence[str]
    output: str | None = None  # removed before each run, so that every run does the whole job


@dataclasses.dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float


WORKLOADS = {
    "loop": Workload([HERE / "workloads/loop.c"]),
    "duktape": Workload([DEMO / "driver.c", DUKTAPE / "duktape.c"], [f"-I{DUKTAPE}", "-lm"],
                        [str(DEMO / "workload.js")]),
    "c++": Workload([HERE / "workloads/concordance.cc"], compiler="g++"),
    "threads": Workload([HERE / "workloads/threads.c"], ["-pthread"]),
    "json": Workload([HERE / "workloads/json.cc"], [], ["150"], "g++"),
    "thumbnails": Workload([HERE / "workloads/thumbnails.cc"], ["-pthread"], ["200"], "g++"),
    "probes": Workload([HERE / "workloads/probes.c"], [f"-I{HERE.parent.parent}/libtrace/include"]),
}

# Options of `tranalyze record`. The commands read the trace of the mode named "default".
RECORDING_MODES: dict[str, list[str]] = {
    "default": [],
    "sampled": ["--clock", "sampled"],
    "ring": ["--ring", "64M"],
    "min-time": ["--min-time", "1ms"],
    "paused": ["--paused"],
    "skipped": ["--skip", "*"],
    "off-cpu": ["--off-cpu"],
    "libcalls": ["--libcalls"],
}

# These record no call, so the measure for them is the program with glibc's empty hooks.
IDLE_MODES = ("paused", "skipped")
SHARES = Workload([HERE / "workloads/shares.c"])
LEAST_SHARE_PERCENT = 5

# Each of our commands, and uftrace's equivalent if it has one.
COMMANDS: dict[str, tuple[Command, Command | None]] = {
    "analysis": (Command(["tranalyze", "default.bin"], "default.db"),
                 Command(["uftrace", "report"])),
    "export": (Command(["tranalyze", "export", "-f", "perfetto", "--all", "-o", "/dev/null",
                        "default.bin"]), None),
    "analysis, off-cpu": (Command(["tranalyze", "off-cpu.bin"], "off-cpu.db"), None),
    "html": (Command(["tranalyze", "html", "default.bin"], "default.html"), None),
    "pack": (Command(["tranalyze", "pack", "default.bin", "-o", "packed.trz"], "packed.trz"), None),
    "analysis, packed": (Command(["tranalyze", "packed.trz"], "packed.db"), None),
    "merge of two traces": (Command(["tranalyze", "default.bin", "off-cpu.bin", "-o", "job.db"],
                                    "job.db"), None),
    "merge of two databases": (Command(["tranalyze", "default.db", "off-cpu.db", "-o", "job.db"],
                                       "job.db"), None),
    "check": (Command(["tranalyze", "check", "default.bin"]), None),
}


def build(output: Path, workload: Workload, *flags: str) -> str:
    newest_source = max(source.stat().st_mtime for source in workload.sources)
    if not output.exists() or output.stat().st_mtime < newest_source:
        subprocess.run([workload.compiler, "-g", "-O2", *flags, *workload.sources,
                        *workload.flags, "-o", output], check=True)
    return str(output)


def run_once(command: Command) -> Cost:
    if command.output:
        subprocess.run(["rm", "-rf", command.output], check=True)
    start = time.perf_counter()
    # A child of Python would report at least Python's own memory; one of GNU time does not.
    subprocess.run(["time", "--format=%M", "--output=peak_kb", *command.words],
                   stdout=subprocess.DEVNULL, check=True)
    return Cost(time.perf_counter() - start, int(Path("peak_kb").read_text()) / 1024)


def compare(commands: dict[str, Command], rounds: int) -> dict[str, Cost]:
    """Medians. The commands take turns, so that a slow spell of the machine hits them alike."""
    samples = [{name: run_once(command) for name, command in commands.items()}
               for _ in range(rounds)]
    return {name: Cost(statistics.median(sample[name].seconds for sample in samples),
                       max(sample[name].peak_mb for sample in samples)) for name in commands}


def count_calls() -> int:
    run_once(COMMANDS["analysis"][0])
    with contextlib.closing(sqlite3.connect("default.db")) as database:
        return int(database.execute("SELECT (SELECT total(calls) FROM function_stats)"
                                    " + (SELECT total(count) FROM probes)").fetchone()[0])


def measure_recording(name: str, cache: Path, rounds: int, peer: bool) -> dict[str, float]:
    workload = WORKLOADS[name]
    plain = [build(cache / f"{name}-plain", workload), *workload.arguments]
    traced = [build(cache / name, workload, "-finstrument-functions"), *workload.arguments]
    floor = build(cache / "floor.so", Workload([HERE / "clock_floor.c"]), "-shared", "-fPIC")
    shutil.copy(floor, ".")  # LD_PRELOAD cannot name a path with a space.
    commands = {"plain": Command(plain), "empty": Command(traced),
                "floor": Command(["env", "LD_PRELOAD=./floor.so", *traced])}
    for mode, options in RECORDING_MODES.items():
        commands[mode] = Command(["tranalyze", "record", *options, "-o", f"{mode}.bin", "--",
                                  *traced], f"{mode}.bin")
    if peer:
        commands["uftrace"] = Command(["uftrace", "record", "--no-libcall", "--no-event", *traced],
                                      "uftrace.data")
    costs = compare(commands, rounds)
    calls = count_calls()
    added_ns = {key: (cost.seconds - costs["plain"].seconds) * 1e9 / calls
                for key, cost in costs.items()}

    figures = {"calls, millions": calls / 1e6, "clock floor, ns a call": added_ns["floor"]}
    for mode in RECORDING_MODES:
        label = f"record {mode}"
        figures[f"{label}, ns a call"] = added_ns[mode]
        if mode in IDLE_MODES:
            figures[f"{label}, ns above empty hooks"] = added_ns[mode] - added_ns["empty"]
            continue
        figures[f"{label}, over the clock floor"] = added_ns[mode] / added_ns["floor"]
        if peer:
            figures[f"{label}, uftrace over ours"] = added_ns["uftrace"] / added_ns[mode]
        figures[f"{label}, bytes a record"] = os.path.getsize(f"{mode}.bin") / (2 * calls)
    return figures


def shares_in(mode: str, program: str) -> dict[str, float]:
    run_once(Command(["tranalyze", "record", *RECORDING_MODES[mode], "-o", "shares.bin", program]))
    run_once(Command(["tranalyze", "shares.bin"]))
    with contextlib.closing(sqlite3.connect("shares.db")) as database:
        return dict(database.execute(
            "SELECT name, 100.0 * self_ns / sum(self_ns) OVER () FROM function_stats"))


def print_sampled_accuracy(cache: Path, rounds: int) -> None:
    program = build(cache / "shares", SHARES, "-finstrument-functions")
    errors = []
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for _ in range(rounds):
            precise, sampled = shares_in("default", program), shares_in("sampled", program)
            errors.append(max(abs(share - sampled[name]) for name, share in precise.items()
                              if share >= LEAST_SHARE_PERCENT))
    print("sampled clock, worst error in a share of each run, in points:",
          *(f"{error:.2f}" for error in errors))


def measure_commands(rounds: int, peer: bool) -> dict[str, float]:
    figures = {}
    for label, (ours, theirs) in COMMANDS.items():
        costs = compare({"ours": ours, **({"theirs": theirs} if peer and theirs else {})}, rounds)
        figures[f"{label}, ms"] = costs["ours"].seconds * 1000
        figures[f"{label}, peak MB"] = costs["ours"].peak_mb
        if "theirs" in costs:
            figures[f"{label}, uftrace over ours"] = costs["theirs"].seconds / costs["ours"].seconds
    figures["pack, MB/s"] = os.path.getsize("default.bin") / 1000 / figures["pack, ms"]
    figures["pack, bytes a record"] = os.path.getsize("packed.trz") / (2 * count_calls())
    return figures


def print_table(columns: dict[str, dict[str, float]]) -> None:
    labels = list(next(iter(columns.values())))
    width = max(map(len, labels))
    print(" " * width, *(f"{name:>9}" for name in columns))
    for label in labels:
        print(label.ljust(width), *(f"{column[label]:9.2f}" for column in columns.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="the installed tree")
    parser.add_argument("--cache", type=Path, default=Path("build/bench"),
                        help="where the compiled workloads are kept")
    parser.add_argument("--workload", action="append", choices=WORKLOADS, help="default: all")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--no-uftrace", action="store_true", help="leave out the slowest part")
    options = parser.parse_args()

    os.environ["PATH"] = f"{options.prefix.resolve()}/bin:{os.environ['PATH']}"
    cache = options.cache.resolve()
    cache.mkdir(parents=True, exist_ok=True)
    peer = not options.no_uftrace and shutil.which("uftrace") is not None
    columns = {}
    for name in options.workload or WORKLOADS:
        print(f"measuring {name}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            columns[name] = {**measure_recording(name, cache, options.rounds, peer),
                             **measure_commands(options.rounds, peer)}
            os.chdir(cache)
    print_table(columns)
    print_sampled_accuracy(cache, options.rounds)


if __name__ == "__main__":
    main()
