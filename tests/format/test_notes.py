"""Notes, states and a thread's last switches are read as docs/format.md describes them."""
import struct

import pytest

import spec

NOTE, STATE, THREAD_BLOCK = 10, 11, 9
MARK, VALUE = 0, 4
RUNNING, BLOCKED, PREEMPTED = 1, 2, 3


def analyze(workspace, trace):
    workspace.write("trace.bin", trace.data())
    return workspace.analyze()


def test_a_label_is_written_out_or_pointed_to(workspace):
    trace = spec.Trace()
    chunk = trace.chunk()
    chunk.escape(10, NOTE, MARK, 0, *b"size\0")
    offset = len(chunk.records) - len(b"size\0")
    chunk.escape(20, NOTE, VALUE, offset, 5)
    chunk.escape(25, NOTE, 99, 1, 2)
    chunk.escape(30, NOTE, VALUE, offset, 600)
    trace.add(chunk)
    assert analyze(workspace, trace).rows("SELECT at_ns, label, value FROM marks") == [
        (10, "size", None), (20, "size", -3), (30, "size", 300)]


@pytest.mark.parametrize("payload", [(MARK, 0, *b"no end"), (MARK, 5000), (VALUE, 0), ()])
def test_a_note_that_makes_no_sense_is_damage(workspace, payload):
    trace = spec.Trace()
    chunk = trace.chunk()
    chunk.call(1, 5, "main")
    chunk.escape(10, NOTE, *payload)
    trace.add(chunk)
    database = analyze(workspace, trace)
    assert database.calls() == {"main": 1}
    assert database.rows("SELECT * FROM marks") == []
    assert "damaged" in database.anomalies()


def test_the_last_switches_follow_the_last_record(workspace):
    trace = spec.Trace()
    chunk = trace.chunk()
    chunk.escape(0, STATE, RUNNING)
    chunk.enter(10, "main")
    trace.add(chunk)
    switches = [(20, BLOCKED), (50, RUNNING), (60, PREEMPTED), (65, RUNNING)]
    trace.parts.append(trace.block(
        THREAD_BLOCK, struct.pack("<IIQ", 1, 0, 30),
        b"".join(struct.pack("<QQ", spec.START + at, state) for at, state in switches)))
    database = analyze(workspace, trace)
    assert database.rows("SELECT start_ns, duration_ns, state FROM thread_states") == [
        (0, 20, "running"), (20, 30, "blocked"), (50, 10, "running"), (60, 5, "preempted")]
    assert database.value("SELECT off_cpu_ns FROM function_stats") == 35
    assert database.value("SELECT cpu_ns FROM threads") == 30
