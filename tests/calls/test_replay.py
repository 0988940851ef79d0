"""tranalyze replay."""
import csv
import io
import json
import random
import signal

import pytest

from harness import busy_program, model, rebuilt


def write_nested(workspace, shape):
    """From "main(a b(c))": each event is 10 ns after the one before."""
    events, open_names = [], []
    words = shape.replace("(", "( ").replace(")", " )").split()
    for word in words:
        if word == ")":
            events.append(f"leave {open_names.pop()}")
        elif word.endswith("("):
            open_names.append(word[:-1])
            events.append(f"enter {word[:-1]}")
        else:
            events += [f"enter {word}", f"leave {word}"]
    workspace.write("calls.txt", "".join(f"{10 * number} 1 {event}\n"
                                         for number, event in enumerate(events)))


def outline(workspace, shape, *options, **settings):
    """The lines of the calls, without their times."""
    write_nested(workspace, shape)
    lines = workspace.tranalyze("replay", "calls.txt", *options, **settings).stdout.splitlines()
    return [line[23:] for line in lines[2:]]


def replay(workspace, *arguments):
    return json.loads(workspace.tranalyze("replay", "--json", *arguments).stdout)


def test_a_line_has_the_start_the_time_and_the_indented_name(workspace):
    workspace.write("calls.txt", "0 7 enter main\n10 7 enter f\n12 7 gap\n20 7 tailcall f\n"
                    "20 7 enter g\x1b\n30 7 unwind 2\n2500000 7 resume\n")
    assert workspace.tranalyze("replay", "calls.txt").stdout.splitlines() == [
        "thread 7",
        "       start      time   function",
        "     0.000ms   2.50 ms   main  (unfinished)",
        "     0.000ms     12 ns     f  (tail call)",
        "     0.000ms     10 ns       g\\x1b  (unwound)"]


def test_repeats_fold_only_if_all_beneath_is_alike(workspace):
    assert outline(workspace, "main(f(g g) f(g g) f(g g) f(g) h)") == [
        "  main", "    f ×3", "      g ×2", "    f", "      g", "    h"]
    assert [(row["name"], row["calls"], row["duration_ns"])
            for row in replay(workspace, "calls.txt")[1:3]] == [("f", 3, 150), ("g", 6, 60)]


def test_a_loops_body_folds(workspace):
    rounds = "read(fill) parse parse emit " * 5
    assert outline(workspace, f"main(open {rounds} read close)") == [
        "  main", "    open", "  ┌ read  (5 rounds)", "  │   fill", "  │ parse ×2", "  └ emit",
        "    read", "    close"]


def test_an_ascii_terminal_gets_ascii(workspace):
    assert outline(workspace, "a b b a b b", env={"LC_ALL": "C"}) == [
        "/ a  (2 rounds)", "\\ b x2"]


def test_a_deep_stack_keeps_lines_short(workspace):
    lines = outline(workspace, "f(" * 5000 + ")" * 5000)
    assert len(lines) == 5000 and lines[-1].endswith("[4999] f") and len(lines[-1]) < 100


def test_lines_fit_the_terminal(workspace):
    [line] = outline(workspace, "start" + "x" * 200 + "end", env={"COLUMNS": "70"})
    assert len(line) == 70 - 23 and line.startswith("  start") and line.endswith("end")


def unfold(rows):
    """(thread, depth, name) of every call that the rows stand for."""
    def siblings(position, depth):
        calls, cycle = [], []
        while position < len(rows) and rows[position]["depth"] == depth:
            row = rows[position]
            beneath, position = siblings(position + 1, depth + 1)
            cycle += [(row["thread_id"], depth, row["name"]), *beneath] * row["repeats"]
            if row["rounds"] == 1 or row["ends_round"]:
                calls += cycle * row["rounds"]
                cycle = []
        return calls, position
    return siblings(0, 0)[0]


@pytest.mark.parametrize("seed", range(4))
def test_folding_loses_nothing(workspace, seed):
    chance = random.Random(seed)

    def body(depth):
        parts = [chance.choice("ab") + (f"({body(depth - 1)})" if depth and chance.random() < 0.4
                                        else "") for _ in range(chance.randint(1, 3))]
        return " ".join(parts * chance.randint(1, 3))

    write_nested(workspace, " ".join(body(3) for _ in range(60)))
    folded, single = replay(workspace, "calls.txt"), replay(workspace, "calls.txt", "--no-fold")
    assert len(folded) < len(single) / 2
    assert unfold(folded) == unfold(single)
    for column in ("calls", "duration_ns", "self_ns"):
        assert sum(row[column] for row in folded) == sum(row[column] for row in single)


def as_tuples(rows):
    return [(row["depth"], row["name"], row["start_ns"], row["duration_ns"], row["gap_ns"],
             row["self_ns"], row["ended"]) for row in rows]


def by_thread(rows):
    return sorted(as_tuples(row for row in rows if row["thread_id"] == thread)
                  for thread in {row["thread_id"] for row in rows})


def expected(trace, min_ns=0, last=None):
    threads = []
    for thread in trace.threads:
        paths = [path for tid, path in trace.walk()
                 if tid == thread.tid and path[-1].busy >= min_ns]
        if last and len(paths) > last:
            paths = [paths[-last][:depth] for depth in range(1, len(paths[-last]))] + paths[-last:]
        threads.append([(len(path), call.name, call.start, call.end - call.start, call.gap,
                         call.self_time, call.ended) for *path, call in paths])
    return sorted(filter(None, threads))


@pytest.mark.parametrize("seed", range(4))
def test_random_traces_replay_as_the_model_has_them(workspace, seed):
    trace = model.Trace(seed, steps=300 if seed else 6000)
    workspace.write("random.txt", trace.text)
    workspace.analyze("--max-calls=5", trace="random.txt")
    for options, settings in [([], {}), (["--min-time=2us"], {"min_ns": 2000}),
                              (["--last=7"], {"last": 7}),
                              (["--last=3", "--min-time=50ns"], {"last": 3, "min_ns": 50})]:
        rows = replay(workspace, "random.txt", "--no-fold", *options)
        assert by_thread(rows) == expected(trace, **settings), options


@pytest.mark.parametrize("seed", range(4))
def test_with_the_trace_gone_it_plays_the_kept_calls(workspace, seed):
    trace = model.Trace(seed)
    workspace.write("random.txt", trace.text)
    workspace.analyze(trace="random.txt")
    (workspace / "random.txt").unlink()
    result = workspace.tranalyze("replay", "random.db", "--json", "--no-fold")
    assert "trace is gone" in result.stderr and "kept_calls" in result.stderr
    assert by_thread(json.loads(result.stdout)) == expected(trace)


@pytest.mark.parametrize("narrowing", [["--skip=a", "--skip=b"], ["--under=c", "--depth=2"],
                                       ["--from=9us", "--to=30us", "--threads=1"]])
def test_replay_and_dump_are_narrowed_as_the_main_command_is(workspace, narrowing):
    workspace.write("random.txt", model.Trace(1).text)
    rows = replay(workspace, "random.txt", "--no-fold", *narrowing)
    workspace.write("part.txt", workspace.tranalyze("dump", "random.txt", *narrowing).stdout)
    database = workspace.analyze(*narrowing, trace="random.txt")
    assert sorted((row["id"], row["depth"], row["self_ns"]) for row in rows) == database.rows(
        "SELECT id, depth, self_ns FROM kept_calls ORDER BY id")
    assert rebuilt.calls(workspace.analyze(trace="part.txt")) == rebuilt.calls(database)


def test_more_calls_than_are_held_at_once(workspace):
    rounds = 60_000
    busy_program.trace(workspace, rounds)
    text = workspace.tranalyze("replay", "--csv", "--no-fold").stdout
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [(int(row["depth"]), row["name"]) for row in rows] == busy_program.calls(rounds)
    assert workspace.database().value("SELECT sum(self_ns) FROM function_stats") == sum(
        int(row["self_ns"]) for row in rows)

    # Found by a seek, yet with the true starts of the calls around them.
    by_id = {row["id"]: row for row in rows}
    text = workspace.tranalyze("replay", "--csv", "--no-fold", "--last=3").stdout
    last = list(csv.DictReader(io.StringIO(text)))
    assert [row["name"] for row in last] == (
        ["main"] + ["work", "batch", "middle", "leaf", "leaf", "other_leaf"] * 3)
    assert last == [by_id[row["id"]] for row in last]

    with workspace.started("tranalyze", "replay", "--no-fold") as reader:
        reader.stdout.readline()
        reader.stdout.close()
        assert reader.wait() in (0, -signal.SIGPIPE) and reader.stderr.read() == ""


def test_the_thread_that_crashed_comes_first(workspace):
    workspace.write("calls.txt", "thread 1 process=p\nthread 2 process=p\n"
                    "process p signal=11 signal_thread=2\n0 1 enter main\n5 2 enter crash\n")
    lines = workspace.tranalyze("replay", "--last=1", "calls.txt").stdout.splitlines()
    assert [line for line in lines if line.startswith("thread")] == [
        "thread 2, killed by signal 11 (Segmentation fault)", "thread 1"]


def test_says_when_nothing_passes(workspace):
    write_nested(workspace, "main")
    assert "No call passes" in workspace.tranalyze("replay", "--min-time=1s", "calls.txt").stdout
    assert replay(workspace, "--min-time=1s", "calls.txt") == []


@pytest.mark.parametrize("option", ["--min-time=5", "--last=0", "--last=many"])
def test_a_wrong_value_is_a_usage_error(workspace, option):
    assert option.split("=")[0] in workspace.tranalyze("replay", option, status=2).stderr


def test_a_child_that_ends_early_has_its_parents_unit(workspace):
    workspace.write("fork.txt", "process a pid=1\nprocess b pid=2\nthread 1 process=a\n"
                    "thread 2 process=b\n0 1 enter f\n5000000 1 leave f\n"
                    "400000 2 enter f\n400100 2 leave f\n")
    assert " 0.400ms " in workspace.tranalyze("replay", "fork.txt").stdout


def test_a_deep_replay_fits_the_terminal(workspace):
    write_nested(workspace, "a_function_with_quite_a_long_name(" * 30 + "leaf leaf" + ")" * 30)
    lines = workspace.tranalyze("replay", "calls.txt", env={"COLUMNS": "80"}).stdout.splitlines()
    assert max(map(len, lines)) <= 80 and "[30] leaf" in lines[-1]
