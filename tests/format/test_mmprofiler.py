"""Logs of the ContinuousTests profiler, in both layouts."""
import functools
import shutil
import struct

import pytest

from harness import rebuilt
from harness.workspace import TESTS

ENTER, LEAVE, TAIL_CALL = 1, 2, 3
REAL_LOG = TESTS.parent.parent / "shared/data/MMProfiler.log"


def encode_log(layout, *records):
    """Takes records of (type, microseconds, thread, method id[, declared name])."""
    def encode_record(sequence, kind, microseconds, thread, method, name=None):
        seconds = microseconds / 1e6
        names = [name.replace("T1", "System.String"), name] if kind == ENTER else []
        if layout == "current":
            return struct.pack("<Bidiq", kind, sequence, seconds, thread, method) + b"".join(
                struct.pack("<i", len(text)) + text.encode("utf-16-le") for text in names)
        return struct.pack("<Biiqd", kind, sequence, thread, method, seconds) + b"".join(
            struct.pack("<i", len(text)) + text.encode() for text in names)
    return b"".join(
        encode_record(sequence, *record) for sequence, record in enumerate(records))


@pytest.fixture(params=["current", "older"])
def encode(request):
    return functools.partial(encode_log, request.param)


def analyze(workspace, content):
    workspace.write("profiler.log", content)
    database = workspace.analyze(trace="profiler.log")
    rebuilt.check_dump(workspace, "profiler.log", database)
    return database


def test_instances_are_summed_by_the_declared_name(workspace, encode):
    database = analyze(workspace, encode(
        (ENTER, 0, 7, 0x100, "Été.Run"),
        (ENTER, 1, 7, 0x200, "Map`2<T1, T2>.Add"), (LEAVE, 3, 7, 0x200),
        (ENTER, 2, 8, 0x300, "Map`2<T1, T2>.Add"), (LEAVE, 4, 8, 0x300),
        (LEAVE, 9, 7, 0x100)))
    assert rebuilt.functions(database) == ["Map`2<T1,T2>.Add 2 4000 4000", "Été.Run 1 9000 7000"]
    assert database.rows("SELECT tid FROM threads") == [(7,), (8,)]
    assert database.anomalies() == {}


def test_a_leave_matches_by_id_not_by_name(workspace, encode):
    database = analyze(workspace, encode(
        (ENTER, 1, 1, 0x10, "A<T1>.F"), (ENTER, 2, 1, 0x20, "A<T1>.F"), (LEAVE, 5, 1, 0x10),
        (ENTER, 6, 1, 0x10, "A<T1>.F"), (LEAVE, 7, 1, 0x20), (LEAVE, 8, 1, 0x10)))
    assert rebuilt.calls(database) == ["1: A<T1>.F 1000..5000 1000 return",
                                       "1:   A<T1>.F 2000..5000 3000 unwound",
                                       "1: A<T1>.F 6000..8000 2000 return"]
    assert database.anomalies() == {"unwound": 1, "underflow": 1}


def test_tail_calls(workspace, encode):
    database = analyze(workspace, encode(
        (ENTER, 1, 1, 1, "Main"), (ENTER, 2, 1, 2, "F"), (TAIL_CALL, 3, 1, 2),
        (ENTER, 3, 1, 3, "G"), (LEAVE, 5, 1, 3),
        (ENTER, 6, 1, 2, "F"), (TAIL_CALL, 7, 1, 2), (LEAVE, 9, 1, 1)))
    assert rebuilt.calls(database) == ["1: Main 1000..9000 4000 return",
                                       "1:   F 2000..5000 1000 tailcall",
                                       "1:     G 3000..5000 2000 return",
                                       "1:   F 6000..7000 1000 tailcall"]


def test_a_stray_leave_ends_a_tail_call(workspace, encode):
    database = analyze(workspace, encode(
        (ENTER, 1, 1, 1, "Main"), (ENTER, 2, 1, 2, "F"), (TAIL_CALL, 3, 1, 2), (LEAVE, 4, 1, 9),
        (ENTER, 5, 1, 3, "G"), (ENTER, 6, 1, 4, "H"), (LEAVE, 7, 1, 1)))
    assert rebuilt.calls(database) == ["1: Main 1000..7000 3000 return",
                                       "1:   F 2000..3000 1000 tailcall",
                                       "1:   G 5000..7000 1000 unwound",
                                       "1:     H 6000..7000 1000 unwound"]
    assert database.anomalies() == {"unwound": 2, "underflow": 1}


def test_a_tail_call_may_be_the_first_sign_of_its_method(workspace, encode):
    database = analyze(workspace, encode(
        (TAIL_CALL, 1, 1, 1), (ENTER, 2, 1, 2, "G"), (LEAVE, 4, 1, 1),
        (ENTER, 5, 1, 1, "F"), (LEAVE, 6, 1, 1)))
    assert database.paths() == {"F": 2, "F;G": 1}
    assert database.anomalies() == {"unwound": 1, "underflow": 1}


def test_underflow_takes_its_name_from_a_later_enter(workspace, encode):
    database = analyze(workspace, encode(
        (LEAVE, 1, 1, 0xab), (LEAVE, 2, 1, 5), (ENTER, 3, 1, 5, "F"), (LEAVE, 4, 1, 5)))
    assert database.paths() == {"F": 2, "F;method_0xab": 1}
    assert database.anomalies() == {"underflow": 2}


@pytest.mark.parametrize("cut", [1, 20, 27, 40])
def test_a_truncated_end_gives_all_before_it(workspace, encode, cut):
    whole = encode((ENTER, 1, 1, 1, "Main"), (ENTER, 2, 1, 2, "F"), (LEAVE, 3, 1, 2))
    database = analyze(workspace, whole + encode((ENTER, 4, 1, 3, "Cut.Off.Here"))[:cut])
    assert database.paths() == {"Main": 1, "Main;F": 1}
    assert database.anomalies() == {"damaged": 1, "unfinished": 1}
    assert f"byte {len(whole)}; its last {cut} bytes" in database.value(
        "SELECT detail FROM anomalies WHERE kind = 'damaged'")


def test_time_that_goes_back_is_counted(workspace, encode):
    database = analyze(workspace, encode((ENTER, 5, 1, 1, "F"), (LEAVE, 4, 1, 1)))
    assert rebuilt.calls(database) == ["1: F 5000..5000 0 return"]
    assert database.anomalies() == {"damaged": 1}


@pytest.mark.skipif(not REAL_LOG.exists(), reason="the real log is not part of the project")
def test_a_real_log(workspace):
    shutil.copy(REAL_LOG, workspace.folder)
    database = workspace.analyze(trace=REAL_LOG.name)
    calls = database.calls()
    assert (sum(calls.values()), len(calls), len(database.paths())) == (9028, 11, 18)
    assert calls["Test.Target.BaseClass..ctor"] == 3008
    assert database.anomalies() == {"unfinished": 1, "fanout_cap": 5000}
    database = workspace.analyze("--test", "*.Test[0-9]", trace=REAL_LOG.name)
    assert database.rows("SELECT substr(name, -5), sum(calls) FROM tests JOIN test_functions "
                         "ON test_id = id GROUP BY id") == [
        ("Test1", 6), ("Test2", 20), ("Test3", 9001)]
