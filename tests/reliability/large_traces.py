"""Binary traces that are large in one way each. Each holds as many calls as its count."""
import struct

from format import spec

ENTER_FIRST_SLOT, LEAVE = b"\3\0", b"\2"  # a nanosecond each
CHUNK_CALLS = 300_000
SLOTS = 8000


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


def write(path, shape, count):
    with open(path, "wb") as file:
        writer = Writer(file)
        shape(writer, count)
        writer.finish()
