/* Sums each part's calls by function and by path, and stores them when it ends. */
#include "analyzer/suites/parts.h"

#include "analyzer/rebuild/key_table.h"
#include "analyzer/rebuild/stack.h"
#include "analyzer/store/rows.h"
#include "analyzer/suites/lineage.h"

/* Of the calls on one path; or of one function's calls that have no path, being past a cap. */
struct tally {
    int64_t calls, total_ns;
    int64_t outermost_ns; /* of those that were not within a call of the same function */
};

struct part_function {
    uint64_t id;
    int64_t open; /* calls of it */
    struct tally folded;
    const struct node *above_folded; /* the first such call's nearest path, or NULL */
};

struct node {
    uint64_t key;    /* its parent's serial and its function */
    uint32_t serial; /* 0 for what stands above the roots */
    uint32_t number; /* within the present part, from 1; 0 until that takes this path */
    uint32_t depth;
    const struct node *parent;
    struct tally tally;
    struct part_function *function;
};

/* A part that has not ended. The tables outlast it, since the next often takes the same paths. */
struct open_part {
    struct part *part;
    struct key_table nodes, functions;
    GPtrArray *taken_nodes, *folded_functions;
    struct node top;
    struct open_part *outer, *inner; /* the second is made when first needed */
    int64_t inner_ns;                /* of the parts that ended within it */
};

struct part_frame {
    struct frame frame;
    struct node *node;              /* its own, or else its nearest ancestor's */
    struct part_function *function; /* NULL if narrowing hides it */
    uint32_t levels;                /* that pass, up to and including it */
    bool is_folded, is_under, begins_part;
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
    struct caps caps;
    struct narrowing narrowing;
    GArray *sites; /* of struct site_facts, by id */
    struct lineage *lineage;
    GPtrArray *all;
    struct rows *rows;
    int64_t nodes_made, paths_stored;
};

static void init_tables(struct open_part *open)
{
    key_table_init(&open->nodes);
    key_table_init(&open->functions);
    open->taken_nodes = g_ptr_array_new();
    open->folded_functions = g_ptr_array_new();
}

static void clear_tables(struct open_part *open)
{
    key_table_clear(&open->nodes);
    key_table_clear(&open->functions);
    g_ptr_array_unref(open->taken_nodes);
    g_ptr_array_unref(open->folded_functions);
}

static void open_part(struct parts *parts, struct open_part *open, struct part part)
{
    part.id = parts->all->len + 1;
    part.end_ns = INT64_MAX;
    open->inner_ns = 0;
    open->part = g_memdup2(&part, sizeof part);
    g_ptr_array_add(parts->all, open->part);
}

/* SQLite gives the rows their ids, one after another, faster than it would take them. */
static void close_part(struct parts *parts, struct open_part *open, int64_t at_ns)
{
    struct part *part = open->part;
    int64_t base = parts->paths_stored;
    part->end_ns = at_ns;
    parts->paths_stored += open->taken_nodes->len + open->folded_functions->len;
    for (guint i = 0; i < open->taken_nodes->len; i++) {
        const struct node *node = open->taken_nodes->pdata[i];
        uint32_t parent = node->parent->number;
        ROWS_INTEGERS(parts->rows, UNKNOWN, part->id, parent ? base + parent : UNKNOWN,
                      (uint32_t)node->key, node->tally.calls, node->tally.total_ns,
                      node->tally.outermost_ns);
    }
    for (guint i = 0; i < open->folded_functions->len; i++) {
        struct part_function *function = open->folded_functions->pdata[i];
        uint32_t above = function->above_folded->number;
        ROWS_INTEGERS(parts->rows, UNKNOWN, part->id, above ? base + above : UNKNOWN,
                      (int64_t)function->id, function->folded.calls, UNKNOWN,
                      function->folded.outermost_ns);
        *function = (struct part_function){.id = function->id};
    }
    for (guint i = 0; i < open->taken_nodes->len; i++) {
        struct node *node = open->taken_nodes->pdata[i];
        node->number = 0;
        node->tally = (struct tally){0};
    }
    g_ptr_array_set_size(open->taken_nodes, 0);
    g_ptr_array_set_size(open->folded_functions, 0);
}

static void begin(struct sink *sink, struct stack *stack, int64_t at_ns)
{
    struct parts *parts = (struct parts *)sink;
    const struct narrowing *narrowing = &parts->narrowing;
    /* The first reading has noted the anomalies. */
    parts->catalog->muted = true;
    struct thread_parts *thread = stack->data = g_new0(struct thread_parts, 1);
    init_tables(&thread->rest);
    open_part(parts, &thread->rest, (struct part){.thread = stack->thread, .start_ns = at_ns});
    lineage_begin_thread(parts->lineage, thread->rest.part);
    thread->current = &thread->rest;
    thread->passes =
        !narrowing->thread_passes || narrowing->thread_passes(narrowing->data, stack->thread);

    struct part_frame *bottom = (struct part_frame *)stack->bottom;
    *bottom = (struct part_frame){
        .frame = bottom->frame, .node = &thread->rest.top, .is_under = !narrowing->only_under};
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
        init_tables(outer->inner);
    }
    struct open_part *open = thread->current = outer->inner;
    open_part(parts, open,
              (struct part){.role = facts.role,
                            .thread = stack->thread,
                            .site = catalog_site(parts->catalog, frame->frame.site),
                            .outer = outer->outer ? outer->part : NULL,
                            .start_ns = frame->frame.start_ns});
    lineage_begin_part(parts->lineage, open->part, frame->frame.origin == FRAME_INHERITED);
    frame->node = &open->top;
    frame->levels = 0;
    frame->is_folded = false;
    frame->begins_part = true;
}

/* For a call on a path that is new to the part, or past a cap. */
__attribute__((noinline)) static void place_call(struct parts *parts, struct open_part *open,
                                                 struct part_frame *frame, uint32_t function)
{
    const struct caps *caps = &parts->caps;
    struct node *above = frame->node;
    frame->function = key_table_find(&open->functions, function);
    if (!frame->function)
        frame->function = key_table_add(&open->functions, function, sizeof *frame->function);
    bool is_past_cap = above->depth > 0 && ((caps->depth && above->depth >= caps->depth) ||
                                            (caps->nodes && parts->nodes_made >= caps->nodes));
    frame->is_folded |= is_past_cap || !(open->part->role || open->part->leader);
    if (frame->is_folded) {
        if (!frame->function->above_folded) {
            frame->function->above_folded = above;
            g_ptr_array_add(open->folded_functions, frame->function);
        }
        return;
    }
    uint64_t key = key_of_pair(above->serial, function);
    struct node *node = key_table_find(&open->nodes, key);
    if (!node) {
        node = key_table_add(&open->nodes, key, sizeof *node);
        *node = (struct node){.key = key,
                              .serial = open->nodes.things->len,
                              .depth = above->depth + 1,
                              .parent = above,
                              .function = frame->function};
    }
    g_ptr_array_add(open->taken_nodes, node);
    node->number = open->taken_nodes->len;
    parts->nodes_made++;
    frame->node = node;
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
        *frame = (struct part_frame){
            .frame = frame->frame, .node = &thread->rest.top, .is_under = frame->is_under};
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

    frame->node = parent->node;
    frame->function = NULL;
    frame->levels = parent->levels;
    frame->begins_part = false;
    frame->is_folded = parent->is_folded;
    frame->is_under = parent->is_under || facts.narrowing_roles & ROLE_UNDER;
    if (G_UNLIKELY(facts.role) && begins_part(thread->current, facts))
        begin_part(parts, stack, frame, facts);
    /* What a forked child finds on its stack beneath a test is its parent's work. */
    if (!thread->passes || !frame->is_under || facts.narrowing_roles & ROLE_HIDDEN ||
        (parts->narrowing.depth && frame->levels >= parts->narrowing.depth) ||
        (entered->origin == FRAME_INHERITED && thread->current == &thread->rest))
        return;

    frame->levels++;
    struct node *node = frame->is_folded
                            ? NULL
                            : key_table_find(&thread->current->nodes,
                                             key_of_pair(frame->node->serial, facts.function));
    if (node && node->number) {
        frame->node = node;
        frame->function = node->function;
    } else {
        place_call(parts, thread->current, frame, facts.function);
    }
    frame->function->open++;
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
    if (frame->function) {
        struct tally *tally = frame->is_folded ? &frame->function->folded : &frame->node->tally;
        tally->calls += left->origin != FRAME_INHERITED;
        tally->total_ns += busy_ns;
        tally->outermost_ns += --frame->function->open == 0 ? busy_ns : 0;
    }
    if (G_UNLIKELY(frame->begins_part))
        end_part((struct parts *)sink, thread, at_ns, ended);
}

static void end(struct sink *sink, struct stack *stack, int64_t at_ns)
{
    g_autofree struct thread_parts *thread = stack->data;
    while (thread->current != &thread->rest)
        end_part((struct parts *)sink, thread, at_ns, ENDED_UNFINISHED);
    close_part((struct parts *)sink, &thread->rest, at_ns);
    clear_tables(&thread->rest);
    for (struct open_part *next = thread->rest.inner; next;) {
        g_autofree struct open_part *open = next;
        next = open->inner;
        clear_tables(open);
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
        .caps = caps,
        .narrowing = narrowing,
        .sites = g_array_new(false, true, sizeof(struct site_facts)),
        .lineage = lineage_new(catalog),
        .all = g_ptr_array_new_with_free_func(free_part),
        .rows = rows_begin(database, "test_paths", error),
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
    rows_end(parts->rows);
    g_array_unref(parts->sites);
    lineage_free(parts->lineage);
    g_free(parts);
    return all;
}
