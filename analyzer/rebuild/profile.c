/* The sink that gives each call to the keeper and, through the call log, to the forest. */
#include "analyzer/rebuild/profile.h"

#include "analyzer/rebuild/forest.h"
#include "analyzer/rebuild/sprint.h"

struct profile {
    struct sink sink;
    struct call_log log;
    struct keeper keeper;
    struct sink *listener; /* or NULL */
    struct batch batch;
    struct forest forest; /* the log's thread's, until the log is closed */
};

static size_t depth_under(const struct stack *stack, const struct frame *parent)
{
    return (size_t)((const struct profile_frame *)parent -
                    (const struct profile_frame *)stack->bottom);
}

static void begin(struct sink *sink, struct stack *stack, G_GNUC_UNUSED int64_t at_ns)
{
    stack->data = keeper_begin_thread(&((struct profile *)sink)->keeper, stack);
    ((struct profile_frame *)stack->bottom)->other_descendants = 0;
}

static void enter(struct sink *sink, struct stack *stack, struct frame *frame, struct frame *parent)
{
    struct profile *profile = (struct profile *)sink;
    profile_frame_begin((struct profile_frame *)frame, &profile->keeper, stack->data,
                        call_log_enter(&profile->log, stack->thread->id, frame->site,
                                       depth_under(stack, parent), frame->start_ns));
}

static void leave(struct sink *sink, struct stack *stack, struct frame *left, struct frame *parent,
                  int64_t busy_ns, enum ended ended)
{
    struct profile *profile = (struct profile *)sink;
    struct profile_frame *frame = (struct profile_frame *)left;
    size_t depth = depth_under(stack, parent);
    bool is_call = left->origin != FRAME_INHERITED;
    int64_t descendants = profile_frame_descendants(frame);
    ((struct profile_frame *)parent)->other_descendants += descendants - !is_call;
    if (!is_call || !call_log_end_in_place(&profile->log, frame->log_place, busy_ns, descendants)) {
        struct log_step step = {
            .kind = is_call ? LOG_END_CALL : LOG_END_INHERITED,
            .thread = stack->thread->id,
            .depth = (uint32_t)depth,
            .start_ns = left->start_ns,
            .busy_ns = busy_ns,
            .descendants = descendants,
        };
        call_log_step(&profile->log, &step);
    }
    keeper_leave(&profile->keeper, stack->data, &frame->kept, (struct keeper_frame *)parent, depth,
                 busy_ns, ended);
}

static void hidden(G_GNUC_UNUSED struct sink *sink, struct stack *stack)
{
    ((struct profile_frame *)stack->top)->other_descendants++;
}

static int64_t function_at(const struct profile *profile, const struct stack *stack, size_t height)
{
    return height > 0
               ? (int64_t)catalog_site(profile->keeper.catalog, stack_frame(stack, height)->site)
                     ->function
               : UNKNOWN;
}

static void emit_open_frame(struct profile *profile, const struct stack *stack, size_t depth)
{
    const struct frame *frame = stack_frame(stack, depth + 1);
    struct open_frame_row row = {
        .thread_id = stack->thread->id,
        .depth = (int64_t)depth,
        .call_id = (int64_t)frame->id,
        .function_id = function_at(profile, stack, depth + 1),
        .caller_id = function_at(profile, stack, depth),
        .site_id = frame->site,
        .start_ns = frame->start_ns,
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
    ((struct kept_list *)stack->data)->is_closing = true;
    size_t height = stack_height(stack, stack->top);
    for (size_t depth = 0; depth < height; depth++)
        if (MIN(depth, height - 1 - depth) < PROFILE_OPEN_FRAMES_EACH_END)
            emit_open_frame((struct profile *)sink, stack, depth);
}

static void end(struct sink *sink, struct stack *stack, G_GNUC_UNUSED int64_t at_ns)
{
    struct profile *profile = (struct profile *)sink;
    keeper_end_thread(&profile->keeper, stack->data);
    call_log_step(&profile->log,
                  &(struct log_step){.kind = LOG_END_THREAD, .thread = stack->thread->id});
}

static void run_records(struct sink *sink, struct stack *stack, struct record_run *run);

static const struct sink_type profile_type = {
    .frame_bytes = sizeof(struct profile_frame),
    .begin = begin,
    .enter = enter,
    .leave = leave,
    .hidden = hidden,
    .note = note,
    .closing = closing,
    .end = end,
    .run_records = run_records,
};

static void run_records(struct sink *sink, struct stack *stack, struct record_run *run)
{
    struct profile *profile = (struct profile *)sink;
    bool may_sprint = profile->keeper.catalog->sites->len <= LOG_SITES;
    struct run_place place = run_place_load(stack, run);
    do {
        call_log_choose(&profile->log, stack->thread->id, depth_under(stack, place.top));
        if (may_sprint)
            sprint(&profile->log, &profile->keeper, stack, run, &place);
    } while (stack_take_record(&profile_type, sink, stack, run, NULL, &place));
    run_place_store(place, stack, run);
}

struct profile *profile_new(struct catalog *catalog, struct caps caps, profile_output *output,
                            void *data)
{
    struct profile *profile = g_new(struct profile, 1);
    profile->sink.type = &profile_type;
    profile->listener = NULL;
    batch_init(&profile->batch, output, data);
    keeper_init(&profile->keeper, caps, catalog, &profile->batch);
    forest_init(&profile->forest, caps, output, data);
    call_log_open(&profile->log, catalog, forest_take_page, &profile->forest);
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
    call_log_close(&profile->log);
    forest_note_caps(&profile->forest, profile->keeper.catalog);
    keeper_settle(&profile->keeper, profile->forest.calls);
    keeper_emit(&profile->keeper);
    totals_emit(&profile->forest.growth.totals, &profile->batch);
    batch_flush(&profile->batch);
}

void profile_free(struct profile *profile)
{
    call_log_close(&profile->log);
    keeper_clear(&profile->keeper);
    forest_clear(&profile->forest);
    g_free(profile);
}
