"""What each command costs, beside uftrace's equivalent. A new command is one row in a table."""
import dataclasses
import os

import mmprofiler_log
from programs import Workload, build
from recording import record, split, uftrace_record
from tables import Column
from timing import (Bench, Command, cost_of, count_calls, median_seconds, output_of, run,
                    seconds_of, value_of)

# Of a workload's size, for the commands that write every call, and for the files of the imports.
EVERY_CALL_SCALE = 1 / 5
IMPORT_SCALE = 1 / 15
# What takes milliseconds is timed so many times as often.
SMALL_ROUNDS = 5
RATIO = "uftrace over ours"


@dataclasses.dataclass(frozen=True)
class Row:
    """F stands for the workload's function, and FROM and TO for a millisecond in mid-run."""
    words: str
    uftrace_words: str | None = None
    output: str | None = None
    # uftrace keeps no database, so the ratio adds to our time that of building those that we use.
    databases: int = 1

    def label(self) -> str:
        return f"`{self.words}`"


ANALYSIS = Row("trace.bin", "report", "trace.db", 0)
COMMANDS = [
    ANALYSIS,
    Row("top", "report"),
    Row("top --no-system"),
    Row("top --from FROM --to TO"),
    Row("tree", "graph"),
    Row("tree --inverted"),
    Row("callers F", "graph F"),
    Row("callees F", "graph F"),
    Row("threads", "report --task"),
    Row("sql 'SELECT * FROM meta, processes'", "info"),
    Row("modules"),
    Row("probes"),
    Row("advise"),
    Row("advise --flags"),
    Row("tests --test F"),
    Row("slow F"),
    Row("replay --min-time 1ms", "replay --time-filter 1ms"),
    Row("replay --last 20"),
    Row("replay --from FROM --to TO"),
    Row("sql 'SELECT count(*) FROM all_calls WHERE duration_ns > 1e6'"),
    Row("html", output="trace.html"),
    Row("export -f chrome"),
    Row("export -f perfetto"),
    Row("export -f firefox"),
    Row("export -f speedscope"),
    Row("export -f folded", "dump --flame-graph"),
    Row("export -f pprof"),
    Row("export -f callgrind"),
    Row("export -f dot", "dump --graphviz"),
    Row("check", databases=0),
    Row("pack -o packed.trz", output="packed.trz", databases=0),
    Row("packed.trz", "report", "packed.db", 0),
    Row("diff other.db trace.db", "report --diff uftrace.data", databases=2),
    Row("other.bin trace.bin -o job.db", output="job.db"),
    Row("other.db trace.db -o job.db", output="job.db"),
    Row("ranks job.db"),
    Row("filter --skip F -o filter PROGRAM", output="filter"),
]
EVERY_CALL_COMMANDS = [
    ANALYSIS,
    Row("dump", "dump", databases=0),
    Row("replay", "replay"),
    Row("replay --no-fold", "replay"),
    Row("replay --no-fold --csv"),
    Row("replay --no-fold --json"),
    Row("export -f chrome --all", "dump --chrome"),
    Row("export -f perfetto --all", "dump --chrome"),
    Row("export -f firefox --all", "dump --chrome"),
    Row("export -f speedscope --all", "dump --chrome"),
    Row("export -f perfetto --all -o out.gz", output="out.gz"),
    Row("sql 'SELECT sum(self_ns) FROM all_calls'"),
]
IMPORTS = [
    ANALYSIS,
    Row("text.txt", output="text.db"),
    Row("mmprofiler.log", output="mmprofiler.db"),
]


def prepare(bench: Bench, workload: Workload, scale: float) -> tuple[int, dict[str, str]]:
    """Records two ranks. Gives the number of calls, and what the words in capitals stand for."""
    program = [build(bench.cache, workload, "hooks"), *workload.arguments(scale)]
    seconds_of(dataclasses.replace(record(program), environment={"PMI_RANK": "1"}))
    os.rename("trace.1.bin", "other.bin")
    seconds_of(dataclasses.replace(record(program), environment={"PMI_RANK": "0"}))
    output_of("tranalyze", "other.bin")
    calls = count_calls()
    if bench.has_uftrace:
        seconds_of(uftrace_record(program))
    middle_ns = value_of("trace.db", "SELECT (min(start_ns) + max(end_ns)) / 2 FROM threads")
    return calls, {"FROM": f"{middle_ns}ns", "TO": f"{middle_ns + 1_000_000}ns",
                   "PROGRAM": program[0]}


def write_imports() -> None:
    with open("text.txt", "wb") as text:
        run(["tranalyze", "dump"], text.fileno(), None)
    mmprofiler_log.convert("text.txt", "mmprofiler.log")


def measure_rows(bench: Bench, workload: Workload, rows: list[Row], meanings: dict[str, str],
                 is_small: bool = False) -> dict[str, Column]:
    """Gives milliseconds, megabytes and ratios. On a large input, uftrace runs only once."""
    milliseconds, memory, ratios = {}, {}, {}
    uftrace_seconds: dict[str, float] = {}
    for row in rows:
        label = row.label()
        words = [meanings.get(word, word) for word in split(row.words, workload)]
        ours = Command(["tranalyze", *words], row.output)
        if is_small:
            seconds = median_seconds({"": ours}, SMALL_ROUNDS * bench.rounds)[""]
        else:
            seconds, memory[label] = dataclasses.astuple(cost_of(ours, bench.rounds))
        milliseconds[label] = seconds * 1000
        if not bench.has_uftrace or not row.uftrace_words:
            continue
        if row.uftrace_words not in uftrace_seconds:
            theirs = Command(["uftrace", *split(row.uftrace_words, workload)])
            uftrace_seconds[row.uftrace_words] = median_seconds(
                {"": theirs}, SMALL_ROUNDS * bench.rounds if is_small else 1)[""]
        seconds += row.databases * milliseconds[ANALYSIS.label()] / 1000
        ratios[label] = uftrace_seconds[row.uftrace_words] / seconds
    return {"ms": milliseconds, "MB": memory, RATIO: ratios}


def measure_commands(bench: Bench, workload: Workload) -> dict[str, Column]:
    _, meanings = prepare(bench, workload, 1)
    columns = measure_rows(bench, workload, COMMANDS, meanings)
    columns["MB"]["the trace"] = os.path.getsize("trace.bin") / 2**20
    columns["MB"]["the packed trace"] = os.path.getsize("packed.trz") / 2**20
    return columns


def per_call(columns: dict[str, Column], calls: int) -> Column:
    return {label: milliseconds * 1e6 / calls for label, milliseconds in columns["ms"].items()}


def measure_every_call(bench: Bench, workload: Workload) -> dict[str, Column]:
    calls, meanings = prepare(bench, workload, EVERY_CALL_SCALE)
    columns = measure_rows(bench, workload, EVERY_CALL_COMMANDS, meanings)
    return {"ns a call": per_call(columns, calls), RATIO: columns[RATIO]}


def measure_imports(bench: Bench, workload: Workload) -> dict[str, Column]:
    bench = dataclasses.replace(bench, has_uftrace=False)
    calls, meanings = prepare(bench, workload, IMPORT_SCALE)
    write_imports()
    return {"ns a call": per_call(measure_rows(bench, workload, IMPORTS, meanings), calls),
            "bytes a call": {row.label(): os.path.getsize(row.words) / calls for row in IMPORTS}}


def measure_small(bench: Bench, workload: Workload) -> dict[str, Column]:
    _, meanings = prepare(bench, dataclasses.replace(workload, size=99), 1)
    write_imports()
    rows = list(dict.fromkeys(COMMANDS + EVERY_CALL_COMMANDS + IMPORTS))
    return measure_rows(bench, workload, rows, meanings, is_small=True)
