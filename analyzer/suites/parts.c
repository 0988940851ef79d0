/* Sums each part's calls by function and by path, and stores them when it ends. */
#include "analyzer/suites/parts.h"

#include "analyzer/rebuild/key_table.h"
#include "analyzer/rebuild/stack.h"
#include "analyzer/store/rows.h"

struct function_sum {
    uint64_t function;
    int64_t calls, total_ns;
    int64_t open; /* calls of it */
    const struct node *first_node;
};

struct node {
    uint64_t key;    /* its parent's number and its function */
    uint32_t number; /* within the part, from 1; 0 for what stands above the roots */
    uint32_t depth;
    int64_t calls, total_ns;
    struct function_sum *sum;
};

/* A part that has not ended. */
struct open_part {
    struct part *part;
    struct key_table nodes, sums;
    struct node top;
};

struct part_frame {
    struct frame frame;
    struct node *node;        /* its own, or else its nearest ancestor's */
    struct function_sum *sum; /* NULL if narrowing hides it */
    uint32_t levels;          /* that pass, up to and including it */
    bool has_node, is_folded, is_under, begins_part;
};

struct thread_parts {
    struct open_part rest, called;
    struct open_part *current;
    bool passes;
};

struct site_facts {
    uint32_t function; /* 0 until asked */
    uint8_t role, narrowing_roles;
};

/* What the threads and processes that a thread starts need to know of it. */
struct history {
    GPtrArray *parts; /* those with a role, in order */
    struct part *rest;
};

struct parts {
    struct sink sink;
    struct catalog *catalog;
    struct test_roles *roles;
    struct caps caps;
    struct narrowing narrowing;
    GArray *sites;          /* of struct site_facts, by id */
    GArray *histories;      /* by thread id */
    GHashTable *threads_of; /* by process id, a GPtrArray of the threads read so far */
    GPtrArray *all;
    struct rows *path_rows, *function_rows;
    int64_t nodes_made, paths_stored;
};

static struct history *history_of(struct parts *parts, uint32_t thread)
{
    if (thread >= parts->histories->len)
        g_array_set_size(parts->histories, parts->catalog->threads->len);
    return &g_array_index(parts->histories, struct history, thread);
}

/* How many of a thread's parts had begun by then. */
static guint count_begun(const struct history *history, int64_t at_ns)
{
    guint low = 0;
    for (guint high = history->parts ? history->parts->len : 0; low < high;) {
        guint middle = (low + high) / 2;
        if (((const struct part *)history->parts->pdata[middle])->start_ns <= at_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The leader for what a thread started at that time, or NULL. */
static const struct part *leader_in(struct parts *parts, uint32_t thread, int64_t at_ns)
{
    const struct history *history = history_of(parts, thread);
    if (history->rest && history->rest->leader)
        return history->rest->leader;
    guint begun = count_begun(history, at_ns);
    const struct part *last = begun ? history->parts->pdata[begun - 1] : NULL;
    return last && at_ns <= last->end_ns ? last : NULL;
}

static const struct part *find_leader(struct parts *parts, const struct thread *thread,
                                      int64_t at_ns)
{
    if (thread->creator)
        return leader_in(parts, thread->creator, thread->is_fiber ? at_ns : thread->created_ns);
    /* A spawn or an exec does not tell which thread made it, nor does every way to a thread. */
    const struct process *process = catalog_process(parts->catalog, thread->process);
    const GPtrArray *siblings = g_hash_table_lookup(parts->threads_of, process);
    if (siblings)
        return leader_in(parts, ((const struct thread *)siblings->pdata[0])->id, at_ns);
    if (process->creator_thread)
        return leader_in(parts, process->creator_thread, process->start_ns);
    for (const struct process *ancestor = process; ancestor->parent;) {
        /* Before an exec, the last that is known of the earlier image is when it counts. */
        const struct process *parent = catalog_process(parts->catalog, ancestor->parent);
        int64_t start_ns = parent->end_ns == UNKNOWN ? ancestor->start_ns
                                                     : MIN(ancestor->start_ns, parent->end_ns);
        const GPtrArray *threads = g_hash_table_lookup(parts->threads_of, parent);
        for (guint i = 0; threads && i < threads->len; i++) {
            const struct part *leader =
                leader_in(parts, ((const struct thread *)threads->pdata[i])->id, start_ns);
            if (leader)
                return leader;
        }
        if (threads)
            break;
        ancestor = parent;
    }
    return NULL;
}

/* A child may first run after the call that forked it has ended, but its stack tells. */
static void follow_fork(struct parts *parts, struct part *rest, uint32_t function)
{
    const struct process *process = catalog_process(parts->catalog, rest->thread->process);
    const struct history *history = history_of(parts, process->creator_thread);
    if (!history->rest || history->rest->leader)
        return;
    for (guint i = count_begun(history, process->start_ns); i > 0; i--) {
        const struct part *part = history->parts->pdata[i - 1];
        if (part->site->function == function) {
            rest->leader = part;
            return;
        }
    }
}

static void open_part(struct parts *parts, struct open_part *open, struct part part)
{
    part.id = parts->all->len + 1;
    part.end_ns = INT64_MAX;
    *open = (struct open_part){.part = g_memdup2(&part, sizeof part)};
    g_ptr_array_add(parts->all, open->part);
    key_table_init(&open->nodes);
    key_table_init(&open->sums);
}

static void close_part(struct parts *parts, struct open_part *open, int64_t at_ns)
{
    struct part *part = open->part;
    int64_t base = parts->paths_stored;
    part->end_ns = at_ns;
    for (guint i = 0; i < open->nodes.things->len; i++) {
        const struct node *node = open->nodes.things->pdata[i];
        int64_t parent = (int64_t)(node->key >> 32);
        ROWS_INTEGERS(parts->path_rows, base + node->number, part->id,
                      parent ? base + parent : UNKNOWN, (uint32_t)node->key, node->calls,
                      node->total_ns);
    }
    parts->paths_stored += open->nodes.things->len;
    for (guint i = 0; i < open->sums.things->len; i++) {
        const struct function_sum *sum = open->sums.things->pdata[i];
        uint32_t number = sum->first_node->number;
        ROWS_INTEGERS(parts->function_rows, part->id, (int64_t)sum->function, sum->calls,
                      sum->total_ns, number ? base + number : UNKNOWN);
    }
    key_table_clear(&open->nodes);
    key_table_clear(&open->sums);
}

static void begin(struct sink *sink, struct stack *stack, int64_t at_ns)
{
    struct parts *parts = (struct parts *)sink;
    const struct narrowing *narrowing = &parts->narrowing;
    /* The first reading has noted the anomalies. */
    parts->catalog->muted = true;
    struct thread_parts *thread = stack->data = g_new0(struct thread_parts, 1);
    open_part(parts, &thread->rest,
              (struct part){.thread = stack->thread,
                            .start_ns = at_ns,
                            .leader = find_leader(parts, stack->thread, at_ns)});
    thread->current = &thread->rest;
    thread->passes =
        !narrowing->thread_passes || narrowing->thread_passes(narrowing->data, stack->thread);
    *history_of(parts, stack->thread->id) = (struct history){g_ptr_array_new(), thread->rest.part};

    struct process *process = catalog_process(parts->catalog, stack->thread->process);
    if (!g_hash_table_contains(parts->threads_of, process))
        g_hash_table_insert(parts->threads_of, process, g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(parts->threads_of, process), stack->thread);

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

__attribute__((noinline)) static void begin_part(struct parts *parts, struct stack *stack,
                                                 struct part_frame *frame, struct site_facts facts)
{
    struct thread_parts *thread = stack->data;
    if (frame->frame.origin == FRAME_INHERITED)
        follow_fork(parts, thread->rest.part, facts.function);
    open_part(parts, &thread->called,
              (struct part){.role = facts.role,
                            .thread = stack->thread,
                            .site = catalog_site(parts->catalog, frame->frame.site),
                            .start_ns = frame->frame.start_ns,
                            .leader = thread->rest.part->leader});
    g_ptr_array_add(history_of(parts, stack->thread->id)->parts, thread->called.part);
    thread->current = &thread->called;
    frame->node = &thread->called.top;
    frame->levels = 0;
    frame->is_folded = false;
    frame->begins_part = true;
}

/* For a call on a path that is new, or past a cap. */
__attribute__((noinline)) static void place_call(struct parts *parts, struct open_part *open,
                                                 struct part_frame *frame, uint32_t function)
{
    const struct caps *caps = &parts->caps;
    struct node *above = frame->node;
    frame->sum = key_table_find(&open->sums, function);
    if (!frame->sum)
        frame->sum = key_table_add(&open->sums, function, sizeof *frame->sum);
    bool is_past_cap = above->depth > 0 && ((caps->depth && above->depth >= caps->depth) ||
                                            (caps->nodes && parts->nodes_made >= caps->nodes));
    frame->is_folded |= is_past_cap || !(open->part->role || open->part->leader);
    if (!frame->is_folded) {
        struct node *node =
            key_table_add(&open->nodes, key_of_pair(above->number, function), sizeof *node);
        node->number = open->nodes.things->len;
        node->depth = above->depth + 1;
        node->sum = frame->sum;
        parts->nodes_made++;
        frame->node = node;
        frame->has_node = true;
    }
    if (!frame->sum->first_node)
        frame->sum->first_node = frame->node;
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

    frame->node = parent->node;
    frame->sum = NULL;
    frame->levels = parent->levels;
    frame->has_node = frame->begins_part = false;
    frame->is_folded = parent->is_folded;
    frame->is_under = parent->is_under || facts.narrowing_roles & ROLE_UNDER;
    if (G_UNLIKELY(facts.role) && thread->current == &thread->rest)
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
                                             key_of_pair(frame->node->number, facts.function));
    if (node) {
        frame->node = node;
        frame->sum = node->sum;
        frame->has_node = true;
    } else {
        place_call(parts, thread->current, frame, facts.function);
    }
    frame->sum->open++;
}

__attribute__((noinline)) static void end_part(struct parts *parts, struct thread_parts *thread,
                                               int64_t at_ns, enum ended ended)
{
    thread->called.part->ended = ended;
    close_part(parts, &thread->called, at_ns);
    thread->current = &thread->rest;
}

static void leave(struct sink *sink, struct stack *stack, struct frame *left,
                  G_GNUC_UNUSED struct frame *parent, int64_t busy_ns, enum ended ended)
{
    const struct part_frame *frame = (struct part_frame *)left;
    bool is_call = left->origin != FRAME_INHERITED;
    if (frame->sum) {
        frame->sum->calls += is_call;
        frame->sum->total_ns += --frame->sum->open == 0 ? busy_ns : 0;
    }
    if (frame->has_node) {
        frame->node->calls += is_call;
        frame->node->total_ns += busy_ns;
    }
    if (G_UNLIKELY(frame->begins_part))
        end_part((struct parts *)sink, stack->data,
                 left->start_ns + busy_ns + frame_gap_ns(stack, left), ended);
}

static void end(struct sink *sink, struct stack *stack, int64_t at_ns)
{
    g_autofree struct thread_parts *thread = stack->data;
    if (thread->current == &thread->called)
        end_part((struct parts *)sink, thread, at_ns, ENDED_UNFINISHED);
    close_part((struct parts *)sink, &thread->rest, at_ns);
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

static void clear_history(void *history)
{
    g_clear_pointer(&((struct history *)history)->parts, g_ptr_array_unref);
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
        .histories = g_array_new(false, true, sizeof(struct history)),
        .threads_of = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
        .all = g_ptr_array_new_with_free_func(free_part),
        .path_rows = rows_begin(database, "test_paths", error),
        .function_rows = rows_begin(database, "test_part_functions", error),
    };
    g_array_set_clear_func(parts->histories, clear_history);
    return parts;
}

struct sink *parts_sink(struct parts *parts)
{
    return &parts->sink;
}

GPtrArray *parts_finish(struct parts *parts)
{
    GPtrArray *all = parts->all;
    rows_end(parts->path_rows);
    rows_end(parts->function_rows);
    g_array_unref(parts->sites);
    g_array_unref(parts->histories);
    g_hash_table_unref(parts->threads_of);
    g_free(parts);
    return all;
}
