/* A creator is read before what it creates, so its parts are known by then. */
#include "analyzer/suites/lineage.h"

/* What the threads and processes that a thread starts need to know of it. */
struct history {
    GPtrArray *parts; /* those with a role, in order */
    struct part *rest;
};

struct lineage {
    const struct catalog *catalog;
    GArray *histories;      /* by thread id */
    GHashTable *threads_of; /* by process, a GPtrArray of the threads read so far */
};

static struct history *history_of(struct lineage *lineage, uint32_t thread)
{
    if (thread >= lineage->histories->len)
        g_array_set_size(lineage->histories, lineage->catalog->threads->len);
    return &g_array_index(lineage->histories, struct history, thread);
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
static const struct part *leader_in(struct lineage *lineage, uint32_t thread, int64_t at_ns)
{
    const struct history *history = history_of(lineage, thread);
    if (history->rest && history->rest->leader)
        return history->rest->leader;
    guint begun = count_begun(history, at_ns);
    const struct part *last = begun ? history->parts->pdata[begun - 1] : NULL;
    while (last && at_ns > last->end_ns)
        last = last->outer;
    return last;
}

static const struct part *find_leader(struct lineage *lineage, const struct thread *thread,
                                      int64_t at_ns)
{
    if (thread->creator)
        return leader_in(lineage, thread->creator, thread->is_fiber ? at_ns : thread->created_ns);
    /* A spawn or an exec does not tell which thread made it, nor does every way to a thread. */
    const struct process *process = catalog_process(lineage->catalog, thread->process);
    const GPtrArray *siblings = g_hash_table_lookup(lineage->threads_of, process);
    if (siblings)
        return leader_in(lineage, ((const struct thread *)siblings->pdata[0])->id, at_ns);
    if (process->creator_thread)
        return leader_in(lineage, process->creator_thread, process->start_ns);
    for (const struct process *ancestor = process; ancestor->parent;) {
        /* Before an exec, the last that is known of the earlier image is when it counts. */
        const struct process *parent = catalog_process(lineage->catalog, ancestor->parent);
        int64_t start_ns = parent->end_ns == UNKNOWN ? ancestor->start_ns
                                                     : MIN(ancestor->start_ns, parent->end_ns);
        const GPtrArray *threads = g_hash_table_lookup(lineage->threads_of, parent);
        for (guint i = 0; threads && i < threads->len; i++) {
            const struct part *leader =
                leader_in(lineage, ((const struct thread *)threads->pdata[i])->id, start_ns);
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
static void follow_fork(struct lineage *lineage, struct part *rest, uint32_t function)
{
    const struct process *process = catalog_process(lineage->catalog, rest->thread->process);
    const struct history *history = history_of(lineage, process->creator_thread);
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

void lineage_begin_thread(struct lineage *lineage, struct part *rest)
{
    const struct thread *thread = rest->thread;
    rest->leader = find_leader(lineage, thread, rest->start_ns);
    struct history *history = history_of(lineage, thread->id);
    /* In a damaged trace, a thread may go on after its end. */
    *history = (struct history){history->parts ? history->parts : g_ptr_array_new(), rest};
    struct process *process = catalog_process(lineage->catalog, thread->process);
    if (!g_hash_table_contains(lineage->threads_of, process))
        g_hash_table_insert(lineage->threads_of, process, g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(lineage->threads_of, process), (void *)thread);
}

void lineage_begin_part(struct lineage *lineage, struct part *part, bool is_inherited)
{
    struct history history = *history_of(lineage, part->thread->id);
    if (is_inherited)
        follow_fork(lineage, history.rest, part->site->function);
    part->leader = history.rest->leader;
    g_ptr_array_add(history.parts, part);
}

static void clear_history(void *history)
{
    g_clear_pointer(&((struct history *)history)->parts, g_ptr_array_unref);
}

struct lineage *lineage_new(const struct catalog *catalog)
{
    struct lineage *lineage = g_new(struct lineage, 1);
    *lineage = (struct lineage){
        .catalog = catalog,
        .histories = g_array_new(false, true, sizeof(struct history)),
        .threads_of = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
    };
    g_array_set_clear_func(lineage->histories, clear_history);
    return lineage;
}

void lineage_free(struct lineage *lineage)
{
    g_array_unref(lineage->histories);
    g_hash_table_unref(lineage->threads_of);
    g_free(lineage);
}
