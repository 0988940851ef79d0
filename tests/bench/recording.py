"""What recording costs. A new way to record is one row in MODES."""
import dataclasses
import os
import platform
import shlex
from collections.abc import Sequence

from programs import Workload, build, build_floor
from tables import Column
from timing import Bench, Command, cost_of, count_calls, median_seconds, seconds_of


@dataclasses.dataclass(frozen=True)
class Mode:
    """In options, F stands for the workload's function."""
    options: str | None = None  # of `tranalyze record`; None runs the program itself
    uftrace_options: str | None = None  # None: it has no equivalent, or that is another row's
    build: str = "hooks"


MODES = {
    "preloaded by `record`": Mode(""),
    "linked": Mode(build="linked"),
    "linked statically": Mode(build="static"),
    "built with `-pg`, for each call that is left": Mode(None, "--no-libcall --no-event", "pg"),
    **{f"`{options}`": Mode(options, uftrace_options) for options, uftrace_options in {
        "--clock sampled": None,
        "--ring 64M": None,
        "--min-time 1ms": "--no-libcall --no-event --time-filter 1ms",
        "--under F": "--no-libcall --no-event --filter F",
        "--depth 3": "--no-libcall --no-event --depth 3",
        "--skip '*'": None,
        "--paused": "--no-libcall --no-event --disable",
        "--off-cpu": "--no-libcall",
        "--libcalls": None,
        "--libcalls=locks,io,sleep,alloc": "--no-event",
    }.items()},
}


def split(text: str, workload: Workload) -> list[str]:
    return [workload.function if word == "F" else word for word in shlex.split(text)]


def record(program: Sequence[str], *options: str, trace: str = "trace.bin") -> Command:
    return Command(["tranalyze", "record", *options, "-o", trace, "--", *program], trace)


def uftrace_record(program: Sequence[str],
                   options: Sequence[str] = ("--no-libcall", "--no-event")) -> Command:
    return Command(["uftrace", "record", *options, *program], "uftrace.data")


def measure_headline(bench: Bench, workload: Workload) -> dict[str, Column]:
    plain, traced = ([build(bench.cache, workload, kind), *workload.arguments()]
                     for kind in ("plain", "hooks"))
    seconds = median_seconds({
        "plain": Command(plain),
        "floor": Command(traced, environment=build_floor()),
        "ours": record(traced),
        "sampled": record(traced, "--clock", "sampled", trace="sampled.bin"),
        **({"uftrace": uftrace_record(traced)} if bench.has_uftrace else {}),
    }, bench.rounds)
    calls = count_calls()
    added_ns = {name: (seconds[name] - seconds["plain"]) * 1e9 / calls for name in seconds}
    analysis = cost_of(Command(["tranalyze", "trace.bin"], "trace.db"), bench.rounds)
    column = {
        "calls, millions": calls / 1e6,
        "the clock floor, ns a call": added_ns["floor"],
        "recording, ns a call": added_ns["ours"],
        "recording, over the floor": added_ns["ours"] / added_ns["floor"],
        "`--clock sampled`, over the floor": added_ns["sampled"] / added_ns["floor"],
        "bytes a record": os.path.getsize("trace.bin") / (2 * calls),
        "`tranalyze trace.bin`, ms": analysis.seconds * 1000,
        "its peak memory, MB": analysis.peak_mb,
    }
    if bench.has_uftrace:
        column["uftrace's recording cost over ours"] = added_ns["uftrace"] / added_ns["ours"]
        column["`uftrace report` over our analysis"] = (
            seconds_of(Command(["uftrace", "report"])) / analysis.seconds)
    return {"": column}


def measure_modes(bench: Bench, workload: Workload) -> dict[str, Column]:
    modes = {label: mode for label, mode in MODES.items()
             if mode.build != "pg" or platform.machine() == "x86_64"}
    kinds = {"plain", *(mode.build for mode in modes.values())}
    programs = {kind: [build(bench.cache, workload, kind), *workload.arguments()] for kind in kinds}
    commands = {"plain": Command(programs["plain"]),
                "glibc's empty hooks": Command(programs["hooks"]),
                "the clock floor": Command(programs["hooks"], environment=build_floor())}
    for label, mode in modes.items():
        trace = f"{mode.build}.bin"
        program = programs[mode.build]
        commands[label] = (Command(program, trace, {"LIBTRACE_OUTPUT": trace})
                           if mode.options is None
                           else record(program, *split(mode.options, workload)))
    seconds = median_seconds(commands, bench.rounds)
    plain_seconds = seconds.pop("plain")
    calls = {kind: count_calls(f"{kind}.bin") for kind in kinds & {"linked", "pg"}}

    ours, theirs = {}, {}
    for label in seconds:
        mode = MODES.get(label, Mode())
        is_pg = mode.build == "pg"
        ns_a_second = 1e9 / calls["pg" if is_pg else "linked"]
        ours[label] = (seconds[label] - plain_seconds) * ns_a_second
        if bench.has_uftrace and mode.uftrace_options:
            program = ([build(bench.cache, workload, "pg-uftrace"), *workload.arguments()]
                       if is_pg else programs["hooks"])
            command = uftrace_record(program, split(mode.uftrace_options, workload))
            theirs[label] = (seconds_of(command) - plain_seconds) * ns_a_second
    return {"": ours, "uftrace": theirs}
