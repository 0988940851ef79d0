"""Traces that are large in one way each. Each holds as many calls as its count."""
import struct

from format import spec

ENTER_FIRST_SLOT, LEAVE = b"\3\0", b"\2"  # a nanosecond each
CHUNK_CALLS = 300_000
SLOTS = 8000
LOG_RECORD = struct.Struct("<Biiqd")  # of MMProfiler, in the older layout


class Writer(spec.Trace):
    """Blocks go to the file as they are made."""

    def __init__(self, file):
        super().__init__()
        self.file, self.now, self.sequence = file, 0, 0
        file.write(bytes(spec.HEADER_BYTES))

    def put(self, chunk, records=b"", records_ns=0):
        self.file.write(self.block(spec.CHUNK, chunk.head, chunk.records + records))
        self.now = chunk.now + records_ns

    def next_chunk(self, *names):
        """The next of the first thread, with a slot for each name."""
        chunk = self.chunk(sequence=self.sequence, at=self.now,
                           flags=spec.WHOLE_STACK * (self.sequence == 0))
        self.sequence += 1
        chunk.records = b"".join(
            b"\xff\1\0" + spec.varints(len(site)) + site
            for site in (spec.varints(1, self.address(name), 0, 0, 0, 0) for name in names))
        return chunk

    def finish(self):
        data = self.data()
        self.file.write(data[spec.HEADER_BYTES:])
        end = struct.pack("<Q", self.file.tell())
        self.file.seek(0)
        self.file.write(data[:64] + end + data[72:spec.HEADER_BYTES])


def pieces(count, most):
    return [min(most, count - first) for first in range(0, count, most)]


def enter(slot):
    high, low = divmod(slot - 0xe0, 256)
    return b"\3" + bytes([slot] if slot < 0xe0 else [0xe0 + high, low])


def escape(kind, *payload):
    return bytes([0xff, kind, 0, len(spec.varints(*payload))]) + spec.varints(*payload)


def calls(writer, count):
    for piece in pieces(count, CHUNK_CALLS):
        writer.put(writer.next_chunk("step"), (ENTER_FIRST_SLOT + LEAVE) * piece, 2 * piece)


def threads(writer, count):
    """All are alive at once."""
    for stream in range(1, count + 1):
        chunk = writer.chunk(stream, at=stream)
        chunk.call(stream, count + stream, "work")
        writer.put(chunk)


def functions(writer, count):
    each_once = [enter(slot) + LEAVE for slot in range(SLOTS)]
    for number, piece in enumerate(pieces(count, SLOTS)):
        chunk = writer.next_chunk(*(f"function_{number}_{slot}" for slot in range(piece)))
        writer.put(chunk, b"".join(each_once[:piece]), 2 * piece)


def in_many_processes(writer, count, records, flags=0):
    """Quick to write, since each process has the same records."""
    each = [records(number) for number in range(SLOTS)]
    for image, piece in enumerate(pieces(count, SLOTS), 1):
        chunk = writer.chunk(image, flags=spec.WHOLE_STACK | flags)
        chunk.head = chunk.head[:8] + struct.pack("<I", image) + chunk.head[12:]
        writer.put(chunk, b"".join(each[:piece]))


def generated_functions(writer, count):
    in_many_processes(writer, count, lambda number: (
        escape(spec.SLOT, 0, 16 + number, 0, 0, 0, 0) + enter(number) + LEAVE))


def shared_functions(writer, count):
    """The same 8,000 in many loads of one module, after 300,000 others."""
    functions(writer, 300_000)
    slots = [escape(spec.SLOT, 0x3fff, 0x1000 + slot, 0, 0, 0, 0) for slot in range(SLOTS)]
    records, start = b"".join(slots), slots[0][:6]
    for module in range(0x80, 0x80 + count // SLOTS):
        head = struct.pack("<IIQ40x", module, 1, 8)
        writer.file.write(writer.block(spec.MODULE, head, b"/gone/plugin"))
        writer.put(writer.next_chunk(), records.replace(start, start[:4] + spec.varints(module)))


def fibers(writer, count):
    """Each is left in a call. Every 8,000 have a thread too."""
    slot = escape(spec.SLOT, 1, writer.address("work"), 0, 0, 0, 0)
    in_many_processes(writer, count, lambda number: (
        slot * (number == 0) + escape(spec.SWITCH, 2 * number + 1, 0) + enter(0)), spec.SWITCHES)


def depth(writer, count):
    for record in (ENTER_FIRST_SLOT, LEAVE):
        for piece in pieces(count, CHUNK_CALLS):
            writer.put(writer.next_chunk("descend"), record * piece, piece)


def paths(writer, count):
    """Trees of 1,000 calls, each under a pair of functions of its own."""
    names = [f"function_{slot}" for slot in range(998)]
    leaves = b"".join(enter(slot) + LEAVE for slot in range(997))
    for first in range(0, count // 1000, 100):
        trees = [enter(tree // 100) + enter(tree % 100) + enter(997) + leaves + 3 * LEAVE
                 for tree in range(first, min(first + 100, count // 1000))]
        writer.put(writer.next_chunk(*names), b"".join(trees), 2000 * len(trees))


def text_functions(number):
    return b"0 1 enter f%d\n0 1 leave f%d\n" % (number, number)


def text_threads(number):
    return b"0 %d enter work\n" % number


def log_enter(thread, method, name):
    return LOG_RECORD.pack(1, 0, thread, method, 1) + 2 * (struct.pack("<i", len(name)) + name)


def log_functions(number):
    return log_enter(1, number, b"f%d" % number) + LOG_RECORD.pack(2, 0, 1, number, 1)


def log_threads(number):
    return log_enter(number, 1, b"work")


def write(path, shape, count):
    with open(path, "wb") as file:
        if shape in (text_functions, text_threads, log_functions, log_threads):
            file.writelines(map(shape, range(1, count + 1)))
            return
        writer = Writer(file)
        shape(writer, count)
        writer.finish()
