/* Begins a part at each outermost call that has a role, and lays every call to one part. */
#include "analyzer/suites/parts.h"

#include "analyzer/rebuild/stack.h"
#include "analyzer/suites/lineage.h"
#include "analyzer/suites/part_paths.h"

/* A part that has not ended. The next at its level takes it over. */
struct open_part {
    struct part *part;
    struct part_paths paths;
    struct open_part *outer, *inner; /* the second is made when first needed */
    int64_t inner_ns;                /* of the parts that ended within it */
};

struct part_frame {
    struct frame frame;
    struct part_call call; /* with no function if narrowing hides it */
    uint32_t levels;       /* that pass, up to and including it */
    bool is_under, begins_part;
};

struct thread_parts {
    struct open_part rest;
    struct open_part *current;
    bool passes;
};

struct site_facts {
    uint32_t function; /* 0 until asked */
    uint8_t role, narrowing_roles;
};

struct parts {
    struct sink sink;
    struct catalog *catalog;
    struct test_roles *roles;
    struct narrowing narrowing;
    GArray *sites; /* of struct site_facts, by id */
    struct lineage *lineage;
    GPtrArray *all;
    struct part_path_table table;
};

static void open_part(struct parts *parts, struct open_part *open, struct part part)
{
    part.id = parts->all->len + 1;
    part.end_ns = INT64_MAX;
    open->inner_ns = 0;
    open->part = g_memdup2(&part, sizeof part);
    g_ptr_array_add(parts->all, open->part);
}

static void close_part(struct parts *parts, struct open_part *open, int64_t at_ns)
{
    open->part->end_ns = at_ns;
    part_paths_store(&open->paths, &parts->table, open->part->id);
}

static void begin(struct sink *sink, struct stack *stack, int64_t at_ns)
{
    struct parts *parts = (struct parts *)sink;
    const struct narrowing *narrowing = &parts->narrowing;
    /* The first reading has noted the anomalies. */
    parts->catalog->muted = true;
    struct thread_parts *thread = stack->data = g_new0(struct thread_parts, 1);
    part_paths_init(&thread->rest.paths);
    open_part(parts, &thread->rest, (struct part){.thread = stack->thread, .start_ns = at_ns});
    lineage_begin_thread(parts->lineage, thread->rest.part);
    thread->current = &thread->rest;
    thread->passes =
        !narrowing->thread_passes || narrowing->thread_passes(narrowing->data, stack->thread);

    struct part_frame *bottom = (struct part_frame *)stack->bottom;
    *bottom = (struct part_frame){.frame = bottom->frame,
                                  .call.node = &thread->rest.paths.top,
                                  .is_under = !narrowing->only_under};
}

__attribute__((noinline)) static struct site_facts learn_site(struct parts *parts, uint32_t id)
{
    const struct narrowing *narrowing = &parts->narrowing;
    const struct site *site = catalog_site(parts->catalog, id);
    struct site_facts facts = {site->function, test_roles_of_site(parts->roles, site), 0};
    if (narrowing->function_roles)
        facts.narrowing_roles = (uint8_t)narrowing->function_roles(
            narrowing->data, catalog_function(parts->catalog, site->function));
    g_array_set_size(parts->sites, parts->catalog->sites->len);
    return g_array_index(parts->sites, struct site_facts, id) = facts;
}

/* A test that --test names may lie within another: one whose end went unrecorded, say. */
static bool begins_part(const struct open_part *open, struct site_facts facts)
{
    for (; open->outer; open = open->outer)
        if (facts.role != TEST_ROLE_GLOB_BODY || open->part->role != TEST_ROLE_GLOB_BODY ||
            open->part->site->function == facts.function)
            return false;
    return true;
}

__attribute__((noinline)) static void begin_part(struct parts *parts, struct stack *stack,
                                                 struct part_frame *frame, struct site_facts facts)
{
    struct thread_parts *thread = stack->data;
    struct open_part *outer = thread->current;
    if (!outer->inner) {
        outer->inner = g_new0(struct open_part, 1);
        outer->inner->outer = outer;
        part_paths_init(&outer->inner->paths);
    }
    struct open_part *open = thread->current = outer->inner;
    open_part(parts, open,
              (struct part){.role = facts.role,
                            .thread = stack->thread,
                            .site = catalog_site(parts->catalog, frame->frame.site),
                            .outer = outer->outer ? outer->part : NULL,
                            .start_ns = frame->frame.start_ns});
    lineage_begin_part(parts->lineage, open->part, frame->frame.origin == FRAME_INHERITED);
    frame->call = (struct part_call){.node = &open->paths.top};
    frame->levels = 0;
    frame->begins_part = true;
}

static void leave(struct sink *sink, struct stack *stack, struct frame *left, struct frame *parent,
                  int64_t busy_ns, enum ended ended);

/* Whether the cmocka library that called the open part now calls again, and not for a group
 * that the part began. Then it left the part by a jump, which a static runtime does not see. */
static bool follows_unseen_jump(const struct parts *parts, const struct part *open,
                                const struct frame *entered)
{
    uint32_t caller = catalog_site(parts->catalog, entered->site)->return_place.module;
    if (open->role != TEST_ROLE_CMOCKA || caller != open->site->return_place.module ||
        caller == catalog_function(parts->catalog, open->site->function)->place.module ||
        entered->hop != 0)
        return false;
    const GArray *all = parts->catalog->announced_tests;
    for (guint i = 0; i < all->len; i++) {
        const struct announced_test *test = &g_array_index(all, struct announced_test, i);
        if (test->process == open->thread->process && test->at_ns > open->start_ns &&
            test->at_ns <= entered->start_ns)
            return false;
    }
    return true;
}

/* The part's frames stay on the machine's stack, but count for nothing from here on. */
__attribute__((noinline)) static void
end_after_unseen_jump(struct parts *parts, struct stack *stack, struct part_frame *entered)
{
    struct thread_parts *thread = stack->data;
    if (!follows_unseen_jump(parts, thread->current->part, &entered->frame))
        return;
    for (struct part_frame *frame = entered - 1; thread->current != &thread->rest; frame--) {
        int64_t busy_ns =
            entered->frame.start_ns - frame->frame.start_ns - frame_gap_ns(stack, &frame->frame);
        leave(&parts->sink, stack, &frame->frame, NULL, busy_ns, ENDED_UNWOUND);
        *frame = (struct part_frame){.frame = frame->frame,
                                     .call.node = &thread->rest.paths.top,
                                     .is_under = frame->is_under};
    }
}

static void enter(struct sink *sink, struct stack *stack, struct frame *entered,
                  struct frame *beneath)
{
    struct parts *parts = (struct parts *)sink;
    struct thread_parts *thread = stack->data;
    struct part_frame *frame = (struct part_frame *)entered;
    const struct part_frame *parent = (struct part_frame *)beneath;
    struct site_facts facts = {0};
    if (entered->site < parts->sites->len)
        facts = g_array_index(parts->sites, struct site_facts, entered->site);
    if (G_UNLIKELY(!facts.function))
        facts = learn_site(parts, entered->site);
    if (G_UNLIKELY(facts.role == TEST_ROLE_CMOCKA))
        end_after_unseen_jump(parts, stack, frame);

    frame->call = parent->call;
    frame->call.function = NULL;
    frame->levels = parent->levels;
    frame->begins_part = false;
    frame->is_under = parent->is_under || facts.narrowing_roles & ROLE_UNDER;
    if (G_UNLIKELY(facts.role) && begins_part(thread->current, facts))
        begin_part(parts, stack, frame, facts);
    /* What a forked child finds on its stack beneath a test is its parent's work. */
    if (!thread->passes || !frame->is_under || facts.narrowing_roles & ROLE_HIDDEN ||
        (parts->narrowing.depth && frame->levels >= parts->narrowing.depth) ||
        (entered->origin == FRAME_INHERITED && thread->current == &thread->rest))
        return;

    frame->levels++;
    struct open_part *open = thread->current;
    /* Outside the tests, paths are of no use. */
    if (!part_paths_follow(&open->paths, &frame->call, facts.function))
        part_paths_place(&open->paths, &parts->table, &frame->call, facts.function,
                         !open->part->role && !open->part->leader);
    frame->call.function->open++;
}

__attribute__((noinline)) static void end_part(struct parts *parts, struct thread_parts *thread,
                                               int64_t at_ns, enum ended ended)
{
    thread->current->part->ended = ended;
    close_part(parts, thread->current, at_ns);
    thread->current = thread->current->outer;
}

static void leave(struct sink *sink, struct stack *stack, struct frame *left,
                  G_GNUC_UNUSED struct frame *parent, int64_t busy_ns, enum ended ended)
{
    const struct part_frame *frame = (struct part_frame *)left;
    struct thread_parts *thread = stack->data;
    int64_t at_ns = left->start_ns + busy_ns + frame_gap_ns(stack, left);
    if (G_UNLIKELY(frame->begins_part) && ended == ENDED_UNFINISHED)
        busy_ns -= thread->current->inner_ns;
    else if (G_UNLIKELY(frame->begins_part))
        thread->current->outer->inner_ns += busy_ns;
    if (frame->call.function)
        part_call_end(&frame->call, busy_ns, left->origin != FRAME_INHERITED);
    if (G_UNLIKELY(frame->begins_part))
        end_part((struct parts *)sink, thread, at_ns, ended);
}

static void end(struct sink *sink, struct stack *stack, int64_t at_ns)
{
    g_autofree struct thread_parts *thread = stack->data;
    while (thread->current != &thread->rest)
        end_part((struct parts *)sink, thread, at_ns, ENDED_UNFINISHED);
    close_part((struct parts *)sink, &thread->rest, at_ns);
    part_paths_clear(&thread->rest.paths);
    for (struct open_part *next = thread->rest.inner; next;) {
        g_autofree struct open_part *open = next;
        next = open->inner;
        part_paths_clear(&open->paths);
    }
}

static void run_records(struct sink *sink, struct stack *stack, struct record_run *run);

static const struct sink_type parts_type = {
    .frame_bytes = sizeof(struct part_frame),
    .begin = begin,
    .enter = enter,
    .leave = leave,
    .end = end,
    .run_records = run_records,
};

__attribute__((flatten)) static void run_records(struct sink *sink, struct stack *stack,
                                                 struct record_run *run)
{
    stack_run_records(&parts_type, sink, stack, run);
}

static void free_part(void *data)
{
    g_autofree struct part *part = data;
    g_clear_pointer(&part->owners, g_ptr_array_unref);
}

struct parts *parts_new(struct catalog *catalog, struct test_roles *roles, struct caps caps,
                        struct narrowing narrowing, sqlite3 *database, GError **error)
{
    struct parts *parts = g_new(struct parts, 1);
    *parts = (struct parts){
        .sink = {&parts_type},
        .catalog = catalog,
        .roles = roles,
        .narrowing = narrowing,
        .sites = g_array_new(false, true, sizeof(struct site_facts)),
        .lineage = lineage_new(catalog),
        .all = g_ptr_array_new_with_free_func(free_part),
        .table = {.rows = rows_begin(database, "test_paths", error), .caps = caps},
    };
    return parts;
}

struct sink *parts_sink(struct parts *parts)
{
    return &parts->sink;
}

GPtrArray *parts_finish(struct parts *parts)
{
    GPtrArray *all = parts->all;
    rows_end(parts->table.rows);
    g_array_unref(parts->sites);
    lineage_free(parts->lineage);
    g_free(parts);
    return all;
}
