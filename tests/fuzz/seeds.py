"""The first inputs of each fuzz target, from a function of its name.

Recordings differ from run to run, so they are among them only if the inputs `may_vary`.
"""
import ctypes
import difflib
import struct

from format import spec
from format.test_mmprofiler import ENTER, LEAVE, TAIL_CALL, encode_log
from harness import model
from harness.workspace import SUBJECTS, TESTS

HEADER_USED_BYTES = 512
LARGEST_BODY_BYTES = 3000
RING_BYTES_AT = 48
MOST_BLOCKS = 24
NOTE, STATE, ZSTD = 10, 11, 1 << 16
PROGRAMS = {
    "programs/fibers/migration.c": {}, "programs/jumps/nested_targets.c": {},
    "programs/processes/fork.c": {}, "programs/processes/exec.c": {},
    "programs/endings/exit_from_thread.c": {}, "programs/subjects/probes.c": {},
    "programs/tail_calls/chain.c": {"mode": "pg"},
    "suites/with_cmocka.c": {"link": ["-lcmocka"]}}


def shortened(data, change=lambda block: block):
    """A trace as the target takes it, with short bodies: small inputs are tried faster."""
    pieces = [data[:HEADER_USED_BYTES]]
    for block in list(map(change, spec.blocks(data)))[:MOST_BLOCKS]:
        body = block.body
        if block.kind == spec.LIVE:
            used, at = struct.unpack_from("<II", body)
            used = min(used, LARGEST_BODY_BYTES // 4)
            body = struct.pack("<I", used) + body[4:at + used + 8]
        elif block.kind == spec.CHUNK:
            body = body[:LARGEST_BODY_BYTES // 4]
        if len(body) <= LARGEST_BODY_BYTES:
            pieces += [spec.PREFIX.pack(1, 0, block.kind, len(block.head), len(body), 0),
                       block.head, body, bytes(-len(body) % 8)]
    return b"".join(pieces)


def written():
    """A trace with most kinds of record, and a fiber that two threads run."""
    trace = spec.Trace()
    first, second = trace.chunk(), trace.chunk(sequence=1, at=3000)
    frames = [first.enter(0, "main"), first.enter(5, "test_one"), first.enter(9, "hop", tail=True)]
    first.escape(900, spec.GAP, 1, 200)
    for kind in range(7):
        first.escape(1000, NOTE, kind, 0, *[6] * (kind >= 4), *b"label\0")
    first.escape(1100, STATE, 2)
    second.state(*frames)
    second.call(3100, 3200, "_ZN4shop4cartIiE3addERKi")
    second.escape(3300, spec.UNWIND, 2)
    second.escape(3400, spec.STRAY, 1, 0x1000)
    trace.add(first)
    trace.add_live(second)
    for turn in range(2):
        chunk = trace.chunk(2 + turn, at=100 * turn, flags=spec.WHOLE_STACK | spec.SWITCHES)
        chunk.escape(chunk.now + 1, spec.SWITCH, 3, turn)
        chunk.enter(chunk.now + 1, "job")
        chunk.escape(chunk.now + 1, spec.SWITCH, 4 + 2 * turn, 1)
        trace.add(chunk)
    return trace.data()


def traces(workspace, may_vary):
    """Each is left as trace.bin in turn."""
    yield workspace.write("trace.bin", written()).read_bytes()
    if not may_vary:
        return
    for source, options in PROGRAMS.items():
        workspace.run(workspace.compile(TESTS / source, **options), status=None)
        yield (workspace / "trace.bin").read_bytes()
    workspace.tranalyze("record", "--skip", "main", "--min-time", "1ns", "--",
                        workspace.compile(SUBJECTS / "steps.c"), "20")
    yield (workspace / "trace.bin").read_bytes()


def binary(workspace, may_vary):
    plain, *recorded = map(shortened, traces(workspace, may_vary))
    ring = plain[:RING_BYTES_AT] + struct.pack("<Q", 1 << 20) + plain[RING_BYTES_AT + 8:]
    return [plain, ring, *recorded]


def unpacked(block):
    """Changes to a compressed body would seldom get past zstd."""
    if not block.kind & ZSTD:
        return block
    body = ctypes.create_string_buffer(1 << 24)
    size = ctypes.CDLL("libzstd.so.1").ZSTD_decompress(
        body, ctypes.c_size_t(len(body)), block.body, ctypes.c_size_t(len(block.body)))
    return block._replace(kind=block.kind ^ ZSTD, body=body[:size])


def packed(workspace, may_vary):
    for _ in traces(workspace, may_vary):
        workspace.tranalyze("pack")
        data = (workspace / "trace.trz").read_bytes()
        yield shortened(data)
        yield shortened(data, lambda block: block if block.kind & 0xff == spec.CHUNK else
                        unpacked(block))


def text(workspace, may_vary):
    yield from (path.read_bytes() for path in sorted((TESTS / "rebuild").glob("*.txt")))
    yield from (model.Trace(seed).text[:3000] for seed in range(3))
    for _ in traces(workspace, may_vary):
        lines = workspace.tranalyze("dump").stdout.splitlines(keepends=True)
        yield "".join(lines[:40] + lines[40:][-10:])


def mmprofiler(workspace, may_vary):
    for layout in ("current", "older"):
        yield encode_log(layout, (ENTER, 0, 7, 1, "Été.Run"), (ENTER, 1, 7, 2, "Map`2<T1, T2>.Add"),
                         (TAIL_CALL, 2, 7, 2), (ENTER, 3, 8, 3, "A.B"), (LEAVE, 9, 7, 1))


def diff(workspace, may_vary):
    old = [f"line {number}\n" for number in range(20)]
    change = "".join(difflib.unified_diff(old, ["new\n", *old[:9], *old[11:]], "a/x.c", "b/x.c"))
    yield change + "\\ No newline at end of file\n"
    yield "diff --git a/x.c b/x.c\r\nindex 12..34 100644\r\n" + change.replace("\n", "\r\n")
    yield ('diff --git "a/\\303\\251 1.c" b/y.c\nrename from "\\303\\251 1.c"\n'
           "rename to y.c\ndiff --git a/z b/z\nnew file mode 100644\n"
           "Binary files /dev/null and b/z differ\nOnly in old: w.c\n")


def perf_map(workspace, may_vary):
    return ["1000 100 first\n0x1080 10 LazyCompile:*inner a.js:1\r\n\n8000 0 empty"]


def pattern(workspace, may_vary):
    return ["sh*::[a-c]?dd\nshop::add", "add(int, char*)\nadd(int, char*)", "file:*.c\nsrc/a.c",
            "module:lib*\nf", "operator\\[]\noperator[]"]


def thread_list(workspace, may_vary):
    return ["1-9, 7,pool-*\npool-1", "[!a]?\nbc"]


def skip_list(workspace, may_vary):
    return ["# tiny\r\nvec_*\r\n\r\nfile:a.c\r\n", "\ufeffstep\n".encode("utf-16-le")]


def filter(workspace, may_vary):
    workspace.tranalyze("filter", "--under", "main", "-o", "made",
                        workspace.compile(SUBJECTS / "steps.c"))
    return [(workspace / "made").read_bytes()]


def symbol(workspace, may_vary):
    return ["_ZN4shop4cartIiE3addERKi.constprop.0", "_ZZ4mainENKUliE_clEi@plt", "__grid_MOD_step",
            "_RNvCs1234_4shop3add", "void (*a::b<(1>2)>::operator()[abi:x](int) const)(char)",
            "<shop::Cart as core::ops::Drop>::drop", "(anonymous namespace)::{lambda(int)#1}"]


TARGETS = [binary, packed, text, mmprofiler, diff, perf_map, pattern, thread_list, skip_list,
           filter, symbol]
