"""A bad file gets one clear line, and a damaged one gives all that can be read."""
import pytest

import spec

CHUNKS, STEPS = 5, 20
WHOLE = {"main": 1, **{f"main;phase{number}": 1 for number in range(CHUNKS)},
         **{f"main;phase{number};step": STEPS for number in range(CHUNKS)}}


def phases(states_stack=lambda sequence: True):
    """Each chunk ends inside a call that the next one leaves."""
    trace = spec.Trace()
    stack = []
    for number in range(CHUNKS):
        chunk = trace.chunk(sequence=number, at=1000 * number,
                            flags=spec.WHOLE_STACK * states_stack(number))
        if states_stack(number):
            chunk.state(*stack)
        if stack:
            chunk.leave(chunk.now + 1)
        stack = [stack[0] if stack else chunk.enter(0, "main"),
                 chunk.enter(chunk.now + 1, f"phase{number}")]
        for _ in range(STEPS):
            chunk.call(chunk.now + 1, chunk.now + 5, "step")
        trace.add(chunk)
    return trace.data()


def find(data, kind):
    return [block for block in spec.blocks(data) if block.kind == kind]


def flipped(data, offset, bit=0):
    return data[:offset] + bytes([data[offset] ^ 1 << bit]) + data[offset + 1:]


def analyze(workspace, data):
    workspace.write("trace.bin", data)
    return workspace.analyze()


@pytest.mark.parametrize("content, cause", [
    (None, "no such file"), (b"", "empty"), (spec.Trace().data(version=2), "version 2"),
    (spec.MAGIC, "cut off"), (b"\x7fELF\2\1\1" + bytes(99), "ELF")],
    ids=["missing", "empty", "newer", "header", "foreign"])
@pytest.mark.parametrize("command", [[], ["check"]], ids=["analyze", "check"])
def test_a_file_that_cannot_be_read(workspace, command, content, cause):
    if content is not None:
        workspace.write("trace.bin", content)
    [line] = workspace.tranalyze(*command, "trace.bin", status=1).stderr.splitlines()
    assert line.startswith("tranalyze: trace.bin: ") and cause in line
    assert not (workspace / "trace.db").exists()


def test_a_sound_trace_checks(workspace):
    assert analyze(workspace, phases()).paths() == WHOLE
    printed = workspace.tranalyze("check").stdout
    assert printed.startswith("sound") and f"calls {sum(WHOLE.values())}" in printed


@pytest.mark.parametrize("where", [4, 40, -20], ids=["prefix", "head", "records"])
def test_what_follows_damage_has_its_right_stack(workspace, where):
    data = phases()
    block = find(data, spec.CHUNK)[2]
    database = analyze(workspace, flipped(data, (block.offset if where > 0 else block.end) + where))
    assert database.paths() == {path: calls for path, calls in WHOLE.items()
                                if "phase2" not in path}
    assert database.anomalies()["damaged"] > 0
    assert f"bytes {block.offset} to {block.end}" in workspace.tranalyze("check", status=1).stdout


def test_calls_are_skipped_up_to_the_next_stated_stack(workspace):
    data = phases(lambda sequence: sequence != 2)
    database = analyze(workspace, flipped(data, find(data, spec.CHUNK)[1].end - 20))
    assert database.paths() == {path: calls for path, calls in WHOLE.items()
                                if "phase1" not in path and "phase2" not in path}
    assert database.value("SELECT count FROM anomalies WHERE detail LIKE '%skipped%'") == STEPS + 1


def test_damaged_symbols_lose_only_names(workspace):
    data = phases()
    calls = analyze(workspace, flipped(data, find(data, spec.SYMBOLS)[0].end - 20)).calls()
    assert sum(calls.values()) == sum(WHOLE.values())
    assert all(name.startswith("app+0x") for name in calls)
    assert "names" in workspace.tranalyze("check", status=1).stdout


@pytest.mark.parametrize("offset", [17, 25, 58])
def test_a_damaged_header_loses_no_call(workspace, offset):
    database = analyze(workspace, flipped(phases(), offset))
    assert database.paths() == WHOLE
    assert database.value("SELECT max_ns FROM function_stats WHERE name = 'step'") == 4
    assert database.anomalies()["damaged"] == 1


def test_a_repeated_call_id_is_damage(workspace):
    trace = spec.Trace()
    first, second = trace.chunk(), trace.chunk(stream=2)
    frame = first.enter(0, "main")
    first.leave(10)
    second.state(frame)
    second.leave(20)
    trace.add(first, second)
    database = analyze(workspace, trace.data())
    assert database.anomalies()["damaged"] == 1 and database.calls() == {"main": 1}
