"""Runs commands with their output hidden, and times them."""
import contextlib
import dataclasses
import os
import shlex
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

# cost_of does not repeat what takes this long.
ONE_ROUND_SECONDS = 3


@dataclasses.dataclass(frozen=True)
class Bench:
    """What the options say to every section."""
    cache: Path
    rounds: int
    has_uftrace: bool


@dataclasses.dataclass(frozen=True)
class Command:
    words: Sequence[str]
    output: str | None = None  # removed before each run, so that every run does the whole job
    environment: Mapping[str, str] = dataclasses.field(default_factory=dict)


@dataclasses.dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float


def use_installation(prefix: Path) -> None:
    os.environ.update(PATH=f"{prefix.resolve()}/bin:{os.environ['PATH']}",
                      PKG_CONFIG_PATH=f"{prefix.resolve()}/lib/pkgconfig")


@contextlib.contextmanager
def scratch_folder() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        yield


def run(words: Sequence[str | Path], stdout: int, environment: Mapping[str, str] | None) -> str:
    result = subprocess.run(words, stdout=stdout, stderr=subprocess.PIPE, env=environment,
                            text=True, errors="replace")
    if result.returncode != 0:
        sys.exit(f"{result.stderr}{shlex.join(map(str, words))}: status {result.returncode}")
    return result.stdout


def output_of(*words: str | Path) -> str:
    return run(words, subprocess.PIPE, None)


def seconds_of(command: Command) -> float:
    if command.output:
        output_of("rm", "-rf", command.output)
    environment = {**os.environ, **command.environment}
    start = time.perf_counter()
    run(command.words, subprocess.DEVNULL, environment)
    return time.perf_counter() - start


def median_seconds(commands: Mapping[str, Command], rounds: int) -> dict[str, float]:
    """The commands take turns, so that a slow spell of the machine hits them alike."""
    samples = [{name: seconds_of(command) for name, command in commands.items()}
               for _ in range(rounds)]
    return {name: statistics.median(sample[name] for sample in samples) for name in commands}


def cost_of(command: Command, rounds: int) -> Cost:
    """A child of Python would report at least Python's own memory; one of GNU time does not."""
    words = ["time", "--format=%M", "--output=peak_kb", *command.words]
    samples: list[float] = []
    while len(samples) < rounds and min(samples, default=0) < ONE_ROUND_SECONDS:
        samples.append(seconds_of(dataclasses.replace(command, words=words)))
    return Cost(statistics.median(samples), int(Path("peak_kb").read_text()) / 1024)


def rows_of(database: str, sql: str) -> list[tuple[Any, ...]]:
    with contextlib.closing(sqlite3.connect(database)) as connection:
        return connection.execute(sql).fetchall()


def value_of(database: str, sql: str) -> int:
    return int(rows_of(database, sql)[0][0])


def count_calls(trace: str = "trace.bin") -> int:
    """Leaves the trace's database."""
    output_of("tranalyze", trace)
    return value_of(trace.replace(".bin", ".db"), "SELECT sum(calls) FROM function_stats")
