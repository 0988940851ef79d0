"""Plain, ring and packed traces, cut at each length and with a bit flipped in each byte.

With --long -s it prints the counts of docs/reliability.md.
"""
import collections
import re
import struct

import pytest

import spec

CHUNKS, RING_BYTES, SNAPSHOT = 14, 6656, 4
# The header has a checksum for its fixed part, none for what writers change, and then no meaning.
MAGIC_AND_VERSION_END, CHECKSUMMED_END, MEANING_END = 12, 64, 384
CALLS = """SELECT kept.id, start_ns - (SELECT min(start_ns) FROM kept_calls AS first
             WHERE first.id >> 20 = kept.id >> 20), functions.address, depth
           FROM kept_calls AS kept JOIN functions ON functions.id = function_id
           WHERE depth = 2"""
Place = collections.namedtuple("Place", "offset end chunk")


def written(chunk_count):
    """Each chunk states its stack, and then makes a number of calls of its own."""
    trace, stack = spec.Trace(), []
    for number in range(chunk_count):
        chunk = trace.chunk(sequence=number, at=1000 * number)
        chunk.state(*stack)
        stack = stack or [chunk.enter(0, "main"), chunk.enter(1, "loop")]
        for _ in range(1 + number * 5 % 9):
            chunk.call(chunk.now + 1, chunk.now + 5, f"step{number % 3}")
        trace.add(chunk)
    return trace


def sound_blocks(data):
    """Wherever they lie. A chunk has its number."""
    magic = struct.pack("<I", spec.Trace.RUN_ID & 0xffffffff | 1)
    for match in re.compile(re.escape(magic)).finditer(data, spec.HEADER_BYTES):
        _, _, kind, head_size, body_size, body_sum = spec.PREFIX.unpack_from(data, match.start())
        head = match.start() + spec.PREFIX.size
        end = head + head_size + body_size
        if spec.xxh3(data[end - body_size:end]) == body_sum:
            is_chunk = kind & 0xff == spec.CHUNK
            yield Place(match.start(), end, is_chunk and struct.unpack_from("<Q", data, head)[0])


class Victim:
    def __init__(self, workspace, form):
        self.workspace = workspace
        trace = written(CHUNKS if form in ("ring", "packed ring", "snapshot") else 5)
        self.data = (trace.data() if form in ("plain", "packed") else
                     trace.ring(RING_BYTES, SNAPSHOT * (form == "snapshot")))
        if "packed" in form:
            workspace.write("trace.bin", self.data)
            workspace.tranalyze("pack")
            self.data = (workspace / "trace.trz").read_bytes()
        self.whole, places = self.read(self.data)
        held = {call[0] >> 20 for call in self.whole}
        assert places is None and 4 < len(held) < CHUNKS
        self.blocks = [block for block in sound_blocks(self.data)
                       if not block.chunk or block.chunk in held]

    def read(self, data):
        """The innermost calls; and the stretches that check names, or None if it finds no fault."""
        self.workspace.write("trace.bin", data)
        (self.workspace / "trace.db").unlink(missing_ok=True)
        checked = self.workspace.tranalyze("check", status=None)
        if not checked.stdout:
            assert self.workspace.tranalyze("trace.bin", status=1).stderr == checked.stderr
            return None, None
        database = self.workspace.analyze()
        calls, is_damaged = set(database.rows(CALLS)), "damaged" in database.anomalies()
        has_lost_names = "no_symbols" in database.anomalies()
        assert checked.returncode == is_damaged or (checked.returncode == 1 and has_lost_names)
        places = [range(int(start), int(end))
                  for start, end in re.findall(r"bytes (\d+) to (\d+)", checked.stdout)]
        return calls, places if checked.returncode else None

    def calls_outside(self, blocks):
        return {call for call in self.whole if call[0] >> 20 not in [hit.chunk for hit in blocks]}


def offsets(data, pytestconfig):
    """Each byte that means anything and a few that do not; or some dozens of them."""
    each = [*range(MEANING_END), *range(MEANING_END, spec.HEADER_BYTES, 97),
            *range(spec.HEADER_BYTES, len(data))]
    return each if pytestconfig.getoption("long") else each[-7::-(len(each) // 25 | 1)]


@pytest.mark.parametrize("form", ["plain", "ring", "snapshot", "packed"])
def test_cut_anywhere(workspace, pytestconfig, form):
    victim = Victim(workspace, form)
    sizes = offsets(victim.data, pytestconfig)
    for size in sizes:
        calls, places = victim.read(victim.data[:size])
        assert (calls is None) == (size < spec.HEADER_BYTES), size
        gone = [block for block in victim.blocks if block.end > size]
        if calls is not None:
            assert victim.calls_outside(gone) <= calls <= victim.whole, size
            assert not gone or any(place.stop > size for place in places or []), size
    print(f"{form}: {len(sizes)} cuts")


def flip_and_read(victim, offset, bit):
    data = bytearray(victim.data)
    data[offset] ^= 1 << bit
    calls, places = victim.read(data)
    hit = [block for block in victim.blocks if block.offset <= offset < block.end]
    if calls is None:
        assert offset < MAGIC_AND_VERSION_END
        return
    assert victim.calls_outside(hit) <= calls <= victim.whole, offset
    is_checksummed = hit or offset < CHECKSUMMED_END
    assert not is_checksummed or any(offset in place for place in places or []), offset


@pytest.mark.parametrize("form", ["plain", "ring", "packed", "packed ring"])
def test_a_bit_flipped_anywhere(workspace, pytestconfig, form):
    victim = Victim(workspace, form)
    flips = offsets(victim.data, pytestconfig)
    for offset in flips:
        flip_and_read(victim, offset, offset * 5 // 3 % 8)
    print(f"{form}: {len(flips)} flips")


@pytest.mark.parametrize("form", ["ring", "packed ring"])
def test_a_wrong_end_offset_does_not_cost_the_ring(workspace, form):
    victim = Victim(workspace, form)
    for bit in range(0, 16, 2):
        flip_and_read(victim, CHECKSUMMED_END + bit // 8, bit % 8)


def test_each_field_of_a_ring_s_oldest_block(workspace):
    """It comes after the rest of an overwritten one, which is no damage."""
    victim = Victim(workspace, "ring")
    oldest = min((block for block in victim.blocks if block.chunk), key=lambda block: block.chunk)
    for offset in (*range(oldest.offset, oldest.offset + 40, 4), oldest.end - 1):
        flip_and_read(victim, offset, 3)
