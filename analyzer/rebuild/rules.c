/* Follows each thread's stack through its events. */
#include "analyzer/rebuild/rules.h"

#include "analyzer/rebuild/stack.h"

/* An adopted frame has no record of its own to take an id from. No source's ids reach this.
 * Each thread has a range, so that a merge can move them along with it. */
#define FIRST_ADOPTED_ID(thread) (((uint64_t)1 << 52) + ((uint64_t)(thread) << 24))

struct thread_state {
    struct stack stack;
    int64_t now_ns;
    size_t adopted; /* so many of the lowest frames */
    bool is_suspended;
    bool is_handing_over; /* the top frame made a tail call at hand_over_ns */
    int64_t hand_over_ns;
    int64_t held_gap_start_ns, held_gap_ns; /* since then; the sink has not been told yet */
    struct anomaly unwound;
};

struct adoption {
    uint32_t site;
    uint64_t id;
};

static size_t height(const struct thread_state *thread)
{
    return stack_height(&thread->stack, thread->stack.top);
}

static uint32_t function_of(const struct catalog *catalog, const struct frame *frame)
{
    return catalog_site(catalog, frame->site)->function;
}

static void note(const struct rules *rules, const struct thread_state *thread,
                 enum anomaly_kind kind, size_t count, const char *detail)
{
    if (count > 0)
        catalog_note(rules->catalog, kind, thread->stack.thread->id, (int64_t)count, thread->now_ns,
                     detail);
}

static void push(struct rules *rules, struct thread_state *thread, uint32_t site, uint64_t id,
                 unsigned hop, enum frame_origin origin)
{
    /* A chain never reaches below the frames that are open, whatever a damaged file says. */
    hop = trace_frames_chained(hop) <= height(thread) ? hop : 0;
    struct frame opening = {
        .start_ns = thread->now_ns, .id = id, .site = site, .hop = hop, .origin = origin};
    stack_enter(&thread->stack, rules->sink, opening);
}

static void pop(struct rules *rules, struct thread_state *thread, int64_t at_ns, enum ended ended)
{
    stack_leave(&thread->stack, rules->sink, at_ns, ended);
    if (thread->adopted > 0)
        thread->adopted = MIN(thread->adopted, height(thread));
}

/* Ends frames until `kept` are left. One that had handed over ends as a tail
 * call, unless nothing is known to have ended. Returns how many did not. */
static size_t pop_to(struct rules *rules, struct thread_state *thread, size_t kept,
                     enum ended ended)
{
    size_t count = 0;
    bool has_handed_over = false;
    for (size_t open = height(thread); open > kept; open--) {
        bool is_tail_call = has_handed_over && ended != ENDED_UNFINISHED;
        has_handed_over = thread->stack.top->hop != 0;
        pop(rules, thread, thread->now_ns, is_tail_call ? ENDED_TAILCALL : ended);
        count += !is_tail_call;
    }
    return count;
}

static void unwind_to(struct rules *rules, struct thread_state *thread, size_t kept)
{
    size_t count = pop_to(rules, thread, kept, ENDED_UNWOUND);
    if (thread->unwound.count == 0)
        thread->unwound.first_at_ns = thread->now_ns;
    thread->unwound.count += (int64_t)count;
}

/* The top frame ends, and with it the frames that handed over to it. */
static void end_chain(struct rules *rules, struct thread_state *thread, int64_t at_ns,
                      enum ended ended)
{
    unsigned chained = trace_frames_chained(thread->stack.top->hop);
    pop(rules, thread, at_ns, ended);
    for (; chained > 0; chained--)
        pop(rules, thread, at_ns, ENDED_TAILCALL);
}

static void tail_enter(struct rules *rules, struct thread_state *thread, const struct event *event)
{
    unsigned hop = 0;
    if (thread->stack.top != thread->stack.bottom) {
        unsigned top_hop = thread->stack.top->hop;
        for (unsigned count = trace_frames_replaced(top_hop); count > 0; count--)
            pop(rules, thread, thread->now_ns, ENDED_TAILCALL);
        hop = trace_next_hop(top_hop);
    }
    push(rules, thread, event->site, event->call_id, hop, FRAME_ENTERED);
}

static bool note_underflow(struct rules *rules, struct thread_state *thread, uint32_t function)
{
    note(rules, thread, ANOMALY_UNDERFLOW, 1,
         "a function returned that was never seen to start; it is taken to have been open since "
         "its thread's first record");
    if (!rules->is_first_reading)
        return thread->adopted > 0 && function_of(rules->catalog, thread->stack.top) == function;
    void *key = GUINT_TO_POINTER(thread->stack.thread->id);
    GArray *adoptions = g_hash_table_lookup(rules->first_stacks, key);
    if (!adoptions) {
        adoptions = g_array_new(false, false, sizeof(struct adoption));
        g_hash_table_insert(rules->first_stacks, key, adoptions);
    }
    struct adoption adoption = {catalog_add_site(rules->catalog, function, NOWHERE, NOWHERE)->id,
                                FIRST_ADOPTED_ID(thread->stack.thread->id) + adoptions->len};
    g_array_append_val(adoptions, adoption);
    /* It stands in for the adopted frame, in case it goes on to make a tail call. */
    push(rules, thread, adoption.site, adoption.id, 0, FRAME_ADOPTED);
    return true;
}

struct named_stack {
    const struct catalog *catalog;
    const struct stack *stack;
};

static struct open_frame open_function(const void *data, size_t height)
{
    const struct named_stack *named = data;
    const struct frame *frame = stack_frame(named->stack, height);
    return (struct open_frame){frame->id, function_of(named->catalog, frame)};
}

/* Adopted frames do not count: they were not open when the first reading decided. */
static size_t find_frame(struct rules *rules, struct thread_state *thread, uint32_t function)
{
    size_t open = height(thread);
    if (function_of(rules->catalog, thread->stack.top) == function)
        return open;
    struct named_stack stack = {rules->catalog, &thread->stack};
    if (!open_set_has(&rules->open_functions, thread->stack.thread->id, open, function,
                      open_function, &stack))
        return 0;
    for (; open > thread->adopted; open--)
        if (function_of(rules->catalog, stack_frame(&thread->stack, open)) == function)
            return open;
    return 0;
}

/* Makes the function that is leaving the top frame. False if it is not open. */
static bool reach(struct rules *rules, struct thread_state *thread, uint32_t function)
{
    bool is_any_open = height(thread) > thread->adopted;
    if (function == 0) {
        note(rules, thread, ANOMALY_DAMAGED, !is_any_open,
             "a record ends a call while none is open");
        return is_any_open;
    }
    if (!is_any_open) {
        if (!note_underflow(rules, thread, function))
            return false;
        thread->adopted -= thread->adopted > 0;
        return true;
    }
    size_t found = find_frame(rules, thread, function);
    if (found > 0) {
        unwind_to(rules, thread, found);
        return true;
    }
    note(rules, thread, ANOMALY_UNDERFLOW, 1,
         "a function returned that was none of the open ones; the return is ignored");
    if (rules->sink->type->stray)
        rules->sink->type->stray(rules->sink, &thread->stack, function, thread->now_ns);
    return false;
}

static void keep_frames(struct rules *rules, struct thread_state *thread, uint64_t count)
{
    if (count < height(thread) - thread->adopted)
        note(rules, thread, ANOMALY_UNFINISHED,
             pop_to(rules, thread, thread->adopted + count, ENDED_UNFINISHED),
             "calls ended while nothing was recorded; they count until the recording broke off");
}

static void state_frame(struct rules *rules, struct thread_state *thread, const struct event *event)
{
    if (event->count < height(thread) - thread->adopted &&
        stack_frame(&thread->stack, thread->adopted + event->count + 1)->id == event->call_id)
        return;
    keep_frames(rules, thread, event->count);
    push(rules, thread, event->site, event->call_id, event->hop, FRAME_INHERITED);
}

static void run_records(struct rules *rules, struct thread_state *thread, struct record_run *run,
                        const struct record_move *move)
{
    struct sink *sink = rules->sink;
    if (sink->type->run_records && !move)
        sink->type->run_records(sink, &thread->stack, run);
    else
        stack_run_moved(sink->type, sink, &thread->stack, run, move);
    thread->now_ns = tick_scale_ns(&run->scale, run->ticks) + (move ? move->shift_ns : 0);
}

static void release_thread(struct rules *rules, struct thread_state *thread)
{
    rules->threads->pdata[thread->stack.thread->id] = NULL;
    rules->live_threads--;
    stack_end(&thread->stack, rules->sink, thread->now_ns);
    g_free(thread);
}

static const char *why_unfinished(const struct rules *rules, const struct thread_state *thread)
{
    const struct process *process = catalog_process(rules->catalog, thread->stack.thread->process);
    if (process->ended_by_exec || process->exit_code != UNKNOWN)
        return "calls were open at an exit or an exec, which is normal";
    return process->signal != UNKNOWN ? "calls were open when a signal ended the process"
                                      : "calls were still open when the trace ended";
}

static void end_thread(struct rules *rules, struct thread_state *thread, enum ended ended)
{
    if (height(thread) > 0)
        thread->stack.thread->end_ns = MAX(thread->stack.thread->end_ns, thread->now_ns);
    if (rules->sink->type->closing)
        rules->sink->type->closing(rules->sink, &thread->stack, ended, thread->now_ns);
    if (ended == ENDED_UNWOUND)
        unwind_to(rules, thread, 0);
    else
        note(rules, thread, ANOMALY_UNFINISHED, pop_to(rules, thread, 0, ENDED_UNFINISHED),
             why_unfinished(rules, thread));
    if (thread->unwound.count > 0)
        catalog_note(rules->catalog, ANOMALY_UNWOUND, thread->stack.thread->id,
                     thread->unwound.count, thread->unwound.first_at_ns,
                     "calls were left without returning, by a jump, an exception or a thread's "
                     "exit");
    release_thread(rules, thread);
}

static struct thread_state *begin_thread(struct rules *rules, const struct event *event)
{
    struct thread_state *thread = g_new0(struct thread_state, 1);
    if (rules->threads->len <= event->thread)
        g_ptr_array_set_size(rules->threads, (int)rules->catalog->threads->len);
    rules->threads->pdata[event->thread] = thread;
    rules->live_threads++;
    thread->now_ns = event->at_ns;
    stack_begin(&thread->stack, rules->sink, catalog_thread(rules->catalog, event->thread),
                event->at_ns);
    const GArray *adoptions =
        rules->is_first_reading
            ? NULL
            : g_hash_table_lookup(rules->first_stacks, GUINT_TO_POINTER(event->thread));
    for (; adoptions && thread->adopted < adoptions->len; thread->adopted++) {
        struct adoption adoption =
            g_array_index(adoptions, struct adoption, adoptions->len - 1 - thread->adopted);
        push(rules, thread, adoption.site, adoption.id, 0, FRAME_ADOPTED);
    }
    return thread;
}

/* A tail call that no enter followed went to code that is not traced, and ended
 * its frame then. So a gap since then waits until it is known whose it is. */
static void end_hand_over(struct rules *rules, struct thread_state *thread, bool has_target)
{
    thread->is_handing_over = false;
    if (!has_target)
        end_chain(rules, thread, thread->hand_over_ns, ENDED_TAILCALL);
    if (thread->held_gap_ns > 0)
        stack_add_gap(&thread->stack, rules->sink, thread->held_gap_start_ns, thread->held_gap_ns);
    thread->held_gap_ns = 0;
}

/* Brings the thread up to the event's time. Returns the kind that the event turns out to be. */
static enum event_kind advance(struct rules *rules, struct thread_state *thread,
                               const struct event *event)
{
    enum event_kind kind = event->kind;
    if (thread->is_handing_over && kind != EVENT_SUSPEND && kind != EVENT_TIME) {
        end_hand_over(rules, thread, kind == EVENT_ENTER);
        kind = kind == EVENT_ENTER ? EVENT_TAIL_ENTER : kind;
    }
    int64_t now_ns = MAX(thread->now_ns, event->at_ns);
    if (thread->held_gap_ns == 0)
        thread->held_gap_start_ns = thread->now_ns;
    if (thread->is_suspended && thread->is_handing_over)
        thread->held_gap_ns += now_ns - thread->now_ns;
    else if (thread->is_suspended)
        stack_add_gap(&thread->stack, rules->sink, thread->now_ns, now_ns - thread->now_ns);
    thread->is_suspended = kind == EVENT_SUSPEND;
    thread->now_ns = now_ns;
    return kind;
}

static void apply(struct rules *rules, struct thread_state *thread, const struct event *event)
{
    switch (advance(rules, thread, event)) {
    case EVENT_ENTER:
        push(rules, thread, event->site, event->call_id, 0, FRAME_ENTERED);
        break;
    case EVENT_TAIL_ENTER:
        tail_enter(rules, thread, event);
        break;
    case EVENT_LEAVE:
        if (!reach(rules, thread, event->function))
            break;
        if (event->ended == ENDED_UNWOUND)
            unwind_to(rules, thread, height(thread) - 1);
        else
            end_chain(rules, thread, thread->now_ns, event->ended);
        break;
    case EVENT_TAIL_CALL:
        thread->is_handing_over = reach(rules, thread, event->function);
        thread->hand_over_ns = thread->now_ns;
        break;
    case EVENT_UNWIND:
        unwind_to(rules, thread,
                  height(thread) - MIN(event->count, height(thread) - thread->adopted));
        break;
    case EVENT_RECORDS:
        run_records(rules, thread, event->run, event->move);
        break;
    case EVENT_FRAME:
        state_frame(rules, thread, event);
        break;
    case EVENT_DEPTH:
        keep_frames(rules, thread, event->count);
        break;
    case EVENT_NOTE:
        if (rules->sink->type->note)
            rules->sink->type->note(rules->sink, &thread->stack, &event->note, thread->now_ns);
        break;
    case EVENT_END:
        end_thread(rules, thread, event->ended);
        break;
    case EVENT_SUSPEND:
    case EVENT_TIME:
        break;
    }
}

bool rules_apply(struct rules *rules, const struct event *event)
{
    struct thread_state *thread =
        event->thread < rules->threads->len ? rules->threads->pdata[event->thread] : NULL;
    if (!thread)
        thread = begin_thread(rules, event);
    if (G_UNLIKELY(thread->stack.top == thread->stack.last) && height(thread) >= MACHINE_MAX_DEPTH)
        return false;
    apply(rules, thread, event);
    return true;
}

static void free_array(void *array)
{
    g_array_unref(array);
}

void rules_init(struct rules *rules, struct catalog *catalog)
{
    static const struct sink_type no_sink_type = {.frame_bytes = sizeof(struct frame)};
    static struct sink no_sink = {&no_sink_type};
    *rules = (struct rules){
        .catalog = catalog,
        .sink = &no_sink,
        .threads = g_ptr_array_new(),
        .is_first_reading = true,
        .first_stacks = g_hash_table_new_full(NULL, NULL, NULL, free_array),
    };
}

void rules_begin_real_reading(struct rules *rules, struct sink *sink)
{
    rules->sink = sink;
    rules->is_first_reading = false;
    open_set_clear(&rules->open_functions);
}

void rules_clear(struct rules *rules)
{
    for (size_t id = 0; id < rules->threads->len; id++)
        if (rules->threads->pdata[id])
            release_thread(rules, rules->threads->pdata[id]);
    open_set_clear(&rules->open_functions);
    g_hash_table_unref(rules->first_stacks);
    g_ptr_array_unref(rules->threads);
}
