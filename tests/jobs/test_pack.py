"""A packed trace reads as its original does, with no binaries."""
import resource
import stat

import pytest

READINGS = [
    ["dump"], ["check"], ["replay", "--last", "30", "--csv"], ["slow", "step", "--csv"],
    ["callers", "leaf", "--csv"], ["callers", "leaf", "--skip", "inlined", "--csv"],
    ["top", "--from", "5ms", "--to", "6ms", "--csv"], ["export", "-f", "folded"],
    ["sql", "--csv", "SELECT * FROM all_calls WHERE start_ns BETWEEN 5000000 AND 5100000"]]


def tables(database):
    names = database.rows("SELECT name FROM sqlite_schema WHERE type = 'table' AND name <> 'meta'")
    return {name: database.rows(f"SELECT * FROM {name}") for (name,) in names}


def test_every_command_reads_it_without_the_program(workspace, rank):
    raw = rank(0, steps=60000)
    workspace.tranalyze("pack", raw, "-o", "packed.trz")
    status = (workspace / "packed.trz").stat()
    assert stat.S_IMODE(status.st_mode) == 0o600
    assert status.st_size < (workspace / raw).stat().st_size / 2
    expected = tables(workspace.analyze(trace=raw))
    printed = [workspace.tranalyze(*words, raw).stdout for words in READINGS]
    assert "rank.c" in printed[5]
    (workspace / "program").unlink()
    workspace.tranalyze("pack", "packed.trz", "-o", "twice.trz")
    assert tables(workspace.analyze(trace="packed.trz")) == expected
    assert tables(workspace.analyze(trace="twice.trz")) == expected
    for words, output in zip(READINGS, printed):
        assert workspace.tranalyze(*words, "packed.trz").stdout == output, words


@pytest.mark.parametrize("spoil", [
    lambda data: data[:len(data) // 2 + 3],
    lambda data: data[:-300000] + bytes(100) + data[-299900:]], ids=["cut", "hole"])
def test_the_original_s_damage_is_kept(workspace, rank, spoil):
    workspace.write("bad.bin", spoil((workspace / rank(0, steps=300000)).read_bytes()))
    assert "damaged" in workspace.tranalyze("pack", "bad.bin", "-o", "packed.trz").stderr
    assert tables(workspace.analyze(trace="packed.trz")) == tables(
        workspace.analyze(trace="bad.bin"))


def test_damage_stays_local(workspace, rank):
    workspace.tranalyze("pack", rank(0, steps=1000000))
    data = bytearray((workspace / "trace.0.trz").read_bytes())
    data[len(data) // 2] ^= 1
    workspace.write("bad.trz", bytes(data))
    workspace.tranalyze("check", "bad.trz", status=1)
    database = workspace.analyze(trace="bad.trz")
    assert "damaged" in database.anomalies() and 900000 < database.calls()["step"] < 1000000


def test_it_appears_whole_and_replaces_only_a_packed_trace(workspace, rank):
    first, second = rank(0, steps=60000), rank(1)
    before = set(workspace.folder.iterdir())
    workspace.run("sh", "-c", f"trap '' XFSZ; exec tranalyze pack {first}", status=1,
                  limits={resource.RLIMIT_FSIZE: 8192})
    assert set(workspace.folder.iterdir()) == before
    for taken in first, second, "program":
        workspace.tranalyze("pack", first, "-o", taken, status=1)
    for trace in first, second:
        workspace.tranalyze("pack", trace, "-o", "packed.trz")
    assert workspace.analyze(trace="packed.trz").calls()["step"] == 20
