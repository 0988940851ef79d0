"""The runtime writes, and the analyzer reads, what docs/format.md describes."""
import pytest

import spec

CALLS = "SELECT name, start_ns, duration_ns, gap_ns, ended FROM kept_calls ORDER BY start_ns, depth"
PROGRAM = """
#include "tests/programs/program.h"
LEAF(leaf)
TRACED void pair(void) { leaf(); leaf(); }
int main(void) { REPEAT(100000) pair(); usleep(1000); leaf(); return END; }
"""


def analyze(workspace, trace, *arguments):
    workspace.write("trace.bin", trace.data())
    return workspace.analyze(*arguments)


def faults(database):
    return {kind: count for kind, count in database.anomalies().items() if kind != "no_symbols"}


@pytest.mark.parametrize("end, status", [("0", 0), ("raise(SIGKILL)", -9)])
def test_a_second_reader_finds_the_same_calls(workspace, end, status):
    workspace.write("app.c", PROGRAM.replace("END", end))
    workspace.trace(workspace.compile("app.c"), status=status)
    data = (workspace / "trace.bin").read_bytes()
    assert len(spec.chunks(data)) > 2
    assert spec.read_paths(data) == workspace.analyze().paths() == {
        "main": 1, "main;pair": 100000, "main;pair;leaf": 200000, "main;leaf": 1}


def test_every_form_of_slot_and_time(workspace):
    trace = spec.Trace()
    chunk = trace.chunk()
    for number in range(600):
        chunk.call(chunk.now + 1, chunk.now + 1 + number, f"f{number}")
    trace.add(chunk)
    assert analyze(workspace, trace).rows("SELECT name, total_ns FROM function_stats ORDER BY 2") \
        == [(f"f{number}", number) for number in range(600)]


def test_unknown_blocks_and_escapes_are_skipped(workspace):
    trace = spec.Trace()
    chunk = trace.chunk()
    chunk.enter(10, "main")
    chunk.escape(30, 99, 1, 2, 3)
    chunk.leave(35)
    chunk.head += bytes(16)
    trace.parts.append(trace.block(99, b"12345678", b"from a later version"))
    trace.add(chunk)
    database = analyze(workspace, trace)
    assert database.rows(CALLS) == [("main", 10, 25, 0, "return")]
    assert not faults(database)


def test_a_gap_is_in_no_total(workspace):
    trace = spec.Trace()
    chunk = trace.chunk()
    chunk.enter(0, "main")
    chunk.enter(10, "leaf")
    chunk.escape(1015, spec.GAP, 1, 1000)
    chunk.leave(1020)
    chunk.leave(1030)
    trace.add(chunk)
    database = analyze(workspace, trace)
    assert database.rows(CALLS) == [("main", 0, 1030, 1000, "return"),
                                    ("leaf", 10, 1010, 1000, "return")]
    assert database.rows("SELECT name, total_ns, self_ns, max_ns FROM function_stats ORDER BY 1") \
        == [("leaf", 10, 10, 10), ("main", 30, 20, 30)]


def test_tail_calls_unwinding_and_underflow(workspace):
    trace = spec.Trace()
    chunk = trace.chunk(flags=spec.UNDERFLOW)
    chunk.enter(1, "first")
    chunk.enter(2, "second", tail=True)
    chunk.leave(3)
    chunk.enter(4, "into_libc")
    chunk.leave(5, tail=True)
    chunk.enter(6, "jumper")
    chunk.escape(7, spec.UNWIND, 1)
    chunk.escape(8, spec.STRAY, 1, trace.address("outer"))
    trace.add(chunk)
    database = analyze(workspace, trace)
    assert database.rows(CALLS) == [
        ("outer", 0, 8, 0, "return"), ("first", 1, 2, 0, "tailcall"), ("second", 2, 1, 0, "return"),
        ("into_libc", 4, 1, 0, "tailcall"), ("jumper", 6, 1, 0, "unwound")]
    assert faults(database) == {"underflow": 1, "unwound": 1}


def test_a_fiber_is_read_in_the_order_of_its_turns(workspace):
    trace = spec.Trace()
    late, early = (trace.chunk(stream, flags=spec.SWITCHES) for stream in (1, 2))
    early.escape(10, spec.SWITCH, 3, 0)
    early.enter(11, "routine")
    early.escape(20, spec.SWITCH, 4, 1)
    late.escape(100, spec.SWITCH, 3, 1)
    late.call(101, 102, "step")
    late.leave(105)
    late.escape(105, spec.FIBER_END)
    late.escape(105, spec.SWITCH, 2, 1)
    trace.add(late, early)
    database = analyze(workspace, trace)
    assert database.paths() == {"routine": 1, "routine;step": 1}
    assert database.rows(CALLS)[0] == ("routine", 11, 94, 80, "return")
    assert not faults(database)


@pytest.mark.parametrize("written_bytes", [0, 20, 170, None])
def test_a_chunk_and_its_live_twin_count_once(workspace, written_bytes):
    """However far the write got before the writer was killed."""
    trace = spec.Trace()
    chunk = trace.chunk()
    for number in range(50):
        chunk.call(2 * number, 2 * number + 1, "step")
    trace.add_live(chunk)
    trace.add(chunk)
    if written_bytes is not None:
        trace.parts[-1] = trace.parts[-1][:written_bytes].ljust(len(trace.parts[-1]), b"\0")
        trace.open_writes = 1
    database = analyze(workspace, trace)
    assert database.paths() == {"step": 50}
    assert not faults(database)


def test_lost_calls_are_counted_and_their_time_is_a_gap(workspace):
    trace = spec.Trace()
    before = trace.chunk(lost=7)
    main = before.enter(0, "main")
    before.enter(10, "gone")
    after = trace.chunk(sequence=1, at=500)
    after.state(main, (after.number << 20, "begun_meanwhile"))
    after.leave(520)
    after.leave(530)
    trace.add(before, after)
    database = analyze(workspace, trace)
    assert database.rows("SELECT path, calls, total_ns FROM call_paths ORDER BY 1") == [
        ("main", 1, 40), ("main;begun_meanwhile", 0, 20), ("main;gone", 1, 0)]
    assert database.rows("SELECT count, detail LIKE '%No space%' FROM anomalies "
                         "WHERE kind = 'lost'") == [(7, 1)]


def test_chunks_grow_only_for_a_thread_with_many_sites(workspace):
    for sites, most_bytes in (100, 1 << 18), (1000, 1 << 20), (9000, 1 << 20):
        workspace.write("app.c", "static void step(void) {}\n"
                        f"int main(void) {{ for (int i = 0; i < {900_000 // sites}; i++) {{"
                        + "step();" * sites + "} }")
        workspace.trace(workspace.compile("app.c", flags=["-O0"]))
        blocks = spec.blocks((workspace / "trace.bin").read_bytes())
        largest = max(len(block.body) for block in blocks if block.kind == spec.LIVE)
        assert largest == most_bytes
        assert workspace.analyze().paths() == {"main": 1, "main;step": 900_000}
