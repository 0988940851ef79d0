"""advise: what it picks, and what gcc makes of its flags."""
import re

import pytest
from sample_traces import columns, csv_report, report, trace

HOOKS = "trace hook_samples=100 hook_inside_ns=10 hook_outside_ns=10 hook_spread_ns=0\n"

C_PROGRAM = """
static volatile long sink;
void get(void) { sink++; }
void put(void) { sink++; }
void put_rarely(void) { sink++; }
void put_never(void) { sink++; }
void widget_draw(void) { sink++; }
int main(void) {
    for (int i = 0; i < 500000; i++) { get(); put(); }
    put_rarely();
    widget_draw();
    return 0;
}
"""

CXX_PROGRAM = """
#include <vector>
static volatile long sink;
namespace geo {
template <class T, class U> struct Box {
    Box() { sink++; }
    ~Box() { sink++; }
    T get() const { return sink; }
    T operator[](int) { return sink; }
    bool operator<(const Box &) const { return sink; }
};
struct Point { long x() const { return sink; } };
template <class T> T twice(T value) { return value + value; }
}
namespace { void hidden() { sink++; } }
void crunch() { sink++; }
int main() {
    std::vector<int> numbers(1);
    auto step = [](int by) { sink += by; };
    struct Local { static void poke() { sink++; } };
    for (int i = 0; i < 100000; i++) {
        geo::Box<int, long> box;
        sink += box.get() + box[1] + (box < box) + geo::Point().x() + geo::twice(i) + numbers[0];
        hidden();
        step(1);
        Local::poke();
    }
    crunch();
}
"""


def patterns(text):
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def many(name, count=10000):
    return [(name, 12)] * count


def calls_of(database):
    return dict(database.rows("SELECT name, sum(calls) FROM function_stats GROUP BY name"))


def set_times(workspace, heavy, file="trace.bin"):
    """Measured ones move with the machine's load. `heavy` takes 50 ms a call, and others 2 ns."""
    own_ns = (f"calls * iif(function_id IN (SELECT id FROM functions WHERE name = '{heavy}'),"
              " 50000000, 2)")
    workspace.tranalyze("sql", "UPDATE threads SET cpu_ns = NULL;"
                        "UPDATE meta SET value = 10 WHERE key GLOB 'hook_*side_ns';"
                        + "".join(f"UPDATE {table} SET self_ns = {own_ns}, total_ns = {own_ns},"
                                  " overhead_ns = 0, total_overhead_ns = 0;"
                                  for table in ("function_stats", "call_tree")), file)


def test_lists_tiny_hot_functions_and_predicts(workspace):
    workspace.write("trace.bin", trace(
        ("main", 1000000, *many("tiny", 20000), *many("small"), ("rare", 12),
         *[("solid", 5000)] * 200), head=HOOKS))
    text = workspace.tranalyze("advise").stdout
    assert patterns(text) == ["tiny", "small"]
    assert "# 20,000 calls: 400 us in hooks" in text
    assert "Without 2 functions, 202 of 30,202 calls stay." in text
    assert re.search(r"Predicted size: [\d.]+\skB and the names, down from 1\.\d\sMB", text)
    assert "Predicted slow-down: 1.00 times, down from 1.3" in text
    assert columns(report(workspace, "advise"), "pattern", "calls", "hooks_ns") == [
        ("tiny", 20000, 400000), ("small", 10000, 200000)]
    assert columns(csv_report(workspace, "advise"), "name") == [("tiny",), ("small",)]


def test_a_caller_stays_once_it_has_its_callees_work(workspace):
    workspace.write("trace.bin", trace(
        ("main", 10, *[("row", 300, *[("cell", 40)] * 20)] * 1000), head=HOOKS))
    assert patterns(workspace.tranalyze("advise").stdout) == ["cell"]


def test_nothing_to_advise(workspace):
    workspace.write("trace.bin", trace(("main", 1000000, ("tiny", 12)), head=HOOKS))
    assert workspace.tranalyze("advise").stdout.startswith("# Nothing to leave out.")
    assert workspace.tranalyze("advise", "--flags").stdout == ""
    assert report(workspace, "advise") == []


def test_needs_the_cost_of_the_hooks(workspace):
    workspace.write("trace.bin", trace(("main", 5)))
    assert "what tracing cost" in workspace.tranalyze("advise", status=1).stderr


def test_patterns_spare_overloads_and_namesakes(workspace):
    head = HOOKS + ('function a signature=find name=find file=/src/a/map.c\n'
                    'function b signature=find name=find file=/src/b/map.c\n')
    workspace.write("trace.bin", trace(
        ("main", 10, *many("at(int)", 20000), ("at(char const*)", 500000), *many("a"),
         ("b", 500000)), head=head))
    advised = patterns(workspace.tranalyze("advise").stdout)
    assert advised == ["at(int)", "a/map.c:find"]
    skips = [f"--skip={pattern}" for pattern in advised]
    assert [row["calls"] for row in report(workspace, "top", "--split", *skips)] == [1, 1, 1]


def test_narrowing_chooses_and_remarks_stay_out_of_the_file(workspace):
    workspace.write("trace.bin", trace(
        ("main", 10, ("read", 10, *many("peek")), ("write", 10, *many("poke"))), head=HOOKS))
    text = workspace.tranalyze("advise", "--under", "write").stdout
    assert patterns(text) == ["poke"] and "10,003 of 20,003 calls stay" in text
    workspace.analyze("--under", "read")
    assert patterns(workspace.tranalyze("advise").stdout) == ["peek"]


def test_flags_name_what_else_goes_and_spare_what_matters(workspace):
    workspace.write("app.c", C_PROGRAM)
    workspace.trace(workspace.compile("app.c"))
    set_times(workspace, "widget_draw")
    advice = workspace.tranalyze("advise", "--flags")
    assert advice.stdout == "-finstrument-functions-exclude-function-list=put\n"
    assert "'put' also removes put_rarely; and put_never (did not run)" in advice.stderr
    assert "get stays, with 500,000 calls" in advice.stderr
    assert columns(report(workspace, "advise", "--flags"), "name", "reason") == [
        ("put", "advised"), ("put_rarely", "also")]
    workspace.trace(workspace.compile("app.c", flags=["-O2", *advice.stdout.split()]))
    assert calls_of(workspace.analyze()) == {"main": 1, "get": 500000, "widget_draw": 1}


def test_flags_for_a_merged_job_know_what_never_ran(workspace):
    workspace.write("app.c", C_PROGRAM)
    program = workspace.compile("app.c")
    for rank in "01":
        workspace.trace(program, env={"PMI_RANK": rank})
    workspace.tranalyze("trace.0.bin", "trace.1.bin", "-o", "job.db")
    set_times(workspace, "widget_draw", "job.db")
    advice = workspace.tranalyze("advise", "--flags", "job.db")
    assert "'put' also removes put_rarely; and put_never (did not run)" in advice.stderr


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_flags_work_for_cxx_through_a_shell(workspace, level):
    workspace.write("app.cc", CXX_PROGRAM)
    build = f"g++ -g {level} -finstrument-functions app.cc -o app"
    workspace.run("sh", "-c", build)
    workspace.trace("./app", mode="preload")
    set_times(workspace, "crunch")
    flags = workspace.tranalyze("advise", "--flags").stdout.strip()
    assert "-exclude-file-list=/usr/include/c++" in flags
    # As make would: the flags are part of the command's text.
    workspace.run("sh", "-c", f"{build} {flags}")
    workspace.trace("./app", mode="preload")
    calls = calls_of(workspace.analyze())
    assert calls["main"] == calls["crunch"] == 1
    assert max(calls.values()) < 100


def test_a_narrowed_database_gives_no_prediction(workspace):
    workspace.write("app.c", "void f(void) {}\n"
                             "int main(void) { for (int i = 0; i < 9999; i++) f(); }")
    workspace.trace(workspace.compile("app.c"))
    workspace.analyze("--depth", "1")
    advice = workspace.tranalyze("advise")
    assert "No prediction" in advice.stdout + advice.stderr
