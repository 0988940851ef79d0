"""Seeded random traces against the model in harness/model.py."""
import random

import pytest

from harness import model, rebuilt

NO_CAPS = ["--max-depth=0", "--max-fanout=0", "--max-calls=0", "--max-nodes=0"]
GROUPS = 4


@pytest.fixture(params=range(GROUPS))
def traces(request, workspace):
    """Each in turn is written to random.txt."""
    def generate():
        for seed in range(request.param, 1000 if request.config.getoption("long") else 24, GROUPS):
            print("seed", seed)
            trace = model.Trace(seed)
            workspace.write("random.txt", trace.text)
            yield trace, random.Random(seed)
    return generate()


def test_trees_equal_the_model_and_survive_a_dump(workspace, traces):
    for trace, _ in traces:
        database = workspace.analyze(*NO_CAPS, trace="random.txt")
        assert rebuilt.calls(database) == trace.calls()
        assert rebuilt.tree(database) == trace.tree()
        assert rebuilt.functions(database) == trace.functions()
        assert database.anomalies() == trace.anomalies
        rebuilt.check_dump(workspace, "random.txt", database, *NO_CAPS)


def exact_tables(database):
    return [sorted(database.rows(f"SELECT * FROM {table}"), key=repr)
            for table in ("function_stats", "thread_function_stats", "call_sites")]


def test_any_caps_give_the_same_totals(workspace, traces):
    for trace, chance in traces:
        uncapped = exact_tables(workspace.analyze(*NO_CAPS, trace="random.txt"))
        depth, fanout, calls, nodes = (chance.randint(1, most) for most in (8, 4, 60, 60))
        database = workspace.analyze(f"--max-depth={depth}", f"--max-fanout={fanout}",
                                     f"--max-calls={calls}", f"--max-nodes={nodes}",
                                     trace="random.txt")
        assert exact_tables(database) == uncapped
        busy = sum(root.busy for thread in trace.threads for root in thread.roots)
        assert database.value("SELECT sum(self_ns) FROM call_tree") == busy
        assert database.value("SELECT sum(total_ns) FROM call_tree WHERE depth = 0") == busy
        assert database.value("SELECT max(depth) FROM call_tree") < depth
        assert database.value("SELECT count(*) FROM call_tree WHERE depth > 0") <= nodes
        assert 0 < len(rebuilt.calls(database)) <= calls
        assert database.rows("""
            SELECT id FROM kept_calls AS call
            WHERE duration_ns - gap_ns != self_ns + omitted_ns +
                (SELECT total(duration_ns - gap_ns) FROM kept_calls WHERE parent_id = call.id)
            OR (SELECT count(*) FROM kept_calls WHERE parent_id = call.id) > ?""", fanout) == []


def rank(call):
    return call.ended == "unfinished", call.busy


def test_the_call_cap_keeps_the_longest(workspace, traces):
    for trace, chance in traces:
        cap = chance.randint(1, 100)
        database = workspace.analyze(*NO_CAPS, f"--max-calls={cap}", trace="random.txt")
        ranks = sorted((rank(path[-1]) for _, path in trace.walk()), reverse=True)
        assert database.rows("SELECT ended = 'unfinished', duration_ns - gap_ns FROM kept_calls "
                             "ORDER BY 1 DESC, 2 DESC") == ranks[:cap]
        assert len(rebuilt.calls(database)) == len(ranks[:cap])


def test_the_fanout_cap_keeps_each_calls_longest_children(workspace, traces):
    for trace, chance in traces:
        cap = chance.randint(1, 3)
        database = workspace.analyze(*NO_CAPS, f"--max-fanout={cap}", trace="random.txt")
        calls = {}
        for tid, (*path, call) in trace.walk():
            key = (tid, len(path), call.start, call.end)
            calls.setdefault(key, []).append(sorted(map(rank, call.children), reverse=True)[:cap])
        for call_id, *key in database.rows(
                "SELECT call.id, tid, depth, call.start_ns, call.start_ns + duration_ns "
                "FROM kept_calls AS call JOIN threads ON threads.id = thread_id"):
            assert database.rows(
                "SELECT ended = 'unfinished', duration_ns - gap_ns FROM kept_calls "
                "WHERE parent_id = ? ORDER BY 1 DESC, 2 DESC", call_id) in calls[tuple(key)]
