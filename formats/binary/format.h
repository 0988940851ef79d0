/* The binary trace format, shared by the writer (libtrace) and the reader.
 * docs/format.md explains it in full. Everything is little-endian, and every
 * function here is safe in a signal handler. */
#ifndef FORMATS_BINARY_FORMAT_H
#define FORMATS_BINARY_FORMAT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TRACE_MAGIC "\x89TRZ\r\n\x1a\n"

enum {
    TRACE_MAGIC_BYTES = 8,
    TRACE_VERSION = 1,
    TRACE_HEADER_BYTES = 4096,
    TRACE_BLOCK_ALIGNMENT = 8,
    TRACE_SYMBOL_SET_SIZE = 256,
    TRACE_THREAD_NAME_BYTES = 16,
};

/* ---- The header: the first TRACE_HEADER_BYTES, mapped by every writer. ---- */

enum trace_clock {
    TRACE_CLOCK_MONOTONIC = 0, /* a tick is a nanosecond */
    TRACE_CLOCK_CYCLES = 1,    /* the rate follows from the clock pairs */
};

/* One moment on two clocks. Two pairs far apart give the length of a tick. */
struct trace_clock_pair {
    uint64_t ticks;
    uint64_t monotonic_ns;
};

/* The latest orders to start and stop, as ticks of when they were given. */
struct trace_orders {
    uint64_t count; /* of all orders, raised after each */
    uint64_t started_ticks;
    uint64_t stopped_ticks;
    uint64_t listed_ticks; /* the choice of threads changed */
    uint64_t paused_ticks; /* summed over the pauses before the last of those two */
};

static inline bool trace_orders_pause(const struct trace_orders *orders)
{
    return orders->stopped_ticks > orders->started_ticks;
}

enum trace_control_flag {
    TRACE_CONTROL_PAUSED = 1,       /* recording was stopped at some time */
    TRACE_CONTROL_SOME_THREADS = 2, /* some thread was left out */
    TRACE_CONTROL_SNAPSHOT = 4,     /* a copy of a running trace; chunks past last_chunk are void */
    TRACE_CONTROL_UNSHARED = 8,     /* some live buffers found no room in the ring */
    TRACE_CONTROL_TOLD_OF_LOSS = 16, /* some process has said so on its stderr */
    TRACE_CONTROL_COPIED_PLACE = 32, /* a snapshot that has a copied_place */
};

/* Causes of lost calls that stand where an errno would. */
enum trace_loss {
    TRACE_LOSS_MAX_SIZE = 4000,
    TRACE_LOSS_DISK = 4001,
    TRACE_LOSS_RING = 4002,
};

/* NULL for an errno. */
static inline const char *trace_loss_text(uint64_t cause)
{
    switch (cause) {
    case TRACE_LOSS_MAX_SIZE:
        return "it has reached its size limit, which --max-size or LIBTRACE_MAX_SIZE sets";
    case TRACE_LOSS_DISK:
        return "its disk is nearly full";
    case TRACE_LOSS_RING:
        return "its ring is too small";
    default:
        return NULL;
    }
}

enum {
    TRACE_RING_STEPS = 16,
    TRACE_RING_OFFSET_BITS = 48,
    TRACE_THREAD_LIST_BYTES = 832,
};

/* A run's settings, and how it is steered. */
struct trace_control {
    /* Every hook reads this cache line. */
    union {
        uint64_t word;
        struct {
            uint32_t changes;
            uint32_t ticker; /* a robust futex: the tid that keeps sampled_ticks, while it lives */
        };
    } gate;
    uint64_t sampled_ticks;
    uint64_t tick_ns; /* of the sampled clock, or 0 */
    uint64_t max_bytes;
    uint64_t min_ns;
    uint64_t min_ticks;
    uint64_t filter_offset; /* of the filter block's body, or 0 */
    uint64_t filter_bytes;

    struct trace_orders orders;
    uint32_t flags;
    uint32_t list_number; /* 0: all threads. Otherwise its parity picks one of thread_lists */
    uint64_t late_count;  /* sampled ticks that came late */
    uint64_t late_ns;

    uint64_t last_live; /* the offset of the newest struct trace_live */
    union {
        uint64_t probed_live;  /* where the search for an ownerless one goes on */
        uint64_t copied_place; /* with TRACE_CONTROL_COPIED_PLACE: ring_place after the copy */
    };
    uint64_t ring_place; /* where the next block goes in the ring; see trace_ring_offset */
    uint64_t lap_ticks;  /* when the ring last came round, or 0 */
    uint64_t previous_lap_ticks;
    uint32_t ring_writes[TRACE_RING_STEPS]; /* in progress, by the floor that they saw */
    uint64_t lap_end_offset;                /* where the previous lap's last block ended */
    uint32_t largest_ring_block_bytes;
    uint32_t displaced_lap; /* 1 + the lap in which the floor last rose over blocks, or 0 */
    uint64_t torn_place;    /* ring_place after the last write that failed or came too late, or 0 */
    char thread_lists[2][TRACE_THREAD_LIST_BYTES];
};

struct trace_header {
    /* Written once, and covered by `checksum`. */
    char magic[TRACE_MAGIC_BYTES];
    uint32_t version;
    uint16_t clock;   /* enum trace_clock */
    uint16_t machine; /* ELF e_machine */
    uint64_t run_id;  /* random; its low half, made odd, is the magic of every block */
    struct trace_clock_pair start;
    uint64_t start_realtime_ns;
    uint64_t ring_bytes; /* 0 unless the file is a ring */
    uint64_t checksum;   /* XXH3 of the bytes before it */

    /* Changed atomically by every writer. Ids count from 1. */
    uint64_t end_offset; /* where the next block goes */
    uint64_t last_chunk;
    uint64_t last_fiber;
    uint32_t last_image;
    uint32_t last_stream;
    uint32_t last_module;
    /* Raised before space is reserved and lowered once its block is whole, so it
     * bounds how many unreadable stretches are cut-off writes and not damage. */
    uint32_t open_writes;
    uint64_t lost_calls; /* made by threads that could get no live buffer */
    uint32_t lost_errno;
    uint32_t segment;    /* for writers: 1 + the id of the System V segment that stands in, or 0 */
    uint64_t lost_notes; /* marks, values, counts, and begins and ends of probes */

    struct trace_control control;

    /* Identities whose symbols are in the file, as an open-addressed set; 0 is empty. */
    uint64_t symbols_copied[TRACE_SYMBOL_SET_SIZE];
};

/* A place in a ring is an offset, under a count of laps that wraps around. */
static inline uint64_t trace_ring_offset(uint64_t place)
{
    return place & ((UINT64_C(1) << TRACE_RING_OFFSET_BITS) - 1);
}

static inline uint16_t trace_ring_laps(uint64_t from_place, uint64_t to_place)
{
    return (uint16_t)((to_place >> TRACE_RING_OFFSET_BITS) -
                      (from_place >> TRACE_RING_OFFSET_BITS));
}

/* A ring's floor rises in steps, as the end offset passes them. */
static inline uint64_t trace_ring_step_bytes(const struct trace_header *header)
{
    return header->ring_bytes / TRACE_RING_STEPS;
}

static inline uint64_t trace_ring_step(const struct trace_header *header, uint64_t end_offset)
{
    return (end_offset - 1) / trace_ring_step_bytes(header) + 1;
}

/* ---- Blocks: the rest of the file. Each is this struct, a head, a body, and
 * zeros up to TRACE_BLOCK_ALIGNMENT. Readers skip kinds that they do not know
 * and ignore the end of a head that is longer than they expect. ---- */

enum trace_block_kind {
    TRACE_BLOCK_CHUNK = 1,   /* head trace_chunk; body: records */
    TRACE_BLOCK_LIVE = 2,    /* no head; body: trace_live, then records; no body checksum */
    TRACE_BLOCK_IMAGE = 3,   /* head trace_image; body: host, then each argument, NUL-ended */
    TRACE_BLOCK_END = 4,     /* head trace_end */
    TRACE_BLOCK_MODULE = 5,  /* head trace_module; body: build id, then absolute path */
    TRACE_BLOCK_UNLOAD = 6,  /* head trace_unload */
    TRACE_BLOCK_SYMBOLS = 7, /* head trace_symbols; body: Elf64_Sym table, then its strings */
    TRACE_BLOCK_TESTS = 8,   /* head trace_tests */
    TRACE_BLOCK_THREAD = 9,  /* head trace_thread; body: its last trace_switches */
    TRACE_BLOCK_FILTER = 11, /* no head; body: a trace_filter and what follows it */
    /* Only `tranalyze pack` writes these two. */
    TRACE_BLOCK_NAMES = 12,  /* no head; body: names and source lines */
    TRACE_BLOCK_DAMAGE = 13, /* no head; body: what was wrong with the original, in words */
};

/* In a packed trace, the upper half of a block's kind. */
enum trace_packing {
    TRACE_PACKING_ZSTD = 1 << 16,        /* the body is one frame, which states its full size */
    TRACE_PACKING_WAS_LIVE = 1 << 17,    /* the chunk was a live buffer */
    TRACE_PACKING_WAS_CUT_OFF = 1 << 18, /* the original ended within the chunk */
    TRACE_PACKING_ALL = TRACE_PACKING_ZSTD | TRACE_PACKING_WAS_LIVE | TRACE_PACKING_WAS_CUT_OFF,
};

struct trace_block {
    uint32_t magic;
    uint32_t head_checksum; /* low half of XXH3 from `kind` to the end of the head */
    uint32_t kind;
    uint32_t head_bytes; /* a multiple of TRACE_BLOCK_ALIGNMENT, at most TRACE_HEAD_MAX_BYTES */
    uint64_t body_bytes;
    uint64_t body_checksum; /* XXH3 of the body */
};

enum {
    TRACE_HEAD_MAX_BYTES = 480
};

static inline uint32_t trace_block_magic(uint64_t run_id)
{
    return (uint32_t)run_id | 1U;
}

static inline uint64_t trace_block_bytes(uint64_t head_bytes, uint64_t body_bytes)
{
    uint64_t bytes = sizeof(struct trace_block) + head_bytes + body_bytes;
    return (bytes + TRACE_BLOCK_ALIGNMENT - 1) & ~(uint64_t)(TRACE_BLOCK_ALIGNMENT - 1);
}

enum trace_chunk_flag {
    TRACE_CHUNK_WHOLE_STACK = 1, /* a STACK record comes before its first enter or leave */
    TRACE_CHUNK_UNDERFLOW = 2,   /* it holds a STRAY_LEAVE made with no frame open */
    TRACE_CHUNK_THREAD_ENDED = 4,
    TRACE_CHUNK_SWITCHES = 8, /* it holds a SWITCH */
};

/* A stream is everything that one thread of one image recorded. */
struct trace_chunk {
    uint64_t number; /* unique in the file, rising within a stream */
    uint32_t image;
    uint32_t stream;
    uint32_t sequence; /* 0, 1, 2, ... within the stream */
    uint32_t flags;
    uint64_t start_ticks; /* the first record's delta counts from here */
    struct trace_clock_pair pair;
    uint64_t stack; /* the stack in use at the start; see trace_thread_stack */
    uint64_t turn;  /* how often that stack had been switched to before */

    int32_t tid;
    uint32_t creator_stream; /* the thread that created this one, or 0 */
    uint64_t created_ticks;  /* when it did, or else when this thread first recorded */
    uint64_t cpu_ns;         /* the thread's CPU time when last looked at, or 0 */
    char name[TRACE_THREAD_NAME_BYTES];

    uint64_t lost_calls; /* made after the last record and not recorded */
    uint32_t lost_errno; /* why */

    /* The hooks timed on `cost_calls` empty calls (0: not timed for this chunk). */
    uint32_t cost_calls;
    uint32_t cost_inside_ticks;  /* summed from each enter to its leave */
    uint32_t cost_outside_ticks; /* summed from each leave to the next enter */
};

/* A thread's own stack has an even id and a fiber's an odd one. */
static inline uint64_t trace_thread_stack(uint32_t stream)
{
    return (uint64_t)stream * 2;
}

static inline uint64_t trace_fiber_stack(uint64_t fiber)
{
    return fiber * 2 + 1;
}

/* The chunk that a thread is still filling. A record is stored before the
 * `used_bytes` that covers it. To reuse the buffer, the writer zeroes
 * `chunk.number`, sets the rest, and stores the new number last. */
struct trace_live {
    uint32_t used_bytes;
    uint32_t records_offset; /* from this struct to the first record */
    struct trace_chunk chunk;
    uint64_t previous_live; /* the offset of the one made before it, or 0 */
    uint64_t owner;         /* in a ring: a pid, under the inode number of its namespace */
};

/* An image is one program in one process: a fork or an exec starts a new one. */
struct trace_image {
    uint32_t image;
    uint32_t parent_image;   /* the image that forked this one, or 0 */
    uint32_t creator_stream; /* the thread that did, or 0 */
    int32_t pid;
    int32_t parent_pid;
    int32_t rank; /* MPI or Slurm, or -1 */
    struct trace_clock_pair start;
    uint64_t start_realtime_ns;
    /* Unless it was forked: its parent's parent and so on, then zeros. A shell between two
     * traced programs has no image. */
    int32_t ancestor_pids[6];
};

enum trace_end_kind {
    TRACE_END_EXIT = 1,   /* value: the exit code */
    TRACE_END_SIGNAL = 2, /* value: the signal */
    TRACE_END_EXEC = 3,   /* about to exec; void if the image records anything later */
};

/* Of several ends of one image, the last in the file holds. */
struct trace_end {
    uint32_t image; /* 0 when seen from outside: the latest image of `pid` */
    int32_t pid;
    uint32_t kind;
    int32_t value;
    uint32_t stream; /* the thread that exited or took the signal, or 0 */
    uint32_t reserved;
    struct trace_clock_pair at;
    uint64_t stopped_ticks; /* since when its recording was paused, or 0 */
};

/* One load of an executable or library. Forked children keep using its id. */
struct trace_module {
    uint32_t module;
    uint32_t image;
    uint64_t identity; /* equal for loads of one build; never 0 */
    uint64_t bias;     /* run-time address minus ELF address */
    uint64_t load_ticks;
    uint64_t file_bytes; /* with file_mtime_ns, tells builds apart that have no build id */
    uint64_t file_mtime_ns;
    uint32_t build_id_bytes;
    uint32_t reserved;
};

struct trace_unload {
    uint32_t module;
    uint32_t image;
    uint64_t ticks;
};

struct trace_symbols {
    uint64_t identity;
    uint64_t table_bytes;
};

/* A group of cmocka tests is about to run. The body has an entry for the group and one for
 * each test: a NUL-ended name, and the addresses of a set-up, a body and a tear-down. */
struct trace_tests {
    uint32_t image;
    uint32_t reserved;
    uint64_t ticks;
};

/* A thread as the end of its process found it. */
struct trace_thread {
    uint32_t stream;
    uint32_t reserved;
    uint64_t cpu_ns; /* or 0 */
};

enum trace_state {
    TRACE_STATE_NONE, /* it is not recorded, or the thread is gone */
    TRACE_STATE_RUNNING,
    TRACE_STATE_BLOCKED,
    TRACE_STATE_PREEMPTED,
    TRACE_STATE_UNKNOWN, /* its switches were lost */
    /* The end of such a stretch, as long as the thread's CPU clock says that it ran within it. */
    TRACE_STATE_WORKED,
    TRACE_STATES,
};

struct trace_switch {
    uint64_t ticks;
    uint64_t state; /* enum trace_state, from then on */
};

#define TRACE_FILTER_MAGIC "TRZfilt1"

enum trace_role {
    TRACE_ROLE_PLAIN,
    TRACE_ROLE_SKIP,
    TRACE_ROLE_UNDER,
};

/* A filter, in a file of its own or in a block. Its modules, its ranges and its options as text
 * follow. */
struct trace_filter {
    char magic[TRACE_MAGIC_BYTES];
    uint64_t checksum; /* XXH3 of all that follows */
    uint32_t depth;    /* or 0 */
    uint32_t has_under;
    uint32_t module_count;
    uint32_t range_count;
};

struct trace_filter_module {
    uint64_t build;     /* XXH3 of its build id, or else its size plus its mtime in ns */
    uint64_t name_hash; /* XXH3 of its file's name */
    uint32_t first_range;
    uint32_t end_range;
};

/* A module's are in order, and do not overlap. */
struct trace_filter_range {
    uint64_t address;
    uint32_t bytes;
    uint32_t role;
};

static inline const struct trace_filter_module *
trace_filter_modules(const struct trace_filter *filter)
{
    return (const struct trace_filter_module *)(filter + 1);
}

static inline const struct trace_filter_range *
trace_filter_ranges(const struct trace_filter *filter)
{
    return (const struct trace_filter_range *)(trace_filter_modules(filter) + filter->module_count);
}

#define TRACE_FILTER_IS_STALE \
    "the filter was made for another build; make it again with 'tranalyze filter'"

/* NULL if it has none of that build. */
static inline const struct trace_filter_module *trace_filter_find(const struct trace_filter *filter,
                                                                  uint64_t build,
                                                                  uint64_t name_hash,
                                                                  bool *has_namesake)
{
    for (uint32_t i = 0; i < filter->module_count; i++) {
        const struct trace_filter_module *module = &trace_filter_modules(filter)[i];
        if (module->build == build)
            return module;
        *has_namesake |= module->name_hash == name_hash;
    }
    return NULL;
}

static inline uint64_t trace_filter_text_offset(const struct trace_filter *filter)
{
    return sizeof *filter + filter->module_count * sizeof(struct trace_filter_module) +
           filter->range_count * sizeof(struct trace_filter_range);
}

/* ---- Records. The first byte says which:
 *
 *   0x00..0xfb  bit 0 set: enter, then a slot; clear: leave of the top frame.
 *               The other bits are the ticks since the previous record.
 *   0xfc, 0xfd  the same, but the ticks follow as a varint (before the slot)
 *   0xfe        a tail call by the top frame: to the function of the enter that
 *               follows, or, if a leave follows, to code that is not traced
 *   0xff        an escape: type byte, varint ticks, varint length, payload
 *
 * A slot below TRACE_SHORT_SLOTS is one byte; see trace_slot_code. ---- */

enum {
    TRACE_ENTER_BIT = 1,
    TRACE_SHORT_TICKS = 126,
    TRACE_LONG_LEAVE = 0xfc,
    TRACE_LONG_ENTER = 0xfd,
    TRACE_TAIL_CALL = 0xfe,
    TRACE_ESCAPE = 0xff,

    TRACE_SHORT_SLOTS = 0xe0,
    TRACE_MAX_SLOTS = TRACE_SHORT_SLOTS + (0x100 - TRACE_SHORT_SLOTS) * 0x100,
    TRACE_VARINT_MAX_BYTES = 10,

    TRACE_OFFSET_BITS = 20,
    TRACE_CHUNK_MAX_BYTES = 1 << TRACE_OFFSET_BITS,
};

/* Payloads are varints. An address is two: a module and an ELF address in it,
 * or 0 and a run-time address. A site is three addresses: the function, where
 * it will return to, and where its enter hook returned to. */
enum trace_escape {
    TRACE_ESCAPE_SLOT = 1,        /* site: defines the chunk's next slot, counting from 0 */
    TRACE_ESCAPE_GAP = 2,         /* cause, length: the last `length` ticks were a gap */
    TRACE_ESCAPE_STACK = 3,       /* depth: that many FRAMEs follow, into later chunks if need be */
    TRACE_ESCAPE_FRAME = 4,       /* call id, ticks since it began, hop, site; outermost first */
    TRACE_ESCAPE_UNWIND = 5,      /* count: that many frames end without returning */
    TRACE_ESCAPE_STRAY_LEAVE = 6, /* address: a leave of a function that is not open */
    TRACE_ESCAPE_SWITCH = 7,      /* stack, turn: the thread goes on on that stack */
    TRACE_ESCAPE_FIBER_END = 8,   /* the stack in use will never run again */
    TRACE_ESCAPE_TIME = 9,        /* only its ticks: the thread was alive until now */
    /* kind, where in the chunk its label is, a zigzag value if the kind has one; if the second
     * is 0, the label follows. A NUL ends a label. */
    TRACE_ESCAPE_NOTE = 10,
    TRACE_ESCAPE_STATE = 11, /* the thread's trace_state from now on */
};

enum trace_note {
    TRACE_NOTE_MARK,
    TRACE_NOTE_PROBE_BEGIN,
    TRACE_NOTE_PROBE_END,
    TRACE_NOTE_UNMEASURED, /* the label says what was asked for and could not be had */
    TRACE_NOTE_VALUE,
    TRACE_NOTE_COUNT,   /* adds to the innermost open probe */
    TRACE_NOTE_READING, /* of a running counter, for the next begin or end of a probe */
    /* So many probes began unrecorded and are open; if negative, so many open ones ended. 0: any
     * may have. */
    TRACE_NOTE_MISSED,
    TRACE_NOTE_STATE, /* only in events: a TRACE_ESCAPE_STATE */
    TRACE_NOTE_KINDS,
};

#define TRACE_MISSED_LABEL "probes"

/* The name of the value that a lock's frame gets if it finds the lock taken. */
#define TRACE_LOCK_HOLDER "held by tid"

static inline int trace_note_has_value(enum trace_note kind)
{
    return kind >= TRACE_NOTE_VALUE;
}

static inline uint64_t trace_zigzag(int64_t value)
{
    return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}

enum trace_gap {
    TRACE_GAP_WRITE = 1,   /* writing a chunk, or other upkeep of the runtime */
    TRACE_GAP_SYMBOLS = 2, /* describing a module */
    /* Calls were made during these two, so a STACK follows. */
    TRACE_GAP_PAUSED = 3,
    TRACE_GAP_LOST = 4,
};

/* A call is known by where its enter record starts (its 0xfe, for a tail call).
 * A frame with no enter in its image is known by where its first FRAME starts. */
static inline uint64_t trace_call_id(uint64_t chunk_number, uint32_t record_offset)
{
    return chunk_number << TRACE_OFFSET_BITS | record_offset;
}

/* A frame's hop is 0 after an ordinary call, and one more than its caller's
 * after a tail call, up to TRACE_FLAT_HOP. From that hop on, each callee is a
 * child of the chain's first frame, so that a chain takes bounded room. */
enum {
    TRACE_FLAT_HOP = 9
};

static inline unsigned trace_next_hop(unsigned hop)
{
    return hop < TRACE_FLAT_HOP ? hop + 1 : TRACE_FLAT_HOP;
}

/* How many frames beneath one of this hop end when it does. */
static inline unsigned trace_frames_chained(unsigned hop)
{
    return hop < TRACE_FLAT_HOP ? hop : 1;
}

/* How many frames end when one of this hop makes a tail call to traced code. */
static inline unsigned trace_frames_replaced(unsigned hop)
{
    return hop + 1 < TRACE_FLAT_HOP ? 0 : trace_frames_chained(hop);
}

/* The one or two bytes of a slot, the first in the low half. */
static inline uint32_t trace_slot_code(uint32_t slot)
{
    uint32_t rest = slot - TRACE_SHORT_SLOTS;
    return slot < TRACE_SHORT_SLOTS ? slot : (TRACE_SHORT_SLOTS + (rest >> 8)) | (rest & 0xff) << 8;
}

/* Unsigned LEB128. Returns the end of what it wrote. */
static inline uint8_t *trace_put_varint(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

_Static_assert(sizeof(struct trace_header) == TRACE_HEADER_BYTES, "the header is one page");
_Static_assert(sizeof(struct trace_block) == 32, "no padding");
_Static_assert(sizeof(struct trace_chunk) == 128, "no padding");

#endif
