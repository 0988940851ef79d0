/* The sink behind all_calls. It holds the calls of one step of the machine, and
 * tells the source which parts of the trace cannot hold any that pass. */
#include "analyzer/calls/scan.h"

#include "analyzer/calls/reading.h"
#include "analyzer/rebuild/stack.h"

struct scan {
    struct sink sink;
    struct call_filter filter;
    const struct catalog *catalog;
    struct reading *reading;
    bool is_over;
    bool opens_late;    /* a narrowing holds threads back until its window */
    uint64_t last_id;   /* nothing passes once this call has ended; 0 if there is none such */
    GHashTable *stacks; /* of the threads being read, by their struct thread */
    struct call *calls;
    size_t count, taken, capacity;
};

struct call_filter call_filter_new(void)
{
    struct call_filter filter = {0};
    for (size_t column = 0; column < CALL_COLUMNS; column++)
        filter.ranges[column] = (struct range){INT64_MIN, INT64_MAX};
    return filter;
}

static inline bool is_within(const struct scan *scan, enum call_column column, int64_t value)
{
    return value >= scan->filter.ranges[column].low && value <= scan->filter.ranges[column].high;
}

static inline bool passes(const struct scan *scan, enum call_column column,
                          const GByteArray *excluded, uint32_t id)
{
    return is_within(scan, column, id) && !(excluded && id < excluded->len && excluded->data[id]);
}

static inline bool function_passes(const struct scan *scan, const struct frame *frame)
{
    return passes(scan, CALL_FUNCTION, scan->filter.excluded_functions,
                  catalog_site(scan->catalog, frame->site)->function);
}

static bool thread_passes(const struct scan *scan, const struct thread *thread)
{
    return passes(scan, CALL_THREAD, scan->filter.excluded_threads, thread->id);
}

static void take(struct scan *scan, const struct stack *stack, const struct frame *frame,
                 const struct frame *parent, int64_t busy_ns, enum ended ended)
{
    if (scan->count == scan->capacity) {
        scan->capacity = MAX(scan->capacity * 2, 256);
        scan->calls = g_renew(struct call, scan->calls, scan->capacity);
    }
    struct call *call = &scan->calls[scan->count];
    *call = call_of_frame(scan->catalog, stack, frame, parent, busy_ns, ended);
    scan->count +=
        is_within(scan, CALL_ID, call->id) && is_within(scan, CALL_PARENT, call->parent_id) &&
        is_within(scan, CALL_DEPTH, call->depth) && is_within(scan, CALL_GAP, call->gap_ns) &&
        is_within(scan, CALL_SELF, call->self_ns);
}

ALWAYS_INLINE void leave(struct sink *sink, struct stack *stack, struct frame *frame,
                         struct frame *parent, int64_t busy_ns, enum ended ended)
{
    struct scan *scan = (struct scan *)sink;
    if (G_UNLIKELY(frame->id == scan->last_id))
        scan->is_over = true;
    if (is_within(scan, CALL_DURATION, busy_ns + frame_gap_ns(stack, frame)) &&
        is_within(scan, CALL_START, frame->start_ns) && stack->data && function_passes(scan, frame))
        take(scan, stack, frame, parent, busy_ns, ended);
}

static void begin(struct sink *sink, struct stack *stack, int64_t at_ns G_GNUC_UNUSED)
{
    struct scan *scan = (struct scan *)sink;
    stack->data = thread_passes(scan, stack->thread) ? scan : NULL;
    g_hash_table_insert(scan->stacks, stack->thread, stack);
}

static void end(struct sink *sink, struct stack *stack, int64_t at_ns G_GNUC_UNUSED)
{
    g_hash_table_remove(((struct scan *)sink)->stacks, stack->thread);
}

static void run_records(struct sink *sink, struct stack *stack, struct record_run *run);

static const struct sink_type scan_type = {
    .frame_bytes = sizeof(struct frame),
    .begin = begin,
    .leave = leave,
    .end = end,
    .run_records = run_records,
};

static void run_records(struct sink *sink, struct stack *stack, struct record_run *run)
{
    stack_run_records(&scan_type, sink, stack, run);
}

/* Past the window, a thread is read for as long as a call that began in it is open. */
static bool is_wanted(void *data, const struct thread *thread, int64_t at_ns)
{
    const struct scan *scan = data;
    struct range window = scan->filter.ranges[CALL_START];
    if (!thread_passes(scan, thread))
        return false;
    if (at_ns <= window.high)
        return true;
    const struct stack *stack = g_hash_table_lookup(scan->stacks, thread);
    if (!stack)
        return scan->opens_late;
    for (const struct frame *frame = stack->top;
         frame > stack->bottom && frame->start_ns >= window.low; frame--) {
        if (frame->start_ns <= window.high && is_within(scan, CALL_ID, (int64_t)frame->id) &&
            function_passes(scan, frame))
            return true;
    }
    return false;
}

static uint64_t only_value(struct range range)
{
    return range.low == range.high ? (uint64_t)range.low : 0;
}

struct scan *scan_new(struct source *source, const struct narrowing *narrowing,
                      const struct call_filter *filter)
{
    uint64_t only_id = only_value(filter->ranges[CALL_ID]);
    struct scan *scan = g_new(struct scan, 1);
    *scan = (struct scan){
        .sink = {&scan_type},
        .filter = *filter,
        .catalog = source->catalog,
        .opens_late = narrowing && narrowing->from_ns > 0,
        .last_id = only_id ? only_id : only_value(filter->ranges[CALL_PARENT]),
        .stacks = g_hash_table_new(NULL, NULL),
    };
    for (size_t column = 0; column < CALL_COLUMNS; column++)
        scan->is_over |= filter->ranges[column].low > filter->ranges[column].high;
    /* The frames open where a seek lands seem to begin there, so it lands before the window. */
    int64_t from_ns = MAX(filter->ranges[CALL_START].low, 1) - 1;
    scan->reading = reading_new(source, narrowing, (struct source_scope){from_ns, is_wanted, scan},
                                &scan->sink);
    return scan;
}

const struct call *scan_next(struct scan *scan, GError **error)
{
    while (scan->taken == scan->count) {
        scan->taken = scan->count = 0;
        if (scan->is_over)
            return NULL;
        GError *problem = NULL;
        if (!reading_step(scan->reading, &problem))
            scan->is_over = true;
        if (problem) {
            g_propagate_error(error, problem);
            return NULL;
        }
    }
    return &scan->calls[scan->taken++];
}

void scan_free(struct scan *scan)
{
    reading_free(scan->reading);
    g_clear_pointer(&scan->filter.excluded_threads, g_byte_array_unref);
    g_clear_pointer(&scan->filter.excluded_functions, g_byte_array_unref);
    g_hash_table_unref(scan->stacks);
    g_free(scan->calls);
    g_free(scan);
}
