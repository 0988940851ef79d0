"""diff: matching across builds, the gate on counts, and the test on times."""
import random

import pytest
from sample_traces import columns, csv_report, report, trace


def write(workspace, name, *callees, head=""):
    return workspace.write(name, trace(("main", 1000, *callees), head=head)).name


def changes(workspace, *arguments):
    rows = report(workspace, "diff", *arguments)
    return {row["signature"]: (row["status"], row["old_calls"], row["new_calls"]) for row in rows}


def test_the_last_two_runs(workspace):
    workspace.write("app.c", "void step(void) {} void extra(void) {}\n"
                    "int main(int n, char **v) { if (n > 1) extra(); while (n--) step(); }")
    program = workspace.compile("app.c")
    workspace.trace(program)
    assert "no earlier run" in workspace.tranalyze("diff", status=1).stderr
    workspace.analyze()
    workspace.trace(program, "a", "b")
    assert changes(workspace) == {
        "step": ("grew", 1, 3), "extra": ("new", 0, 1), "main": ("same", 1, 1)}
    assert changes(workspace, "trace.db", "trace.old.db")["extra"] == ("vanished", 1, 0)
    text = workspace.tranalyze("diff").stdout
    assert "+200%" in text and "1 new: extra" in text and "from 2 to 5 calls" in text
    assert columns(csv_report(workspace, "diff", "-n", "1"), "name", "change_percent") == [
        ("step", "200.0")]


def test_signature_then_name(workspace):
    old = write(workspace, "old.txt", ("f(int)", 1), ("f(char)", 1), ("f(char)", 1),
                ("g(int)", 1), ("h(int)", 1), ("h(long)", 1))
    new = write(workspace, "new.txt", ("f(long)", 1), ("f(int)", 1), ("g(int, int)", 1),
                ("h(bool)", 1))
    assert changes(workspace, old, new) == {
        "main": ("same", 1, 1), "f(int)": ("same", 1, 1), "f(long)": ("shrank", 2, 1),
        "g(int, int)": ("same", 1, 1), "h(bool)": ("new", 0, 1),
        "h(int)": ("vanished", 1, 0), "h(long)": ("vanished", 1, 0)}


def test_a_file_only_breaks_ties(workspace):
    def head(root, moved):
        return (f"function a signature=init file={root}/a/util.c\n"
                f"function b signature=init file={root}/b/util.c\n"
                f"function m signature=moved file={root}/{moved}.c\n"
                f"function i1 signature=inlined file={root}/x.h\n"
                f"function i2 signature=inlined file={root}/x.h\n")
    old = write(workspace, "old.txt", ("a", 1), ("b", 1), ("b", 1), ("m", 1), ("i1", 1), ("i2", 1),
                head=head("/one", "here"))
    new = write(workspace, "new.txt", ("b", 1), ("b", 1), ("a", 1), ("m", 1), ("i1", 1), ("i1", 1),
                head=head("/two/deeper", "there"))
    rows = report(workspace, "diff", old, new, "--fail-over", "0%")
    assert [row["status"] for row in rows] == ["same"] * 5


@pytest.mark.parametrize("count, limit, status", [
    (110, "10%", 0), (111, "10%", 3), (101, "0%", 3), (100, "0", 0), (50, "10%", 0)])
def test_counts_are_exact(workspace, count, limit, status):
    old = write(workspace, "old.txt", *[("f", 1)] * 100, *[("g", 1)] * 1000)
    new = write(workspace, "new.txt", *[("f", 9)] * count, *[("g", 9)] * 1000)
    result = workspace.tranalyze("diff", old, new, "--fail-over", limit, status=status)
    assert ("1 function" in result.stderr) == (status == 3)


def test_new_functions_count_in_the_whole_run(workspace):
    old = write(workspace, "old.txt", *[("f", 1)] * 100)
    for added, status in (1, 0), (50, 3):
        new = write(workspace, f"{added}.txt", *[("f", 1)] * 100, *[("fresh", 1)] * added)
        workspace.tranalyze("diff", old, new, "--fail-over", "10%", status=status)


def test_one_run_a_side_says_what_it_is_worth(workspace):
    old, new = (write(workspace, f"{ns}.txt", ("f", 10, ("g", ns))) for ns in (1000, 1500))
    result = workspace.tranalyze("diff", old, new, "--by", "total", "--fail-over", "10%", status=3)
    assert "noise is unknown" in result.stdout and "3 functions and the whole run" in result.stderr
    twice = workspace.tranalyze("diff", old, old, "--vs", new, "--by", "self")
    assert "counts once" in twice.stderr and "noise is unknown" in twice.stdout


def test_noise_raises_no_alarm_and_a_slow_down_does(workspace):
    generator = random.Random(4)

    def runs(prefix, count, slowed):
        def time_ns(function):
            disturbance = 2 if generator.random() < 0.03 else 1
            return int(1e6 * generator.lognormvariate(0, 0.03) * disturbance
                       * (slowed if function == 7 else 1))
        return [write(workspace, f"{prefix}{run}.txt", *[(f"f{i}", time_ns(i)) for i in range(40)])
                for run in range(count)]

    usual, slow = runs("usual", 20, 1), runs("slow", 7, 1.3)
    gate = ["--by", "self", "--fail-over", "0%"]
    for _ in range(10):
        chosen = generator.sample(usual, 10)
        workspace.tranalyze("diff", *chosen[:5], "--vs", *chosen[5:], *gate)
    result = workspace.tranalyze("diff", *usual[:7], "--vs", *slow, *gate, "--csv", status=3)
    assert [line.split(",")[0] for line in result.stdout.splitlines() if ",grew," in line] == ["f7"]


def test_growth_within_the_noise_is_told(workspace):
    runs = [write(workspace, f"{ns}.txt", ("f", ns)) for ns in (1000, 5000, 2000, 6000)]
    result = workspace.tranalyze("diff", *runs[:2], "--vs", *runs[2:], "--by", "self",
                                 "--fail-over", "10%")
    assert "within the noise between runs: f." in result.stdout


def test_narrowing(workspace):
    old = write(workspace, "old.txt", ("a", 1, ("x", 1)), ("b", 1))
    new = write(workspace, "new.txt", ("a", 1, ("fresh", 1, ("x", 1))), ("b", 1, ("x", 1)))
    assert changes(workspace, old, new, "--under", "a", "--skip", "fresh") == {
        "a": ("same", 1, 1), "x": ("same", 1, 1)}
    assert "nearest: fresh" in workspace.tranalyze(
        "diff", old, new, "--skip", "frseh", status=1).stderr
    assert "old.txt" in workspace.tranalyze("diff", old, new, "--under", "fresh", status=1).stderr


@pytest.mark.parametrize("words", [
    "a b c", "a --vs", "--vs a", "a --vs b --vs c", "--by speed", "--fail-over fast",
    "--fail-over 0.1", "--fail-over -1%", "--csv --json", "-n -1"])
def test_wrong_usage(workspace, words):
    workspace.tranalyze("diff", *words.split(), status=2)


def test_the_hooks_are_taken_out_of_both_sides_or_neither(workspace):
    hooks = "trace hook_samples=50 hook_inside_ns=100 hook_outside_ns=0 hook_spread_ns=1\n"
    workspace.write("old.txt", trace(("main", 1000), head=hooks))
    workspace.write("new.txt", trace(("main", 1000)))
    result = workspace.tranalyze("diff", "old.txt", "new.txt", "--by=self", "--fail-over=5%")
    assert "all times include that" in result.stderr
