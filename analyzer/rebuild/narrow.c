/* Passes on the calls that a narrowing lets through, on a stack of their own. */
#include "analyzer/rebuild/narrow.h"

#include "analyzer/rebuild/narrow_notes.h"
#include "analyzer/rebuild/stack.h"

enum {
    ROLES_KNOWN = 0x80
};

struct narrow {
    struct sink sink;
    struct narrowing narrowing;
    struct catalog *catalog;
    struct sink *inner;
    GByteArray *site_roles, *function_roles, *thread_verdicts; /* 0 until asked */
};

struct narrow_frame {
    struct frame frame;
    uint32_t levels; /* how many pass, up to and including it */
    bool is_under;
    bool passes;
};

enum phase {
    BEFORE_WINDOW,
    IN_WINDOW,
    AFTER_WINDOW
};

struct narrow_thread {
    enum phase phase;
    bool has_begun; /* the inner sink knows of it */
    struct stack passed;
    struct narrow_notes notes;
};

static uint8_t *remembered(GByteArray *answers, uint32_t id)
{
    while (answers->len <= id)
        g_byte_array_append(answers, (const uint8_t[64]){0}, 64);
    return &answers->data[id];
}

__attribute__((noinline)) static unsigned ask_roles(struct narrow *narrow, uint32_t site)
{
    const struct narrowing *narrowing = &narrow->narrowing;
    uint32_t id = catalog_site(narrow->catalog, site)->function;
    uint8_t *roles = remembered(narrow->function_roles, id);
    if (!*roles)
        *roles = ROLES_KNOWN |
                 narrowing->function_roles(narrowing->data, catalog_function(narrow->catalog, id));
    return *remembered(narrow->site_roles, site) = *roles;
}

static unsigned roles_of_site(struct narrow *narrow, uint32_t site)
{
    const GByteArray *known = narrow->site_roles;
    if (!narrow->narrowing.function_roles)
        return 0;
    return RARELY(site >= known->len || !known->data[site]) ? ask_roles(narrow, site)
                                                            : known->data[site];
}

static bool thread_passes(struct narrow *narrow, const struct thread *thread)
{
    const struct narrowing *narrowing = &narrow->narrowing;
    uint8_t *verdict = remembered(narrow->thread_verdicts, thread->id);
    if (!*verdict)
        *verdict = ROLES_KNOWN |
                   (!narrowing->thread_passes || narrowing->thread_passes(narrowing->data, thread));
    return *verdict & 1;
}

static void pass_enter(struct narrow *narrow, struct stack *stack, const struct frame *frame)
{
    struct narrow_thread *thread = stack->data;
    const struct narrow_frame *parent = (const struct narrow_frame *)frame - 1;
    /* It is a tail call only of the frame that made it. */
    bool keeps_hop = frame->hop != 0 && parent->passes &&
                     (frame->hop == TRACE_FLAT_HOP || thread->passed.top->hop + 1 == frame->hop);
    struct frame opening = {
        .start_ns = MAX(frame->start_ns, narrow->narrowing.from_ns),
        .id = frame->id,
        .site = frame->site,
        .hop = keeps_hop ? frame->hop : 0,
        .origin = frame->origin,
    };
    stack_enter(&thread->passed, narrow->inner, opening);
}

__attribute__((noinline)) static void open_window(struct narrow *narrow, struct stack *stack,
                                                  const struct frame *top)
{
    struct narrow_thread *thread = stack->data;
    thread->phase = IN_WINDOW;
    thread->has_begun = true;
    stack_begin(&thread->passed, narrow->inner, stack->thread,
                MAX(stack->bottom->start_ns, narrow->narrowing.from_ns));
    for (const struct narrow_frame *frame = (struct narrow_frame *)stack->bottom + 1;
         &frame->frame <= top; frame++)
        if (frame->passes)
            pass_enter(narrow, stack, &frame->frame);
    narrow_notes_restate(&thread->notes, narrow->inner, &thread->passed,
                         thread->passed.bottom->start_ns);
}

/* The calls that go on past the window are unfinished in it. */
__attribute__((noinline)) static void close_window(struct narrow *narrow,
                                                   struct narrow_thread *thread)
{
    struct sink *inner = narrow->inner;
    int64_t to_ns = narrow->narrowing.to_ns;
    thread->phase = AFTER_WINDOW;
    if (inner->type->closing)
        inner->type->closing(inner, &thread->passed, ENDED_UNFINISHED, to_ns);
    while (thread->passed.top != thread->passed.bottom)
        stack_leave(&thread->passed, inner, to_ns, ENDED_UNFINISHED);
}

/* Whether `at_ns` is in the window. `top` is the innermost frame open until then. */
static bool reach(struct narrow *narrow, struct stack *stack, const struct frame *top,
                  int64_t at_ns)
{
    struct narrow_thread *thread = stack->data;
    if (thread->phase == BEFORE_WINDOW && at_ns >= narrow->narrowing.from_ns)
        open_window(narrow, stack, top);
    if (thread->phase == IN_WINDOW && at_ns > narrow->narrowing.to_ns)
        close_window(narrow, thread);
    return thread->phase == IN_WINDOW;
}

static void begin(struct sink *sink, struct stack *stack, int64_t at_ns)
{
    struct narrow *narrow = (struct narrow *)sink;
    struct narrow_thread *thread = g_new0(struct narrow_thread, 1);
    struct narrow_frame *bottom = (struct narrow_frame *)stack->bottom;
    if (at_ns > narrow->narrowing.to_ns || !thread_passes(narrow, stack->thread))
        thread->phase = AFTER_WINDOW;
    bottom->levels = 0;
    bottom->is_under = !narrow->narrowing.only_under;
    bottom->passes = false;
    stack->data = thread;
}

static void enter(struct sink *sink, struct stack *stack, struct frame *entered,
                  struct frame *beneath)
{
    struct narrow *narrow = (struct narrow *)sink;
    struct narrow_thread *thread = stack->data;
    struct narrow_frame *frame = (struct narrow_frame *)entered;
    const struct narrow_frame *parent = (struct narrow_frame *)beneath;
    if (thread->phase == AFTER_WINDOW)
        return;
    uint32_t depth = narrow->narrowing.depth;
    unsigned roles = roles_of_site(narrow, entered->site);
    uint64_t under_call = narrow->narrowing.under_call;
    frame->is_under =
        parent->is_under || (under_call ? entered->id == under_call : roles & ROLE_UNDER);
    frame->passes =
        frame->is_under && !(roles & ROLE_HIDDEN) && (depth == 0 || parent->levels < depth);
    frame->levels = parent->levels + frame->passes;
    if (!reach(narrow, stack, beneath, entered->start_ns))
        return;
    if (frame->passes)
        pass_enter(narrow, stack, entered);
    else if (narrow->inner->type->hidden && entered->origin == FRAME_ENTERED)
        narrow->inner->type->hidden(narrow->inner, &thread->passed);
}

static void leave(struct sink *sink, struct stack *stack, struct frame *frame,
                  G_GNUC_UNUSED struct frame *parent, int64_t busy_ns, enum ended ended)
{
    struct narrow *narrow = (struct narrow *)sink;
    struct narrow_thread *thread = stack->data;
    int64_t at_ns = frame->start_ns + busy_ns + frame_gap_ns(stack, frame);
    if (reach(narrow, stack, frame, at_ns) && ((struct narrow_frame *)frame)->passes)
        stack_leave(&thread->passed, narrow->inner, at_ns, ended);
}

static void gap(struct sink *sink, struct stack *stack, int64_t start_ns, int64_t length_ns)
{
    struct narrow *narrow = (struct narrow *)sink;
    struct narrow_thread *thread = stack->data;
    int64_t from_ns = MAX(start_ns, narrow->narrowing.from_ns);
    int64_t to_ns = MIN(start_ns + length_ns, narrow->narrowing.to_ns);
    if (from_ns < to_ns && reach(narrow, stack, stack->top, from_ns))
        stack_add_gap(&thread->passed, narrow->inner, from_ns, to_ns - from_ns);
}

static void stray(struct sink *sink, struct stack *stack, uint32_t function, int64_t at_ns)
{
    struct narrow *narrow = (struct narrow *)sink;
    struct narrow_thread *thread = stack->data;
    if (reach(narrow, stack, stack->top, at_ns) && narrow->inner->type->stray)
        narrow->inner->type->stray(narrow->inner, &thread->passed, function, at_ns);
}

static void note(struct sink *sink, struct stack *stack, const struct note *note, int64_t at_ns)
{
    struct narrow *narrow = (struct narrow *)sink;
    struct narrow_thread *thread = stack->data;
    bool is_inside = reach(narrow, stack, stack->top, at_ns);
    if (thread->phase != AFTER_WINDOW && narrow->inner->type->note)
        narrow_notes_take(&thread->notes, narrow->catalog, *note,
                          ((struct narrow_frame *)stack->top)->is_under,
                          is_inside ? narrow->inner : NULL, &thread->passed, at_ns);
}

static void closing(struct sink *sink, struct stack *stack, enum ended ended, int64_t at_ns)
{
    struct narrow *narrow = (struct narrow *)sink;
    struct narrow_thread *thread = stack->data;
    if (reach(narrow, stack, stack->top, at_ns) && narrow->inner->type->closing)
        narrow->inner->type->closing(narrow->inner, &thread->passed, ended, at_ns);
}

static void end(struct sink *sink, struct stack *stack, int64_t at_ns)
{
    struct narrow *narrow = (struct narrow *)sink;
    g_autofree struct narrow_thread *thread = stack->data;
    narrow_notes_clear(&thread->notes);
    if (thread->has_begun)
        stack_end(&thread->passed, narrow->inner, MIN(at_ns, narrow->narrowing.to_ns));
}

static void run_records(struct sink *sink, struct stack *stack, struct record_run *run);

static const struct sink_type narrow_type = {
    .frame_bytes = sizeof(struct narrow_frame),
    .begin = begin,
    .enter = enter,
    .leave = leave,
    .gap = gap,
    .stray = stray,
    .note = note,
    .closing = closing,
    .end = end,
    .run_records = run_records,
};

__attribute__((flatten)) static void run_records(struct sink *sink, struct stack *stack,
                                                 struct record_run *run)
{
    stack_run_records(&narrow_type, sink, stack, run);
}

struct narrow *narrow_new(const struct narrowing *narrowing, struct catalog *catalog,
                          struct sink *inner)
{
    struct narrow *narrow = g_new(struct narrow, 1);
    *narrow = (struct narrow){
        .sink = {&narrow_type},
        .narrowing = *narrowing,
        .catalog = catalog,
        .inner = inner,
        .site_roles = g_byte_array_new(),
        .function_roles = g_byte_array_new(),
        .thread_verdicts = g_byte_array_new(),
    };
    return narrow;
}

struct sink *narrow_sink(struct narrow *narrow)
{
    return &narrow->sink;
}

static bool is_wanted(void *data, const struct thread *thread, int64_t at_ns)
{
    struct narrow *narrow = data;
    return at_ns <= narrow->narrowing.to_ns && thread_passes(narrow, thread);
}

struct source_scope narrow_scope(struct narrow *narrow)
{
    return (struct source_scope){narrow->narrowing.from_ns, is_wanted, narrow};
}

void narrow_free(struct narrow *narrow)
{
    g_byte_array_unref(narrow->site_roles);
    g_byte_array_unref(narrow->function_roles);
    g_byte_array_unref(narrow->thread_verdicts);
    g_free(narrow);
}
