"""tranalyze slow."""
import json
import resource

import pytest

from harness import busy_program, model


def request(start, parse=10, wait=0, collect=0):
    """Takes 30 ns and those that are given. It ends as the next may begin."""
    steps = [(0, "enter handle"), (5, "enter parse"), (parse, "leave parse"), (5, "enter lookup"),
             (5, "enter lock"), (wait, "leave lock")]
    if collect:
        steps += [(0, "enter collect"), (collect, "leave collect")]
    lines = []
    for delay, event in [*steps, (5, "leave lookup"), (10, "leave handle")]:
        start += delay
        lines.append(f"{start} worker {event}\n")
    return "".join(lines)


SERVER = ("0 worker enter serve\n" + request(0) + request(40) + request(80, wait=900)
          + request(1020) + request(1060, parse=310, collect=200) + request(1600)
          + "1640 worker leave serve\n"
          + "0 1 enter main\n2000 1 leave main\n"
          + "".join(f"0 idle{number} enter idle\n0 idle{number} enter poll\n" for number in (1, 2))
          + "50 janitor enter compact\n60 janitor enter rewrite\n"
            "990 janitor leave rewrite\n1000 janitor leave compact\n")


@pytest.fixture
def server(workspace):
    workspace.write("server.txt", SERVER)
    return workspace


def slow(workspace, *arguments):
    return json.loads(workspace.tranalyze("slow", "--json", *arguments).stdout)


def test_it_says_where_the_extra_time_went_and_who_else_ran(server):
    assert server.tranalyze("slow", "handle", "-n", 2, "server.txt").stdout == """\
handle: 6 calls, median 40 ns

1. 940 ns, 23 times the median, at 80ns in thread worker
   serve > handle
       extra extra self      calls  in median  where
     +900 ns          0          1          1  handle
     +900 ns    +900 ns          1          1    lookup > lock
   meanwhile
      910 ns  thread janitor: compact > rewrite
      940 ns  thread 1: main
      940 ns  thread idle1 and 1 more: idle > poll

2. 540 ns, 13 times the median, at 1060ns in thread worker
   serve > handle
       extra extra self      calls  in median  where
     +500 ns          0          1          1  handle
     +300 ns    +300 ns          1          1    parse
     +200 ns    +200 ns          1          0    lookup > collect
   meanwhile
      540 ns  thread 1: main
      540 ns  thread idle1 and 1 more: idle > poll
"""


def test_rows_and_caps(server):
    server.analyze("--max-calls=1", trace="server.txt")
    first, second, third = slow(server, "handle", "server.db")
    assert first.items() >= {
        "name": "handle", "start_ns": 80, "duration_ns": 940, "stack": "serve;handle",
        "median_ns": 40, "cause": "handle;lookup;lock", "cause_extra_ns": 900,
        "other_path": "compact;rewrite", "other_ns": 910}.items()
    assert (second["cause"], second["cause_extra_ns"]) == ("handle;parse", 300)
    assert (third["duration_ns"], third["cause_extra_ns"]) == (40, None)


def test_narrowing_chooses_the_calls_but_not_the_other_threads(server):
    [row] = slow(server, "handle", "-n", 1, "--threads=worker", "--under=handle", "--skip=lock",
                 "server.txt")
    assert (row["stack"], row["cause"], row["other_path"]) == (
        "handle", "handle;lookup", "compact;rewrite")
    assert slow(server, "handle", "-n", 1, "--from=1020ns", "server.txt")[0]["duration_ns"] == 540
    assert slow(server, "handle", "--threads=janitor", "server.txt") == []


def test_with_the_trace_gone_the_median_is_not_that_of_the_kept_calls(server):
    server.analyze("--max-fanout=2", trace="server.txt")
    (server / "server.txt").unlink()
    result = server.tranalyze("slow", "--json", "handle", "server.db")
    assert "kept_calls" in result.stderr
    assert [(row["duration_ns"], row["median_ns"], row["median_id"])
            for row in json.loads(result.stdout)] == [(940, 40, None), (540, 40, None)]


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_the_models_longest_calls_gaps_aside(workspace, seed):
    trace = model.Trace(seed)
    workspace.write("random.txt", trace.text)
    paths = [path for _, path in trace.walk() if path[-1].name == "a"]
    times = sorted((path[-1].busy for path in paths), reverse=True)
    rows = slow(workspace, "a", "-n", 5, "random.txt")
    assert [row["duration_ns"] - row["gap_ns"] for row in rows] == times[:5]
    assert rows[0]["median_ns"] == pytest.approx(times[len(times) // 2], rel=0.032)
    assert {(row["start_ns"], row["stack"]) for row in rows} <= {
        (path[-1].start, ";".join(call.name for call in path)) for path in paths}


def test_a_very_deep_stack_shows_both_ends(workspace):
    workspace.write("deep.txt", "0 1 enter main\n" + "0 1 enter f\n" * 999 + "1 1 enter last\n")
    [row] = slow(workspace, "last", "deep.txt")
    assert row["stack"] == "main;" + "f;" * 31 + "...;" + "f;" * 31 + "last"


def test_a_deep_recursion_takes_no_quadratic_time(workspace):
    depth = 600_000
    workspace.write("deep.txt", "".join(f"{time} 1 {'enter' if time < depth else 'leave'} f\n"
                                        for time in range(2 * depth)))
    [row] = json.loads(workspace.tranalyze("slow", "f", "-n", 1, "--json", "deep.txt",
                                           limits={resource.RLIMIT_CPU: 15}).stdout)
    assert row["duration_ns"] == 2 * depth - 1


def test_on_a_recorded_trace_it_agrees_with_the_totals(workspace):
    busy_program.trace(workspace, rounds=20_000)
    [row] = slow(workspace, "middle", "-n", 1, "--raw")
    assert [(row["duration_ns"] - row["gap_ns"], row["start_ns"])] == workspace.database().rows(
        "SELECT max_ns, max_at_ns FROM function_stats WHERE name = 'middle'")
    assert row["stack"].endswith("work;batch;middle") and row["cause"].startswith("middle")


def test_a_call_of_many_tiny_ones_is_not_blamed_for_their_hooks(workspace):
    crowded = "".join(f"{at} 1 enter tiny\n{at + 11} 1 leave tiny\n" for at in range(10, 2110, 21))
    workspace.write("hooks.txt",
                    "trace hook_samples=50 hook_inside_ns=10 hook_outside_ns=10\n"
                    f"0 1 enter handle\n{crowded}2210 1 leave handle\n"
                    + "".join(f"{at} 1 enter handle\n{at + time} 1 leave handle\n" for at, time in
                              [(3000, 1010), (5000, 50), (6000, 50), (7000, 50)]))
    for options, times in [([], [1000, 200]), (["--depth=1"], [1000, 200]),
                           (["--raw"], [2210, 1010])]:
        rows = slow(workspace, "handle", "-n", 2, "hooks.txt", *options)
        assert [row["time_ns"] for row in rows] == times
    text = workspace.tranalyze("slow", "handle", "hooks.txt").stdout
    assert "1. 1.00 us, 25 times" in text and "2. 200 ns?" in text and "+100 ns?" in text
    assert text.count("? is unresolved") == 1
    assert "as recorded" in workspace.tranalyze("replay", "hooks.txt").stdout


def test_an_unresolved_median_gives_no_ratio(workspace):
    workspace.write("hooks.txt", "trace hook_samples=50 hook_inside_ns=10 hook_outside_ns=10\n"
                    + "".join(f"{at} 1 enter f\n{at + time} 1 leave f\n"
                              for at, time in [(0, 11), (20, 11), (40, 510)]))
    text = workspace.tranalyze("slow", "f", "hooks.txt").stdout
    assert "median 1 ns?" in text and "1. 500 ns, at 40ns" in text


def test_a_long_pause_of_the_tracer_is_named(workspace):
    workspace.write("gap.txt", "0 1 enter f\n10 1 gap\n500 1 resume\n510 1 leave f\n")
    assert "490 ns of the tracer's pauses" in workspace.tranalyze("slow", "f", "gap.txt").stdout


def test_wrong_usage(server):
    assert "handle" in server.tranalyze("slow", "handel", "server.txt", status=1).stderr
    assert "-n 0" in server.tranalyze("slow", "handle", "-n", 0, "server.txt", status=2).stderr
