"""Plain, ring and packed traces, cut at each length and with a bit flipped in each byte.

With --long -s it prints the counts of docs/reliability.md.
"""
import collections
import re
import struct

import pytest

import spec

CHUNKS, RING_BYTES, SNAPSHOT = 14, 6656, 4 | 32
# The header has a checksum for its fixed part, none for what writers change, and then no meaning.
MAGIC_AND_VERSION_END, CHECKSUMMED_END, MEANING_END = 12, 64, 384
CHUNK_NS, BATCH = 1000, 200
READ_EACH = """for n in "$@"; do
    tranalyze check $n >$n.check 2>&1; checked=$?; tranalyze dump $n >$n.dump 2>&1; echo $checked $?
done"""
Place = collections.namedtuple("Place", "offset end chunk")


def written(chunk_count):
    """Each chunk states its stack, and then makes a number of calls of its own."""
    trace, stack = spec.Trace(), []
    for number in range(chunk_count):
        chunk = trace.chunk(sequence=number, at=CHUNK_NS * number)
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
        [(self.whole, places)] = self.read([self.data])
        held = set(map(chunk_of, self.whole))
        assert places is None and 4 < len(held) < CHUNKS
        self.blocks = [block for block in sound_blocks(self.data)
                       if not block.chunk or block.chunk in held]

    def read(self, versions):
        """For each, its calls or None if it is refused; and the stretches that check names, or
        None if it finds no fault. A shell runs them, which is far quicker than Python."""
        for first in range(0, len(versions), BATCH):
            names = [self.workspace.write(str(number), data).name
                     for number, data in enumerate(versions[first:first + BATCH])]
            ends = self.workspace.run("sh", "-c", READ_EACH, "sh", *names, timeout=300).stdout
            for name, statuses in zip(names, ends.splitlines(), strict=True):
                yield self.outcome(name, statuses)

    def outcome(self, name, statuses):
        checked, dump = ((self.workspace / f"{name}.{kind}").read_text(errors="replace")
                         for kind in ("check", "dump"))
        assert statuses in ("0 0", "1 0", "1 1"), checked + dump
        if statuses == "1 1":
            return None, None
        assert ("anomaly damaged" in dump) == (statuses == "1 0") or "names" in checked
        addresses = dict(re.findall(r"^function (\S+) .*address=(\w+)", dump, re.M))
        calls = {(int(at_ns), addresses[function])
                 for at_ns, function in re.findall(r"^(\d+) \S+ enter (\S+)", dump, re.M)}
        places = [range(int(start), int(end))
                  for start, end in re.findall(r"bytes (\d+) to (\d+)", checked)]
        return calls, places if statuses == "1 0" else None

    def calls_outside(self, blocks):
        return {call for call in self.whole if chunk_of(call) not in [hit.chunk for hit in blocks]}

    def check_flips(self, flips):
        versions = [self.data[:at] + bytes([self.data[at] ^ 1 << bit]) + self.data[at + 1:]
                    for at, bit in flips]
        for (offset, _), (calls, places) in zip(flips, self.read(versions), strict=True):
            if calls is None:
                assert offset < MAGIC_AND_VERSION_END
                continue
            hit = [block for block in self.blocks if block.offset <= offset < block.end]
            assert self.calls_outside(hit) <= calls <= self.whole, offset
            is_checksummed = hit or MAGIC_AND_VERSION_END <= offset < CHECKSUMMED_END
            assert not is_checksummed or any(offset in place for place in places or []), offset


def chunk_of(call):
    return call[0] // CHUNK_NS + 1


def offsets(data, pytestconfig):
    """Each byte that means anything and a few that do not; or some dozens of them."""
    each = [*range(MEANING_END), *range(MEANING_END, spec.HEADER_BYTES, 97),
            *range(spec.HEADER_BYTES, len(data))]
    return each if pytestconfig.getoption("long") else each[-7::-(len(each) // 40 | 1)]


@pytest.mark.parametrize("form", ["plain", "ring", "snapshot", "packed"])
def test_cut_anywhere(workspace, pytestconfig, form):
    victim = Victim(workspace, form)
    sizes = offsets(victim.data, pytestconfig)
    outcomes = victim.read([victim.data[:size] for size in sizes])
    for size, (calls, places) in zip(sizes, outcomes, strict=True):
        assert (calls is None) == (size < spec.HEADER_BYTES), size
        gone = [block for block in victim.blocks if block.end > size]
        if calls is not None:
            assert victim.calls_outside(gone) <= calls <= victim.whole, size
            assert not gone or any(place.stop >= size for place in places or []), size
    print(f"{form}: {len(sizes)} cuts")


@pytest.mark.parametrize("form", ["plain", "ring", "snapshot", "packed", "packed ring"])
def test_a_bit_flipped_anywhere(workspace, pytestconfig, form):
    victim = Victim(workspace, form)
    flips = [(offset, offset * 5 // 3 % 8) for offset in offsets(victim.data, pytestconfig)]
    victim.check_flips(flips)
    print(f"{form}: {len(flips)} flips")


@pytest.mark.parametrize("form", ["ring", "snapshot", "packed ring"])
def test_a_wrong_end_offset_does_not_cost_the_ring(workspace, form):
    Victim(workspace, form).check_flips([divmod(8 * CHECKSUMMED_END + bit, 8) for bit in range(16)])


def test_each_field_of_a_ring_s_oldest_block(workspace):
    """It comes after the rest of an overwritten one, which is no damage."""
    victim = Victim(workspace, "ring")
    oldest = min((block for block in victim.blocks if block.chunk), key=lambda block: block.chunk)
    victim.check_flips([(offset, 3) for offset in
                        (*range(oldest.offset, oldest.offset + 40, 4), oldest.end - 1)])


@pytest.mark.parametrize("flags, went, is_damage", [
    (SNAPSHOT, "nowhere", True), (SNAPSHOT, "into it", False), (SNAPSHOT, "a lap", False),
    (4, "nowhere", False)])
def test_a_snapshot_has_holes_where_the_writers_went(workspace, flags, went, is_damage):
    victim = Victim(workspace, "snapshot")
    data = bytearray(victim.data)
    [place] = struct.unpack_from("<Q", data, 272)
    oldest = min((block for block in victim.blocks if block.chunk), key=lambda block: block.chunk)
    data[oldest.end - 1] ^= 1
    struct.pack_into("<I", data, 232, flags)
    struct.pack_into("<Q", data, 264, {"nowhere": place, "a lap": place + (1 << 48),
                                       "into it": place >> 48 << 48 | oldest.end}[went])
    [(_, places)] = victim.read([bytes(data)])
    assert (places is not None) == is_damage
