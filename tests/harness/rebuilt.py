"""What a database holds, as lines that do not depend on its ids."""
from collections import defaultdict

THREAD = "coalesce(threads.tid, threads.name)"
# An adopted frame began before its siblings, though its id is above theirs.
FIRST_ADOPTED_ID = 2**52


def outline(rows):
    """Rows of (id, parent id, thread, text), in the order of siblings, as an indented tree."""
    children = defaultdict(list)
    for row in rows:
        children[row[1]].append(row)
    lines = []
    pending = [(row, 0) for row in reversed(children[None])]
    while pending:
        (row_id, _, thread, text), depth = pending.pop()
        lines.append(f"{thread}: {'  ' * depth}{text}")
        pending += [(row, depth + 1) for row in reversed(children[row_id])]
    assert len(lines) == len(rows), "some rows have no parent"
    return lines


def tree(database):
    """THREAD: NAME CALLS TOTAL SELF"""
    return outline(database.rows(f"""
        SELECT node.id, parent_id, {THREAD},
            printf('%s %d %d %d', functions.name, calls, total_ns, self_ns) AS text
        FROM call_tree AS node
        JOIN threads ON threads.id = thread_id JOIN functions ON functions.id = function_id
        ORDER BY {THREAD}, threads.start_ns, text"""))


def calls(database):
    """THREAD: NAME START..END SELF ENDED [gap=NS] [omitted=CHILDREN/NS]"""
    return outline(database.rows(f"""
        SELECT call.id, parent_id, {THREAD},
            printf('%s %d..%d %d %s', call.name, call.start_ns, call.start_ns + duration_ns,
                self_ns, ended)
            || iif(gap_ns, ' gap=' || gap_ns, '')
            || iif(omitted_children, ' omitted=' || omitted_children || '/' || omitted_ns, '')
        FROM kept_calls AS call JOIN threads ON threads.id = thread_id
        ORDER BY {THREAD}, threads.start_ns, call.start_ns, call.start_ns + duration_ns,
            call.id < {FIRST_ADOPTED_ID}, call.id"""))


def functions(database):
    """NAME CALLS TOTAL SELF"""
    return [line for line, in database.rows(
        "SELECT printf('%s %d %d %d', name, calls, total_ns, self_ns) FROM function_stats "
        "ORDER BY 1")]


def anomalies(database):
    """KIND COUNT"""
    return [f"{kind} {count}" for kind, count in sorted(database.anomalies().items())]


SECTIONS = {section.__name__: section for section in (tree, calls, functions, anomalies)}


def everything(database):
    """All that a dump must carry."""
    return {
        **{name: section(database) for name, section in SECTIONS.items()},
        "threads": sorted(database.rows(
            "SELECT pid, tid, name, kind, threads.start_ns, threads.end_ns, cpu_ns "
            "FROM threads JOIN processes ON processes.id = process_id"), key=repr),
        "processes": sorted(database.rows(
            "SELECT child.pid, parent.pid, child.host, child.command, child.start_ns, "
            "child.end_ns, child.exit_code, child.signal, tid FROM processes AS child "
            "LEFT JOIN processes AS parent ON parent.id = child.parent_id "
            "LEFT JOIN threads ON threads.id = child.signal_thread_id"), key=repr),
        "names": sorted(database.rows(
            "SELECT functions.name, signature, symbol, file, line, address, path, build_id, "
            "min_ns, p50_ns, max_ns FROM functions "
            "JOIN function_stats ON function_id = functions.id "
            "LEFT JOIN modules ON modules.id = module_id"), key=repr),
    }


def check_dump(workspace, trace, database, *options):
    """The dump of a trace gives the same database as the trace did. Returns its text."""
    text = workspace.tranalyze("dump", trace).stdout
    workspace.write("dumped.txt", text.encode(errors="surrogateescape"))
    assert everything(workspace.analyze(*options, trace="dumped.txt")) == everything(database)
    return text
