"""Text traces with known times, for the tests of the database and the reports."""
import csv
import io
import json


def calls(tree, thread=1, start_ns=0):
    """The lines of a call (name, self_ns, callee, ...), and when it ends. Self time comes first."""
    name, self_ns, *callees = tree
    lines, now_ns = [f"{start_ns} {thread} enter {name}"], start_ns + self_ns
    for callee in callees:
        more, now_ns = calls(callee, thread, now_ns)
        lines += more
    return lines + [f"{now_ns} {thread} leave {name}"], now_ns


def trace(*trees, head=""):
    """A thread for each tree, with tids from 1."""
    lines = [line for thread, tree in enumerate(trees, 1) for line in calls(tree, thread)[0]]
    return head + "".join(f"{line}\n" for line in lines)


def report(workspace, *arguments):
    return json.loads(workspace.tranalyze(*arguments, "--json").stdout)


def csv_report(workspace, *arguments):
    return list(csv.DictReader(io.StringIO(workspace.tranalyze(*arguments, "--csv").stdout)))


def columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


COMPILER = trace(
    ("main", 100,
     ("parse", 200, ("lex", 300), ("parse", 50, ("lex", 150))),
     ("emit", 1000, ("lex", 10))),
    ("worker", 40, ("emit", 2000)),
    head="thread 2 tid=2 name=pool-1\n")
