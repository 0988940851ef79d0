"""Follows `tranalyze advise --flags`, and compares `top` before and after with `perf record`.

perf samples the uninstrumented program. On a busy machine, give --real-time (as root).
"""
import argparse
import collections
import json
import re
import statistics
from collections.abc import Sequence
from pathlib import Path

from programs import WORKLOADS, Workload, build
from timing import Command, output_of, scratch_folder, seconds_of, use_installation

LEADERS = 5
RUNS = 5
TIMED_ROUNDS = 15
SAMPLED_SECONDS = 2.0
Shares = dict[str, float]
Frame = tuple[str, str]


def run_seconds(command: Sequence[str]) -> float:
    return seconds_of(Command(command, "trace.bin"))


def traced_shares(command: Sequence[str]) -> Shares:
    run_seconds(command)
    shares: Shares = collections.defaultdict(float)
    for row in json.loads(output_of("tranalyze", "top", "-n", "0", "--json")):
        shares[row["name"]] += row["percent"]
    return dict(shares)


def frame_of(symbol: str, file: str) -> Frame:
    """perf spells scopes in its own way, or not at all, so a frame is a name's last part."""
    name, depth = "", 0
    for letter in symbol.replace("(anonymous namespace)::", ""):
        depth += letter in "<[("
        name += letter if depth == 0 else ""
        depth -= letter in ">])" and depth > 0
    return name.split(".")[0].split("::")[-1].strip(), Path(file).name


def traced_frames() -> dict[Frame, str]:
    """Of the latest trace. Where two functions look alike to perf, the slower gets both."""
    rows = json.loads(output_of("tranalyze", "top", "-n", "0", "--split", "--json"))
    return {frame_of(row["name"], row["file"] or ""): row["name"] for row in reversed(rows)}


def sampled_stacks(command: Sequence[str], program: str, repeats: int) -> list[list[Frame]]:
    """Each sample's functions, inlined ones too, from the innermost."""
    output_of("perf", "record", "-o", "samples", "-e", "cpu-clock:u", "-F", "2000",
              "--call-graph", "dwarf,32768", "--",
              "sh", "-c", f'for i in $(seq {repeats}); do "$@"; done', "sh", *command)
    text = output_of("perf", "script", "-i", "samples", "--comms", program[:15], "--inline",
                     "-F", "ip,sym,srcline")
    return [[frame_of(*found) for found in re.findall(r"^\t *\w+ (.*)\n  ([^:\n]*)", sample, re.M)]
            for sample in text.split("\n\n") if sample.strip()]


def sampled_shares(stacks: list[list[Frame]], names: dict[Frame, str]) -> Shares:
    """A sample counts for its innermost traced function, as an untraced one's time does."""
    counts = collections.Counter(next((names[frame] for frame in stack if frame in names), "")
                                 for stack in stacks)
    # perf cannot always unwind out of libc's assembly, and the loader runs under no function.
    print(f"\n{counts.pop('', 0)} of {len(stacks)} samples reach no traced function", end="")
    return {name: 100 * count / counts.total() for name, count in counts.items()}


def leaders(shares: Shares) -> list[str]:
    return sorted(shares, key=lambda name: -shares[name])[:LEADERS]


def print_comparison(title: str, traced: Shares, sampled: Shares) -> None:
    common = len(set(leaders(traced)) & set(leaders(sampled)))
    overlap = sum(min(share, traced[name]) for name, share in sampled.items())
    print(f"\n{title}: {common} of perf's top {LEADERS}; the shares overlap by {overlap:.0f}%")
    print("   top   perf  function")
    for name in dict.fromkeys(leaders(traced) + leaders(sampled)):
        print(f"{traced[name]:5.1f}% {sampled.get(name, 0):5.1f}%  {name}")


def measure(name: str, workload: Workload, cache: Path, launcher: list[str]) -> None:
    plain_program = build(cache, workload, "plain")
    plain = [*launcher, plain_program, *workload.arguments()]
    full = [*launcher, build(cache, workload, "linked"), *workload.arguments()]
    before = traced_shares(full)
    all_frames = traced_frames()
    flags = output_of("tranalyze", "advise", "--flags").split()
    advised = {row["name"] for row in json.loads(output_of("tranalyze", "advise", "--json"))}
    full_seconds = run_seconds(full)
    rebuilt = [*launcher, build(Path.cwd(), workload, "linked", flags), *workload.arguments()]

    rounds = [[run_seconds(command) for command in (plain, rebuilt)] for _ in range(TIMED_ROUNDS)]
    plain_seconds, rebuilt_seconds = (statistics.median(column) for column in zip(*rounds))
    print(f"\n== {name}: {1000 * plain_seconds:.0f} ms untraced; "
          f"{full_seconds / plain_seconds:.1f} times that traced, "
          f"{rebuilt_seconds / plain_seconds:.2f} as advised")
    runs = [traced_shares(rebuilt) for _ in range(RUNS)]
    lost = [function for function, share in before.items()
            if share >= 5 and function not in advised and function not in runs[0]]
    print("held 5%, was not advised, and is gone:", ", ".join(lost) or "none")
    print(f"in {RUNS} runs, the top {LEADERS} form",
          len({frozenset(leaders(run)) for run in runs}), "set(s) and",
          len({tuple(leaders(run)) for run in runs}), "order(s)")
    for run in runs:
        print("  ", ", ".join(f"{function} {run[function]:.1f}%" for function in leaders(run)))

    stacks = sampled_stacks(plain, Path(plain_program).name,
                            max(1, round(SAMPLED_SECONDS / plain_seconds)))
    print_comparison("every function traced", before, sampled_shares(stacks, all_frames))
    print_comparison("as advised", runs[-1], sampled_shares(stacks, traced_frames()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="an installed tree")
    parser.add_argument("--cache", type=Path, default=Path("bench"), help="keeps the builds")
    parser.add_argument("--workload", action="append", choices=WORKLOADS)
    parser.add_argument("--real-time", action="store_true", help="run the programs under chrt")
    options = parser.parse_args()
    use_installation(options.prefix)
    cache = options.cache.resolve()
    cache.mkdir(exist_ok=True)
    with scratch_folder():
        for name in options.workload or ["duktape", "c++"]:
            measure(name, WORKLOADS[name], cache, ["chrt", "-f", "1"] * options.real_time)


if __name__ == "__main__":
    main()
