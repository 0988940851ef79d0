"""Past a limit comes a refusal; below it, time and memory follow the size of the job."""
import os
import resource

import pytest

import commands
import large_traces

GIGABYTE_CAP = {resource.RLIMIT_AS: 1 << 30}
MOST_FUNCTIONS, MOST_THREADS = 1 << 22, 1 << 24
# A shape, its size, and how many times a tenth of that size's memory it may take.
SCALES = [("calls", 10**9, 1.5), ("threads", 10**5, 12), ("functions", 10**6, 12),
          ("depth", 10**6, 12), ("paths", 10**7, 1.5)]


def write(workspace, shape, count):
    large_traces.write(workspace / "trace.bin", getattr(large_traces, shape), count)


def timed(workspace, **options):
    """The analysis's stderr, CPU seconds and megabytes."""
    said = workspace.run("time", "--format=%U %S %M", "tranalyze", "trace.bin", timeout=600,
                         **options).stderr
    user, system, peak_kb = said.split()[-3:]
    return said, float(user) + float(system), int(peak_kb) / 1024


def assert_refused(workspace, cause, limits):
    complaint = workspace.tranalyze("trace.bin", status=1, limits=limits).stderr
    assert cause in complaint.splitlines()[-1]
    assert os.listdir(workspace.folder) == ["trace.bin"]


@pytest.mark.memory
def test_too_deep(workspace):
    write(workspace, "depth", 30_000_000)
    assert_refused(workspace, "4194304 calls open at once, which is the limit", GIGABYTE_CAP)


@pytest.mark.memory
def test_too_long_a_name(workspace):
    workspace.write("trace.bin", "1 1 enter " + "n" * (16 << 20))
    assert_refused(workspace, "16 MB", GIGABYTE_CAP)


@pytest.mark.memory
@pytest.mark.parametrize("shape, count", [("threads", 40_000), ("functions", 150_000)])
def test_too_little_memory(workspace, shape, count):
    write(workspace, shape, count)
    for cap_mb in (40, 50, 60):
        assert_refused(workspace, "out of memory", {resource.RLIMIT_DATA: cap_mb << 20})


@pytest.mark.memory
@pytest.mark.parametrize("stack_mb", [600, 2000], ids=["the second", "the first"])
def test_a_thread_cannot_start(workspace, stack_mb):
    write(workspace, "calls", 1000)
    assert_refused(workspace, "cannot start a thread",
                   {**GIGABYTE_CAP, resource.RLIMIT_STACK: stack_mb << 20})
    workspace.write("other.txt", "0 1 enter main\n")
    merge = workspace.tranalyze("trace.bin", "other.txt", "-o", "job.db", status=1,
                                limits={**GIGABYTE_CAP, resource.RLIMIT_STACK: stack_mb << 20})
    assert "cannot start a thread" in merge.stderr and not (workspace / "job.db").exists()


def long(*values):
    return pytest.param(*values, marks=pytest.mark.long)


@pytest.mark.memory
@pytest.mark.parametrize("shape, limit", [
    ("generated_functions", MOST_FUNCTIONS), long("fibers", MOST_THREADS),
    ("text_functions", MOST_FUNCTIONS), long("text_threads", MOST_THREADS),
    long("log_functions", MOST_FUNCTIONS), long("log_threads", MOST_THREADS),
    long("functions", MOST_FUNCTIONS), long("threads", MOST_THREADS)])
def test_too_many(workspace, shape, limit):
    """With -s it prints the figures of docs/reliability.md."""
    write(workspace, shape, limit + 1)
    complaint, seconds, megabytes = timed(workspace, status=1, limits=GIGABYTE_CAP)
    print(f"{shape}: {seconds:.1f} s, {megabytes:.0f} MB")
    what = "functions" if limit == MOST_FUNCTIONS else "threads and fibers"
    assert f"trace.bin: it has more than {limit} {what}, which is the limit" in complaint
    assert os.listdir(workspace.folder) == ["trace.bin"]


def test_a_function_counts_once_however_often_it_is_loaded(workspace):
    write(workspace, "shared_functions", MOST_FUNCTIONS)
    assert "functions 308000," in workspace.tranalyze("check").stdout


@pytest.mark.long
@pytest.mark.parametrize("shape", ["functions", "text_functions", "log_functions"])
def test_as_many_functions_as_the_limit(workspace, shape):
    write(workspace, shape, MOST_FUNCTIONS)
    assert f"functions {MOST_FUNCTIONS}," in workspace.tranalyze("check", timeout=600).stdout


@pytest.mark.long
@pytest.mark.memory
def test_too_much_for_a_gigabyte(workspace):
    write(workspace, "threads", 10**6)
    assert_refused(workspace, "out of memory", GIGABYTE_CAP)


@pytest.mark.memory
@pytest.mark.parametrize("shape, count", [
    ("threads", 10**5), ("text_threads", 10**5), long("log_threads", 10**5),
    long("functions", 10**6), long("text_functions", 10**6), long("log_functions", 10**6)])
def test_fits_in_a_gigabyte(workspace, shape, count):
    """So many are counted before they are read, and that must not disturb the reading."""
    measure(workspace, shape, count, limits=GIGABYTE_CAP)
    assert workspace.database().value(f"SELECT count(*) FROM {shape.split('_')[-1]}") == count


def test_every_command_takes_long_names(workspace, pytestconfig):
    commands.story(workspace, "n" * (1 << 20 if pytestconfig.getoption("long") else 1 << 16))
    for words in commands.questions(workspace):
        result = workspace.tranalyze(*words, "trace.bin", status=None)
        assert result.returncode in (0, 1), words


def measure(workspace, shape, count, **options):
    """CPU seconds and megabytes."""
    write(workspace, shape, count)
    (workspace / "trace.db").unlink(missing_ok=True)
    figures = timed(workspace, **options)[1:]
    assert workspace.database().value("SELECT sum(calls) FROM function_stats") == count
    return figures


@pytest.mark.long
@pytest.mark.memory
@pytest.mark.parametrize("shape, count, most_growth", SCALES)
def test_scale(workspace, shape, count, most_growth):
    """With -s it prints the figures of docs/reliability.md."""
    tenth, whole = measure(workspace, shape, count // 10), measure(workspace, shape, count)
    print(f"{shape} {count:,}: {whole[0]:.2f} s, {whole[1]:.0f} MB;"
          f" a tenth: {tenth[0]:.2f} s, {tenth[1]:.0f} MB")
    assert whole[1] <= most_growth * tenth[1]
