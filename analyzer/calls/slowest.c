/* The sink that keeps the longest calls, and one call for each bucket of each
 * function's histogram, so that a median call is at hand after one reading. */
#include "analyzer/calls/slowest.h"

#include "analyzer/calls/reading.h"
#include "analyzer/rebuild/histogram.h"
#include "analyzer/rebuild/stack.h"

enum {
    OCTAVES = 64,
    OCTAVE_BUCKETS = 1 << HISTOGRAM_PRECISION_BITS,
};

struct bucket {
    uint64_t calls;
    struct timed_call example;
};

struct durations {
    uint64_t calls;
    struct bucket *octaves[OCTAVES];
};

struct counted_frame {
    struct frame frame;
    int64_t descendants;
};

struct search {
    struct sink sink;
    const struct catalog *catalog;
    const struct correction *correction;
    struct hook_cost hook_cost;
    struct durations **durations; /* by function; NULL for those not asked for */
    uint32_t functions;
    GArray *longest; /* up to twice `count`, so that sorting is rare */
    size_t count;
    int64_t least_ns; /* a shorter call cannot be among them */
};

static int by_length(gconstpointer left_call, gconstpointer right_call)
{
    const struct timed_call *left = left_call, *right = right_call;
    if (left->net_ns != right->net_ns)
        return left->net_ns < right->net_ns ? 1 : -1;
    return (left->call.start_ns > right->call.start_ns) -
           (left->call.start_ns < right->call.start_ns);
}

static void keep_longest(struct search *search)
{
    g_array_sort(search->longest, by_length);
    if (search->longest->len < search->count)
        return;
    g_array_set_size(search->longest, (guint)search->count);
    search->least_ns =
        g_array_index(search->longest, struct slow_call, search->count - 1).timed.net_ns + 1;
}

static void note_long_call(struct search *search, const struct stack *stack,
                           const struct timed_call *timed)
{
    struct slow_call slow = {.timed = *timed};
    size_t height = (size_t)timed->call.depth + 1;
    for (size_t place = 1; place <= height; place++) {
        bool is_cut = place == SLOW_FRAMES_EACH_END + 1 && height > G_N_ELEMENTS(slow.stack);
        slow.stack[slow.stack_length++] =
            is_cut ? 0 : catalog_site(search->catalog, stack_frame(stack, place)->site)->function;
        if (is_cut)
            place = height - SLOW_FRAMES_EACH_END;
    }
    g_array_append_val(search->longest, slow);
    if (search->longest->len >= 2 * search->count)
        keep_longest(search);
}

static void begin(struct sink *sink G_GNUC_UNUSED, struct stack *stack, int64_t at_ns G_GNUC_UNUSED)
{
    ((struct counted_frame *)stack->bottom)->descendants = 0;
}

ALWAYS_INLINE void enter(struct sink *sink G_GNUC_UNUSED, struct stack *stack G_GNUC_UNUSED,
                         struct frame *frame, struct frame *parent G_GNUC_UNUSED)
{
    ((struct counted_frame *)frame)->descendants = 0;
}

static void hidden(struct sink *sink G_GNUC_UNUSED, struct stack *stack)
{
    ((struct counted_frame *)stack->top)->descendants++;
}

ALWAYS_INLINE void leave(struct sink *sink, struct stack *stack, struct frame *frame,
                         struct frame *parent, int64_t busy_ns, enum ended ended)
{
    struct search *search = (struct search *)sink;
    int64_t calls = frame->origin != FRAME_INHERITED;
    int64_t descendants = ((struct counted_frame *)frame)->descendants;
    ((struct counted_frame *)parent)->descendants += calls + descendants;
    uint32_t function = catalog_site(search->catalog, frame->site)->function;
    struct durations *durations = function < search->functions ? search->durations[function] : NULL;
    if (!durations)
        return;
    int64_t overhead_ns = hook_cost_within_ns(&search->hook_cost, calls, descendants);
    int64_t net_ns = correction_net_ns(search->correction, busy_ns, overhead_ns);
    uint32_t number = histogram_bucket(net_ns);
    struct bucket **octave = &durations->octaves[number / OCTAVE_BUCKETS];
    if (!*octave)
        *octave = g_new0(struct bucket, OCTAVE_BUCKETS);
    struct bucket *bucket = &(*octave)[number % OCTAVE_BUCKETS];
    durations->calls++;
    /* Replaced ever more rarely: the example is from well into the run, not a cold first call. */
    bool is_example = (bucket->calls & (bucket->calls + 1)) == 0;
    bucket->calls++;
    if (!is_example && net_ns < search->least_ns)
        return;
    struct timed_call timed = {call_of_frame(search->catalog, stack, frame, parent, busy_ns, ended),
                               overhead_ns, net_ns};
    if (is_example)
        bucket->example = timed;
    if (net_ns >= search->least_ns)
        note_long_call(search, stack, &timed);
}

static void run_records(struct sink *sink, struct stack *stack, struct record_run *run);

static const struct sink_type search_type = {
    .frame_bytes = sizeof(struct counted_frame),
    .begin = begin,
    .enter = enter,
    .hidden = hidden,
    .leave = leave,
    .run_records = run_records,
};

static void run_records(struct sink *sink, struct stack *stack, struct record_run *run)
{
    stack_run_records(&search_type, sink, stack, run);
}

static void find_median(struct slow_call *slow, const struct durations *durations)
{
    slow->calls = durations->calls;
    uint64_t passed = 0;
    for (size_t number = 0; 2 * passed < durations->calls; number++) {
        const struct bucket *octave = durations->octaves[number / OCTAVE_BUCKETS];
        if (octave) {
            passed += octave[number % OCTAVE_BUCKETS].calls;
            slow->median = octave[number % OCTAVE_BUCKETS].example;
        }
    }
}

GArray *slowest_find(const struct trace_input *input, const struct correction *correction,
                     const GPtrArray *functions, size_t count, GError **error)
{
    g_autofree struct durations *asked = g_new0(struct durations, functions->len);
    g_autofree struct durations **durations =
        g_new0(struct durations *, input->catalog->functions->len);
    for (guint i = 0; i < functions->len; i++)
        durations[((const struct function *)functions->pdata[i])->id] = &asked[i];
    g_autoptr(GArray) longest = g_array_new(FALSE, FALSE, sizeof(struct slow_call));
    struct search search = {
        .sink = {&search_type},
        .catalog = input->catalog,
        .correction = correction,
        .hook_cost = input->source->hook_cost,
        .durations = durations,
        .functions = input->catalog->functions->len,
        .longest = longest,
        .count = count,
    };
    reading_run(input->source, input->narrowing, (struct source_scope){0}, &search.sink, error);
    keep_longest(&search);
    for (guint i = 0; i < longest->len; i++) {
        struct slow_call *slow = &g_array_index(longest, struct slow_call, i);
        find_median(slow, durations[slow->timed.call.function_id]);
    }
    for (guint i = 0; i < functions->len; i++) {
        for (size_t octave = 0; octave < OCTAVES; octave++)
            g_free(asked[i].octaves[octave]);
    }
    return *error ? NULL : g_steal_pointer(&longest);
}
