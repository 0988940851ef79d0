/* The sink that feeds each call to its thread's tree and to the keeper. */
#include "analyzer/rebuild/profile.h"

#include "analyzer/rebuild/stack.h"
#include "analyzer/rebuild/tree.h"

struct profile {
    struct sink sink;
    struct keeper keeper;
    struct forest forest;
    struct batch batch;
    struct sink *listener; /* or NULL */
};

struct thread_profile {
    struct tree tree;
    struct kept_list *kept;
};

static void begin(struct sink *sink, struct stack *stack, G_GNUC_UNUSED int64_t at_ns)
{
    struct thread_profile *thread = g_new(struct thread_profile, 1);
    tree_begin(&thread->tree, stack);
    thread->kept = keeper_begin_thread(&((struct profile *)sink)->keeper, stack);
    stack->data = thread;
}

static void enter(struct sink *sink, struct stack *stack, struct frame *frame, struct frame *parent)
{
    struct thread_profile *thread = stack->data;
    keeper_enter(thread->kept, (struct keeper_frame *)frame);
    tree_enter(&thread->tree, &((struct profile *)sink)->forest, stack, (struct tree_frame *)frame,
               (struct tree_frame *)parent);
}

static inline void leave(struct sink *sink, struct stack *stack, struct frame *frame,
                         struct frame *parent, int64_t busy_ns, enum ended ended)
{
    struct thread_profile *thread = stack->data;
    size_t depth = (size_t)((struct tree_frame *)parent - (struct tree_frame *)stack->bottom);
    keeper_leave(&((struct profile *)sink)->keeper, thread->kept, (struct keeper_frame *)frame,
                 (struct keeper_frame *)parent, depth, busy_ns, ended);
    tree_leave(&((struct profile *)sink)->forest, (struct tree_frame *)frame,
               (struct tree_frame *)parent, busy_ns);
}

/* With the slow paths ruled out first, the frame never leaves the registers. */
static bool leaf(struct sink *sink, struct stack *stack, struct frame opening, struct frame *parent,
                 int64_t busy_ns)
{
    struct thread_profile *thread = stack->data;
    struct tree_frame frame = {
        .kept.frame = opening,
        .edge = tree_known_edge(&thread->tree, (struct tree_frame *)parent, opening.site),
    };
    if (G_UNLIKELY(!tree_is_plain(frame.edge) || keeper_is_full(thread->kept)))
        return false;
    keeper_enter(thread->kept, &frame.kept);
    leave(sink, stack, &frame.kept.frame, parent, busy_ns, ENDED_RETURN);
    return true;
}

static void hidden(G_GNUC_UNUSED struct sink *sink, struct stack *stack)
{
    ((struct tree_frame *)stack->top)->descendants++;
}

static void emit_open_frame(struct profile *profile, const struct stack *stack, size_t depth)
{
    const struct tree_frame *frame = (struct tree_frame *)stack_frame(stack, depth + 1);
    const struct site_totals *site = frame->edge->site;
    struct open_frame_row row = {
        .thread_id = stack->thread->id,
        .depth = (int64_t)depth,
        .call_id = (int64_t)frame->kept.frame.id,
        .function_id = site->callee,
        .caller_id = site->caller ? site->caller : UNKNOWN,
        .site_id = frame->kept.frame.site,
        .start_ns = frame->kept.frame.start_ns,
    };
    batch_add(&profile->batch, ROW_OPEN_FRAME, &row, sizeof row);
}

static void note(struct sink *sink, struct stack *stack, const struct note *note, int64_t at_ns)
{
    struct sink *listener = ((struct profile *)sink)->listener;
    if (listener)
        listener->type->note(listener, stack, note, at_ns);
}

static void closing(struct sink *sink, struct stack *stack, enum ended ended, int64_t at_ns)
{
    struct sink *listener = ((struct profile *)sink)->listener;
    if (listener)
        listener->type->closing(listener, stack, ended, at_ns);
    if (ended != ENDED_UNFINISHED)
        return;
    ((struct thread_profile *)stack->data)->kept->is_closing = true;
    size_t height = stack_height(stack, stack->top);
    for (size_t depth = 0; depth < height; depth++)
        if (MIN(depth, height - 1 - depth) < PROFILE_OPEN_FRAMES_EACH_END)
            emit_open_frame((struct profile *)sink, stack, depth);
}

static void end(struct sink *sink, struct stack *stack, G_GNUC_UNUSED int64_t at_ns)
{
    struct profile *profile = (struct profile *)sink;
    g_autofree struct thread_profile *thread = stack->data;
    keeper_end_thread(&profile->keeper, thread->kept);
    tree_end(&thread->tree, &profile->forest, stack->thread->id);
    batch_flush(&profile->batch);
}

static void run_records(struct sink *sink, struct stack *stack, struct record_run *run);

static const struct sink_type profile_type = {
    .frame_bytes = sizeof(struct tree_frame),
    .begin = begin,
    .enter = enter,
    .leave = leave,
    .leaf = leaf,
    .hidden = hidden,
    .note = note,
    .closing = closing,
    .end = end,
    .run_records = run_records,
};

__attribute__((flatten)) static void run_records(struct sink *sink, struct stack *stack,
                                                 struct record_run *run)
{
    stack_run_records(&profile_type, sink, stack, run);
}

struct profile *profile_new(struct catalog *catalog, struct caps caps, profile_output *output,
                            void *data)
{
    struct profile *profile = g_new0(struct profile, 1);
    profile->sink.type = &profile_type;
    profile->batch.output = output;
    profile->batch.data = data;
    profile->forest = (struct forest){.catalog = catalog, .batch = &profile->batch, .caps = caps};
    totals_init(&profile->forest.totals);
    keeper_init(&profile->keeper, caps, catalog, &profile->batch);
    return profile;
}

struct sink *profile_sink(struct profile *profile, struct hook_cost hook_cost)
{
    profile->forest.hook_cost = hook_cost;
    return &profile->sink;
}

void profile_listen(struct profile *profile, struct sink *listener)
{
    profile->listener = listener;
}

void profile_finish(struct profile *profile)
{
    const struct catalog *catalog = profile->forest.catalog;
    g_autofree uint32_t *functions = g_new(uint32_t, catalog->sites->len);
    for (uint32_t site = 1; site < catalog->sites->len; site++)
        functions[site] = catalog_site(catalog, site)->function;
    keeper_settle(&profile->keeper, profile->forest.calls);
    keeper_emit(&profile->keeper, functions);
    totals_emit(&profile->forest.totals, &profile->batch);
    batch_flush(&profile->batch);
}

void profile_free(struct profile *profile)
{
    keeper_clear(&profile->keeper);
    totals_clear(&profile->forest.totals);
    open_set_clear(&profile->forest.open_functions);
    open_set_clear(&profile->forest.open_pairs);
    g_free(profile);
}
