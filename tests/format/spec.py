"""A second writer and reader of the binary trace, from docs/format.md alone."""
import collections
import ctypes
import struct

MAGIC = b"\x89TRZ\r\n\x1a\n"
HEADER_BYTES = 4096
CHUNK, LIVE, IMAGE, END, MODULE, UNLOAD, SYMBOLS = range(1, 8)
SLOT, GAP, STACK, FRAME, UNWIND, STRAY, SWITCH, FIBER_END, TIME = range(1, 10)
WHOLE_STACK, UNDERFLOW, THREAD_ENDED, SWITCHES = 1, 2, 4, 8
PREFIX = struct.Struct("<IIIIQQ")
CHUNK_HEAD = struct.Struct("<QIIIIQQQQQiIQQ16sQIIII")
SYMBOL = struct.Struct("<IBBHQQ")
START = 1000  # the written traces' first tick; a tick is a nanosecond there

Block = collections.namedtuple("Block", "offset end kind head body")

_library = ctypes.CDLL("libxxhash.so.0")
_library.XXH3_64bits.restype = ctypes.c_uint64


def xxh3(data):
    return _library.XXH3_64bits(bytes(data), ctypes.c_size_t(len(data)))


def varints(*values):
    out = bytearray()
    for value in values:
        while value >= 0x80:
            out.append(value & 0x7f | 0x80)
            value >>= 7
        out.append(value)
    return bytes(out)


def blocks(data):
    """Every block of a sound file, with its checksums verified."""
    assert data[:8] == MAGIC and struct.unpack_from("<Q", data, 56)[0] == xxh3(data[:56])
    offset = HEADER_BYTES
    while offset < struct.unpack_from("<Q", data, 64)[0]:
        magic, head_sum, kind, head_size, body_size, body_sum = PREFIX.unpack_from(data, offset)
        body_at = offset + PREFIX.size + head_size
        body = data[body_at:body_at + body_size]
        assert magic == struct.unpack_from("<I", data, 16)[0] | 1
        assert head_sum == xxh3(data[offset + 8:body_at]) & 0xffffffff
        assert kind == LIVE or body_sum == xxh3(body)
        end = (body_at + body_size + 7) // 8 * 8
        yield Block(offset, end, kind, data[offset + PREFIX.size:body_at], body)
        offset = end


class Records:
    def __init__(self, data):
        self.data, self.at = data, 0

    def take(self, size):
        self.at += size
        return self.data[self.at - size:self.at]

    def varint(self):
        value = shift = 0
        while True:
            [byte] = self.take(1)
            value |= (byte & 0x7f) << shift
            shift += 7
            if byte < 0x80:
                return value


def function_names(data):
    """By module number and address."""
    found = list(blocks(data))
    names = {}
    for module in (block for block in found if block.kind == MODULE):
        for copy in (block for block in found if block.kind == SYMBOLS):
            if copy.head[:8] == module.head[8:16]:
                size = struct.unpack_from("<Q", copy.head, 8)[0]
                for name, info, _, _, value, _ in SYMBOL.iter_unpack(copy.body[:size]):
                    if info & 0xf == 2:
                        key = struct.unpack_from("<I", module.head)[0], value
                        names[key] = copy.body[size + name:].split(b"\0", 1)[0].decode()
    return names


def chunks(data):
    """The records of each (stream, sequence)."""
    found = {}
    for block in blocks(data):
        if block.kind == CHUNK:
            found[CHUNK_HEAD.unpack_from(block.head)[2:4]] = block.body
        elif block.kind == LIVE:
            used, at = struct.unpack_from("<II", block.body)
            head = CHUNK_HEAD.unpack_from(block.body, 8)
            if head[0]:
                found.setdefault(head[2:4], block.body[at:at + used])
    return found


def read_paths(data):
    """Calls by path. Each chunk is read with nothing but the stack that it states itself."""
    names = function_names(data)
    paths = collections.Counter()
    for body in chunks(data).values():
        records, slots, stack = Records(body), [], []
        while records.at < len(body):
            [first] = records.take(1)
            if first == 0xff:
                [kind] = records.take(1)
                records.varint()
                payload = Records(records.take(records.varint()))
                if kind == FRAME:
                    for _ in ("id", "age", "hop"):
                        payload.varint()
                if kind in (SLOT, FRAME):
                    name = names[payload.varint(), payload.varint()]
                    (slots if kind == SLOT else stack).append(name)
                elif kind == STACK:
                    stack = []
                continue
            if first >= 0xfc:
                records.varint()
            if first & 1:
                [slot] = records.take(1)
                if slot >= 0xe0:
                    slot = 0xe0 + (slot - 0xe0) * 256 + records.take(1)[0]
                stack.append(slots[slot])
                paths[";".join(stack)] += 1
            else:
                stack.pop()
    return dict(paths)


class Chunk:
    """Records to write. Times are nanoseconds from the start of the trace."""

    def __init__(self, trace, stream, sequence, at, flags, stack=None, turn=0, lost=0):
        trace.chunk_count += 1
        self.trace, self.number, self.now = trace, trace.chunk_count, at
        self.records, self.slots = b"", {}
        self.head = CHUNK_HEAD.pack(
            self.number, 1, stream, sequence, flags, START + at, START + at, START + at,
            stack or 2 * stream, turn, 100 + stream, 0, START + at, 0, b"", lost, 28, 0, 0, 0)

    def _ticks(self, at):
        ticks, self.now = at - self.now, at
        return ticks

    def _site(self, name):
        return 1, self.trace.address(name), 0, 0, 0, 0

    def _call(self, at, bit):
        ticks = self._ticks(at)
        self.records += bytes([2 * ticks + bit]) if ticks < 126 else \
            bytes([0xfc + bit]) + varints(ticks)

    def escape(self, at, kind, *payload):
        body = varints(*payload)
        self.records += bytes([0xff, kind]) + varints(self._ticks(at), len(body)) + body

    def enter(self, at, name, tail=False):
        """Gives the frame, for `state`."""
        if name not in self.slots:
            self.slots[name] = len(self.slots)
            self.escape(self.now, SLOT, *self._site(name))
        frame = self.number << 20 | len(self.records), name
        self.records += b"\xfe" * tail
        self._call(at, 1)
        slot = self.slots[name]
        high, low = divmod(slot - 0xe0, 256)
        self.records += bytes([slot] if slot < 0xe0 else [0xe0 + high, low])
        return frame

    def leave(self, at, tail=False):
        self.records += b"\xfe" * tail
        self._call(at, 0)

    def call(self, start, end, name):
        self.enter(start, name)
        self.leave(end)

    def state(self, *frames):
        self.escape(self.now, STACK, len(frames))
        for call_id, name in frames:
            self.escape(self.now, FRAME, call_id, 0, 0, *self._site(name))


class Trace:
    """One image of one module, to write."""
    RUN_ID = 0x1122334455667788
    module_path = b"/gone/app"

    def __init__(self):
        self.chunk_count, self.names, self.parts, self.open_writes = 0, {}, [], 0

    def address(self, name):
        return self.names.setdefault(name, 0x1000 + 16 * len(self.names))

    def chunk(self, stream=1, sequence=0, at=0, flags=WHOLE_STACK, **fields):
        return Chunk(self, stream, sequence, at, flags, **fields)

    def block(self, kind, head=b"", body=b""):
        rest = struct.pack("<IIQQ", kind, len(head), len(body), xxh3(body)) + head
        whole = struct.pack("<II", self.RUN_ID & 0xffffffff | 1, xxh3(rest) & 0xffffffff)
        return whole + rest + body + bytes(-len(body) % 8)

    def add(self, *written):
        self.parts += [self.block(CHUNK, chunk.head, chunk.records) for chunk in written]

    def add_live(self, chunk):
        start = struct.pack("<II", len(chunk.records), 8 + CHUNK_HEAD.size)
        self.parts.append(self.block(LIVE, body=start + chunk.head + chunk.records + bytes(64)))

    def data(self, version=1):
        table, strings = bytearray(), bytearray(1)
        for name, address in self.names.items():
            table += SYMBOL.pack(len(strings), 0x12, 0, 1, address, 16)
            strings += name.encode() + b"\0"
        body = b"".join([
            self.block(IMAGE, struct.pack("<IIIiiiQQQ", 1, 0, 0, 101, 1, -1, START, START, 0),
                       b"host\0app\0"),
            self.block(MODULE, struct.pack("<IIQQQQQII", 1, 1, 7, 0, 0, 0, 0, 0, 0),
                       self.module_path),
            self.block(SYMBOLS, struct.pack("<QQ", 7, len(table)), table + strings), *self.parts])
        fixed = MAGIC + struct.pack("<IHHQQQQQ", version, 0, 62, self.RUN_ID, START, START, 0, 0)
        rest = struct.pack("<QQQ20xI", xxh3(fixed), HEADER_BYTES + len(body), self.chunk_count,
                           self.open_writes)
        return (fixed + rest).ljust(HEADER_BYTES, b"\0") + body

    def ring(self, ring_bytes, flags=0):
        """The same as a ring, round which the parts have gone. They must be chunks."""
        parts, self.parts = self.parts, []
        data = bytearray(self.data())
        self.parts = parts
        step = ring_bytes // 16
        floor = place = -(-len(data) // step) * step
        laps, lap_end, lap_ticks = 0, 0, [0, 0]
        for part in parts:
            if place + len(part) > ring_bytes:
                ticks = CHUNK_HEAD.unpack_from(part, PREFIX.size)[6]
                laps, lap_end, lap_ticks, place = laps + 1, place, [ticks, lap_ticks[0]], floor
            data = data.ljust(place, b"\0")
            data[place:place + len(part)] = part
            place += len(part)
        struct.pack_into("<Q", data, 48, ring_bytes)
        struct.pack_into("<Q", data, 56, xxh3(data[:56]))
        struct.pack_into("<I", data, 232, flags)
        struct.pack_into("<4Q", data, 264, *[laps << 48 | place] * 2, *lap_ticks)
        struct.pack_into("<QI", data, 360, lap_end, max(map(len, parts)))
        return bytes(data)
