"""Traces that outrun the call log's short forms: many pages, hundreds of frames, calls of
milliseconds. Their sums must equal those that the walk which wrote them kept."""
import collections
import random

import pytest

from format import spec

CHUNKS, RECORDS = 40, 5000
NAMES = [f"f{number}" for number in range(6)]


class Walk:
    """One thread, whose depth swings between none and about 700."""

    def __init__(self, trace, stream, chance, sums):
        self.trace, self.stream, self.chance, self.sums = trace, stream, chance, sums
        self.now, self.frames = 0, []

    def tick(self):
        self.now += self.chance.choices([1, 125, 126, 65534, 65535, 5_000_000],
                                        [3000, 30, 30, 1, 1, 1])[0]
        return self.now

    def leave(self, chunk):
        chunk.leave(self.tick())
        name, start, children = self.frames.pop()
        duration = self.now - start
        calls, self_ns, longest, longest_at = self.sums[name]
        if duration > longest:
            longest, longest_at = duration, start
        self.sums[name] = calls + 1, self_ns + duration - children, longest, longest_at
        if self.frames:
            self.frames[-1][2] += duration

    def write(self):
        for sequence in range(CHUNKS):
            chunk = self.trace.chunk(self.stream, sequence, self.now,
                                     flags=spec.WHOLE_STACK * (sequence == 0))
            chunk.records = bytearray()
            rising = 0.57 if sequence % 2 == 0 else 0.42
            for _ in range(RECORDS):
                if self.frames and self.chance.random() > rising:
                    self.leave(chunk)
                else:
                    self.frames.append([self.chance.choice(NAMES), self.tick(), 0])
                    chunk.enter(self.now, self.frames[-1][0])
            while self.frames and sequence == CHUNKS - 1:
                self.leave(chunk)
            chunk.records = bytes(chunk.records)
            self.trace.add(chunk)


@pytest.mark.parametrize("caps", [[], ["--max-depth=0"], ["--max-nodes=50"], ["--from=0"]])
def test_sums_are_exact(workspace, caps):
    trace, sums = spec.Trace(), collections.defaultdict(lambda: (0, 0, -1, None))
    for stream in 1, 2:
        Walk(trace, stream, random.Random(stream), sums).write()
    (workspace / "trace.bin").write_bytes(trace.data())
    database = workspace.analyze("trace.bin", *caps)
    stored = database.rows("SELECT name, calls, self_ns, max_ns, max_at_ns FROM function_stats")
    assert {name: tuple(rest) for name, *rest in stored} == sums
    assert database.value("SELECT sum(self_ns) FROM call_tree") == sum(
        self_ns for _, self_ns, _, _ in sums.values())
    if "--max-depth=0" in caps:
        assert database.value("SELECT max(depth) FROM call_tree") > 512


def test_a_deep_recursion_may_sum_past_64_bits(workspace):
    years_ns = 1 << 56
    workspace.write("trace.bin", "0 1 enter f\n" * 1000 + f"{years_ns} 1 leave f\n" * 1000)
    assert workspace.analyze().rows("SELECT calls, total_ns, self_ns FROM function_stats") == [
        (1000, years_ns, years_ns)]
