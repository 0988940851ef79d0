"""Times an installed tranalyze beside the clock floor and uftrace, and prints Markdown tables."""
import argparse
import dataclasses
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import commands
import extremes
import recording
from programs import WORKLOADS, Workload
from tables import Column, print_table
from timing import Bench, scratch_folder, use_installation


@dataclasses.dataclass(frozen=True)
class Section:
    title: str
    measure: Callable[[Bench, Workload], dict[str, Column]]
    workloads: Sequence[str]  # unless others are asked for
    takes_others: bool = True


SECTIONS = {
    "headline": Section("Recording and analysis", recording.measure_headline, list(WORKLOADS)),
    "modes": Section("Ways to record, in ns added to each call that the program makes",
                     recording.measure_modes, ["loop", "json"]),
    "commands": Section("Commands on a large trace", commands.measure_commands, ["json"]),
    "every-call": Section("Commands that write every call", commands.measure_every_call,
                          ["json"]),
    "imports": Section("Imports", commands.measure_imports, ["loop", "thumbnails"]),
    "small": Section("Commands on a trace of 100 calls", commands.measure_small, ["loop"], False),
    "scaling": Section("Scaling", extremes.measure_scaling, ["loop", "json"]),
    "singles": Section("Single figures", lambda bench, _: {"": extremes.measure_singles(bench)},
                       ["loop"], False),
}


def run_section(bench: Bench, section: Section, chosen: Sequence[str] | None) -> None:
    columns = {}
    for name in section.takes_others and chosen or section.workloads:
        with scratch_folder():
            for heading, column in section.measure(bench, WORKLOADS[name]).items():
                columns[", ".join(filter(None, [name * section.takes_others, heading]))] = column
    print_table(section.title, columns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="the installed tree")
    parser.add_argument("--cache", type=Path, default=Path("build/bench"),
                        help="where the compiled workloads are kept")
    parser.add_argument("--section", action="append", choices=SECTIONS, help="default: all")
    parser.add_argument("--workload", action="append", choices=WORKLOADS,
                        help="default: each section's own")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--no-uftrace", action="store_true", help="leave out the slowest part")
    options = parser.parse_args()
    if not options.no_uftrace and not shutil.which("uftrace"):
        parser.error("uftrace is not installed; install it, or give --no-uftrace")

    use_installation(options.prefix)
    options.cache.mkdir(parents=True, exist_ok=True)
    bench = Bench(options.cache.resolve(), options.rounds, not options.no_uftrace)
    for name in options.section or SECTIONS:
        run_section(bench, SECTIONS[name], options.workload)


if __name__ == "__main__":
    main()
