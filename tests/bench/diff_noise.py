"""Measures how often the gate of `tranalyze diff` on times raises a false alarm, or misses.

It records one program many times, as it is and with one of its 20 functions 30% slower.
"""
import argparse
import random
import subprocess
from pathlib import Path

from programs import HERE, Workload, build
from timing import scratch_folder

RUNS = 40
TRIALS = 200


def is_alarm(tranalyze: Path, old: list[str], new: list[str]) -> bool:
    status = subprocess.run([tranalyze, "diff", *old, "--vs", *new, "--by", "self",
                             "--fail-over", "10%"], capture_output=True).returncode
    assert status in (0, 3)
    return status == 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="an installed tree")
    parser.add_argument("--real-time", action="store_true", help="record under chrt")
    options = parser.parse_args()
    tranalyze = options.prefix.resolve() / "bin/tranalyze"
    record = ["chrt", "-f", "1"] * options.real_time + [str(tranalyze), "record", "-o"]
    generator = random.Random(1)
    with scratch_folder():
        program = build(Path.cwd(), Workload([HERE / "workloads/stages.c"]), "hooks")
        usual, slow = ([f"{kind}{run}.bin" for run in range(RUNS)] for kind in ("usual", "slow"))
        for run in range(RUNS):
            subprocess.run([*record, usual[run], "--", program], check=True)
            subprocess.run([*record, slow[run], "--", program, "slow"], check=True)
        print(f"runs a side, then of {TRIALS} draws: false alarms, slow-downs caught")
        for count in 1, 3, 5, 10:
            draws = [generator.sample(usual, 2 * count) for _ in range(TRIALS)]
            print(count, sum(is_alarm(tranalyze, draw[:count], draw[count:]) for draw in draws),
                  sum(is_alarm(tranalyze, draw[:count], generator.sample(slow, count))
                      for draw in draws), flush=True)


if __name__ == "__main__":
    main()
