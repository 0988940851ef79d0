/* A call takes its place in its thread's list when it begins, and fills it when it ends. */
#include "analyzer/calls/lister.h"

#include "analyzer/calls/reading.h"
#include "analyzer/rebuild/stack.h"

enum {
    LARGE_CALL_DESCENDANTS = 1 << 14
};

#define NO_PLACE SIZE_MAX

struct listed_frame {
    struct frame frame;
    size_t place;          /* in its thread's calls; NO_PLACE once it has gone out */
    uint64_t count_before; /* its thread's, when it began */
};

static struct call *call_at(const struct listed_thread *thread, size_t place)
{
    return &g_array_index(thread->calls, struct call, place);
}

/* Of a new last call, which is not set. */
static inline size_t add_place(struct listed_thread *thread)
{
    size_t place = thread->calls->len;
    if (G_LIKELY(place < thread->room))
        thread->calls->len++;
    else
        thread->room = g_array_set_size(thread->calls, (guint)place + 1)->len;
    return place;
}

static bool is_open(const struct call *call)
{
    return call->id == 0;
}

static void output(struct lister *lister, const struct call *call)
{
    if (!lister->is_stopped && !lister->request->output(lister->request->data, call))
        lister->is_stopped = true;
}

void lister_output(struct lister *lister, struct listed_thread *thread)
{
    for (size_t place = 0; thread->calls && place < thread->calls->len; place++)
        output(lister, call_at(thread, place));
    if (thread->calls)
        thread->calls->len = 0;
}

/* Keeps the last calls that have ended, and the calls that those ran within. */
static void trim(const struct lister *lister, struct listed_thread *thread, struct stack *stack)
{
    size_t cut = thread->calls->len;
    for (size_t ended = 0; cut > 0 && ended < lister->request->last;)
        ended += !is_open(call_at(thread, --cut));
    /* Walking back, each call that is shallower than all since is an ancestor. */
    size_t first = cut;
    for (size_t place = cut; place > 0 && call_at(thread, first)->depth > 0; place--) {
        if (call_at(thread, place - 1)->depth < call_at(thread, first)->depth)
            *call_at(thread, --first) = *call_at(thread, place - 1);
    }
    g_array_remove_range(thread->calls, 0, (guint)first);
    for (size_t place = 0; place < thread->calls->len; place++) {
        const struct call *call = call_at(thread, place);
        if (is_open(call))
            ((struct listed_frame *)stack_frame(stack, (size_t)call->depth + 1))->place = place;
    }
    thread->trim_at = 2 * (size_t)thread->calls->len + 1024;
}

static void drop_held_calls(struct lister *lister)
{
    for (guint id = 1; id < lister->threads->len; id++) {
        struct listed_thread *thread = lister->threads->pdata[id];
        thread->task = THREAD_COUNTED;
        g_clear_pointer(&thread->calls, g_array_unref);
    }
    lister->may_drop = false;
}

static void begin(struct sink *sink, struct stack *stack, int64_t at_ns G_GNUC_UNUSED)
{
    struct listed_thread *thread = lister_thread((struct lister *)sink, stack->thread->id);
    if (thread->task >= THREAD_HELD)
        thread->calls = g_array_new(FALSE, FALSE, sizeof(struct call));
    thread->room = 0;
    ((struct listed_frame *)stack->bottom)->place = NO_PLACE;
    stack->data = thread;
}

ALWAYS_INLINE void enter(struct sink *sink, struct stack *stack, struct frame *entered,
                         struct frame *parent)
{
    struct lister *lister = (struct lister *)sink;
    struct listed_thread *thread = stack->data;
    struct listed_frame *frame = (struct listed_frame *)entered;
    const struct listed_frame *caller = (struct listed_frame *)parent;
    frame->count_before = thread->count;
    if (thread->task < THREAD_HELD)
        return;
    if (thread->task == THREAD_STREAMED && caller->place == NO_PLACE) {
        const struct call *large = g_hash_table_lookup(lister->large_calls, &entered->id);
        if (large) {
            frame->place = NO_PLACE;
            output(lister, large);
            return;
        }
    }
    frame->place = add_place(thread);
    struct call *call = call_at(thread, frame->place);
    call->id = 0;
    call->depth = caller - (struct listed_frame *)stack->bottom;
}

/* The call is in its place already, if the thread has places. */
ALWAYS_INLINE void list_call(struct lister *lister, struct stack *stack,
                             const struct listed_frame *frame, const struct call *call)
{
    struct listed_thread *thread = stack->data;
    if (thread->task == THREAD_STREAMED) {
        if (frame[-1].place == NO_PLACE)
            lister_output(lister, thread);
    } else if (lister->request->last) {
        if (thread->calls->len >= thread->trim_at)
            trim(lister, thread, stack);
    } else {
        if (++thread->count - frame->count_before > LARGE_CALL_DESCENDANTS)
            g_hash_table_add(lister->large_calls, g_memdup2(call, sizeof *call));
        if (lister->may_drop && ++lister->held > LISTER_HELD_CALLS)
            drop_held_calls(lister);
    }
}

ALWAYS_INLINE void leave(struct sink *sink, struct stack *stack, struct frame *left,
                         struct frame *parent, int64_t busy_ns, enum ended ended)
{
    struct lister *lister = (struct lister *)sink;
    struct listed_thread *thread = stack->data;
    const struct listed_frame *frame = (struct listed_frame *)left;
    if (thread->task == THREAD_IGNORED || (thread->task >= THREAD_HELD && frame->place == NO_PLACE))
        return;
    if (busy_ns < lister->request->min_ns) {
        /* What it called was no longer, so its place is the last. */
        if (thread->task >= THREAD_HELD)
            thread->calls->len = (guint)frame->place;
    } else if (thread->task == THREAD_COUNTED &&
               thread->count - frame->count_before < LARGE_CALL_DESCENDANTS) {
        thread->count++;
    } else {
        struct call counted;
        struct call *call = thread->task >= THREAD_HELD ? call_at(thread, frame->place) : &counted;
        *call = call_of_frame(lister->input->catalog, stack, left, parent, busy_ns, ended);
        list_call(lister, stack, frame, call);
    }
}

static void note(struct sink *sink, struct stack *stack, const struct note *note, int64_t at_ns)
{
    struct lister *lister = (struct lister *)sink;
    struct listed_thread *thread = stack->data;
    if (!lister->request->with_marks || thread->task == THREAD_IGNORED ||
        (note->kind != TRACE_NOTE_MARK && note->kind != TRACE_NOTE_VALUE))
        return;
    struct call mark = {.id = note->kind == TRACE_NOTE_MARK ? CALL_ID_OF_MARK : CALL_ID_OF_VALUE,
                        .thread_id = stack->thread->id,
                        .parent_id = note->value,
                        .function_id = -(int64_t)g_quark_from_string(note->label),
                        .depth = (int64_t)stack_height(stack, stack->top),
                        .start_ns = at_ns};
    struct listed_frame frames[2] = {*(struct listed_frame *)stack->top,
                                     {.count_before = thread->count}};
    if (thread->task >= THREAD_HELD) {
        frames[1].place = add_place(thread);
        *call_at(thread, frames[1].place) = mark;
    }
    list_call(lister, stack, &frames[1], &mark);
}

static void end(struct sink *sink, struct stack *stack, int64_t at_ns G_GNUC_UNUSED)
{
    struct lister *lister = (struct lister *)sink;
    struct listed_thread *thread = stack->data;
    if (thread->task != THREAD_HELD || !lister->request->last)
        return;
    trim(lister, thread, stack);
    /* Gives back the room for the calls that were trimmed. */
    g_autoptr(GArray) roomy = thread->calls;
    thread->calls = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(struct call)), roomy->data,
                                        roomy->len);
}

static void run_records(struct sink *sink, struct stack *stack, struct record_run *run);

static const struct sink_type lister_type = {
    .frame_bytes = sizeof(struct listed_frame),
    .begin = begin,
    .enter = enter,
    .leave = leave,
    .note = note,
    .end = end,
    .run_records = run_records,
};

static void run_records(struct sink *sink, struct stack *stack, struct record_run *run)
{
    stack_run_records(&lister_type, sink, stack, run);
}

struct listed_thread *lister_thread(struct lister *lister, uint32_t id)
{
    while (lister->threads->len <= id)
        g_ptr_array_add(lister->threads, g_new0(struct listed_thread, 1));
    return lister->threads->pdata[id];
}

void lister_assign(struct lister *lister, uint32_t id, enum thread_task task)
{
    struct listed_thread *thread = lister_thread(lister, id);
    g_clear_pointer(&thread->calls, g_array_unref);
    *thread = (struct listed_thread){.task = task};
}

static bool is_wanted(void *lister, const struct thread *thread, int64_t at_ns G_GNUC_UNUSED)
{
    return lister_thread(lister, thread->id)->task != THREAD_IGNORED;
}

bool lister_read(struct lister *lister, int64_t from_ns, GError **error)
{
    struct reading *reading =
        reading_new(lister->input->source, lister->input->narrowing,
                    (struct source_scope){from_ns, is_wanted, lister}, &lister->sink);
    while (!lister->is_stopped && reading_step(reading, error))
        continue;
    reading_free(reading);
    for (guint id = 1; id < lister->threads->len; id++)
        lister_thread(lister, id)->task = THREAD_IGNORED;
    return !*error;
}

static void free_thread(void *data)
{
    struct listed_thread *thread = data;
    g_clear_pointer(&thread->calls, g_array_unref);
    g_free(thread);
}

void lister_init(struct lister *lister, const struct trace_input *input,
                 const struct listing_request *request)
{
    *lister = (struct lister){
        .sink = {&lister_type},
        .input = input,
        .request = request,
        .threads = g_ptr_array_new_with_free_func(free_thread),
        /* A call begins with its id. */
        .large_calls = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
    };
}

void lister_clear(struct lister *lister)
{
    g_ptr_array_unref(lister->threads);
    g_hash_table_unref(lister->large_calls);
}
