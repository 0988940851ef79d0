"""The figures that each need a program or a size of their own."""
import dataclasses
import os

from programs import HERE, ROOT, WORKLOADS, Workload, build
from recording import record, uftrace_record
from tables import Column
from timing import (Bench, Command, cost_of, count_calls, median_seconds, rows_of, seconds_of,
                    value_of)

ANALYSIS = Command(["tranalyze", "trace.bin"], "trace.db")
NO_CAPS = ["--max-depth=0", "--max-fanout=0", "--max-calls=0", "--max-nodes=0"]
NO_CAPS_SCALE = 1 / 15
LONG_SCALE = 5
START_ROUNDS = 200
PROBES = Workload([HERE / "workloads/probes.c"], size=20_000_000,
                  flags=[f"-I{ROOT}/libtrace/include"])
SHARES = Workload([HERE / "workloads/shares.c"])
LEAST_SHARE_PERCENT = 5


def measure_scaling(bench: Bench, workload: Workload) -> dict[str, Column]:
    program = build(bench.cache, workload, "hooks")
    column = {}
    for scale, label in (1, "the usual trace"), (LONG_SCALE, f"one {LONG_SCALE} times as long"):
        if scale == 1 or workload.size:
            seconds_of(record([program, *workload.arguments(scale)]))
            column[f"peak MB to analyze {label}"] = cost_of(ANALYSIS, 1).peak_mb
    seconds_of(record([program, *workload.arguments(NO_CAPS_SCALE)]))
    cost = cost_of(dataclasses.replace(ANALYSIS, words=[*ANALYSIS.words, *NO_CAPS]), bench.rounds)
    rows = sum(value_of("trace.db", f"SELECT count(*) FROM {table}")
               for table in ("kept_calls", "call_tree"))
    column["with every cap lifted, million rows a second"] = rows / 1e6 / cost.seconds
    return {"": column}


def measure_start(bench: Bench) -> Column:
    plain, traced, linked, static = ([build(bench.cache, WORKLOADS["loop"], kind), "0"]
                                     for kind in ("plain", "hooks", "linked", "static"))
    seconds = median_seconds({
        "plain": Command(plain),
        "linked": Command(linked, "trace.bin"),
        "linked statically": Command(static, "trace.bin"),
        "under `record`": record(traced),
        **({"under `uftrace record`": uftrace_record(traced)} if bench.has_uftrace else {}),
    }, START_ROUNDS)
    plain_seconds = seconds.pop("plain")
    return {f"ms added to a program that does nothing, {label}": (value - plain_seconds) * 1000
            for label, value in seconds.items()}


def measure_threads(bench: Bench) -> Column:
    """Each thread does the same work, so on a core each they should take the same time."""
    column = {}
    for count, label in (1, "one busy thread"), (2, "each of two busy threads"):
        workload = dataclasses.replace(WORKLOADS["threads"], leading_arguments=[str(count)])
        plain, traced = ([build(bench.cache, workload, kind), *workload.arguments(3)]
                         for kind in ("plain", "hooks"))
        seconds = median_seconds({"plain": Command(plain), "ours": record(traced)}, bench.rounds)
        column[f"ns a call in {label}"] = (
            (seconds["ours"] - seconds["plain"]) * 1e9 * count / count_calls())
    return column


def measure_probes(bench: Bench) -> Column:
    program = build(bench.cache, PROBES, "hooks")
    column = {}
    for label, scale, options in (("a probe with `--counters page-faults`", 0.01,
                                   "--counters=page-faults"), ("a probe", 1, "")):
        words = [program, *PROBES.arguments(scale)]
        seconds = median_seconds({"plain": Command(words),
                                  "ours": record(words, *options.split())}, bench.rounds)
        count = int(words[-1])
        column[f"ns to record {label}"] = (seconds["ours"] - seconds["plain"]) * 1e9 / count
    column["bytes a probe"] = os.path.getsize("trace.bin") / count
    column["ns to analyze a probe"] = cost_of(ANALYSIS, bench.rounds).seconds * 1e9 / count
    return column


def shares_under(program: str, clock: str) -> dict[str, float]:
    seconds_of(record([program], "--clock", clock))
    seconds_of(ANALYSIS)
    return {name: share for name, share in rows_of(
        "trace.db", "SELECT name, 100.0 * self_ns / sum(self_ns) OVER () FROM function_stats")}


def measure_sampled_error(bench: Bench) -> Column:
    program = build(bench.cache, SHARES, "hooks")
    errors = []
    for _ in range(bench.rounds):
        precise, sampled = shares_under(program, "precise"), shares_under(program, "sampled")
        errors += [abs(share - sampled[name]) for name, share in precise.items()
                   if share >= LEAST_SHARE_PERCENT]
    return {"`--clock sampled`: worst error in a function's share, points": max(errors)}


def measure_singles(bench: Bench) -> Column:
    return (measure_start(bench) | measure_threads(bench) | measure_probes(bench)
            | measure_sampled_error(bench))
