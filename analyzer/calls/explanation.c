/* Picks from a call's paths, and from those beside it, the few worth showing. */
#include "analyzer/calls/explanation.h"

/* A cause holds at least one part in so many of the call's extra time. */
enum {
    CAUSE_PARTS = 10
};

static int by_extra(gconstpointer left, gconstpointer right)
{
    return (cause_extra_ns(left) > cause_extra_ns(right)) -
           (cause_extra_ns(left) < cause_extra_ns(right));
}

/* The least first. */
static GArray *causes_beneath(const struct cause *cause, int64_t least_ns)
{
    GArray *causes = g_array_new(FALSE, FALSE, sizeof(struct cause));
    for (const struct call_path *path = cause->path->first_child; path; path = path->next_sibling) {
        if (path->total_ns < least_ns)
            continue;
        struct cause child = {path, call_path_child(cause->usual, path->function), cause->path,
                              cause->level + 1};
        if (cause_extra_ns(&child) >= least_ns)
            g_array_append_val(causes, child);
    }
    g_array_sort(causes, by_extra);
    return causes;
}

static void find_causes(GArray *causes, const struct call_path *root, const struct call_path *usual)
{
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(struct cause));
    struct cause cause = {.path = root, .usual = usual};
    int64_t least_ns = MAX(cause_extra_ns(&cause) / CAUSE_PARTS, 1);
    g_array_append_val(pending, cause);
    while (pending->len > 0) {
        cause = g_array_index(pending, struct cause, pending->len - 1);
        g_array_set_size(pending, pending->len - 1);
        g_autoptr(GArray) beneath = causes_beneath(&cause, least_ns);
        struct cause *only = beneath->len == 1 ? &g_array_index(beneath, struct cause, 0) : NULL;
        /* A function that only passes the time on shares its callee's line. */
        if (cause.above && only && cause_own_extra_ns(&cause) < least_ns &&
            cause_extra_ns(&cause) - cause_extra_ns(only) < least_ns) {
            only->above = cause.above;
            only->level = cause.level;
        } else {
            g_array_append_val(causes, cause);
        }
        g_array_append_vals(pending, beneath->data, beneath->len);
    }
}

const struct cause *explanation_main_cause(const struct explanation *explanation)
{
    const struct cause *causes = &g_array_index(explanation->causes, struct cause, 0);
    guint last = 0;
    while (last + 1 < explanation->causes->len && causes[last + 1].above == causes[last].path &&
           cause_extra_ns(&causes[last + 1]) > cause_extra_ns(causes) / 2)
        last++;
    return &causes[last];
}

/* The deepest path that holds most of the root's time. */
static const struct call_path *main_path(const struct call_path *root)
{
    const struct call_path *path = root;
    for (const struct call_path *child = root->first_child; child;) {
        bool holds_most = child->total_ns > root->total_ns / 2;
        path = holds_most ? child : path;
        child = holds_most ? child->first_child : child->next_sibling;
    }
    return path;
}

static guint hash_path(gconstpointer key)
{
    guint hash = 0;
    for (const struct call_path *path = key; path; path = path->parent)
        hash = hash * 31 + path->function;
    return hash;
}

static gboolean paths_equal(gconstpointer left_key, gconstpointer right_key)
{
    const struct call_path *left = left_key, *right = right_key;
    for (; left && right && left->function == right->function; left = left->parent)
        right = right->parent;
    return !left && !right;
}

/* Threads that stay in one frame, or are like many others, are mostly idle. */
static int by_interest(gconstpointer left_bystander, gconstpointer right_bystander)
{
    const struct bystander *left = left_bystander, *right = right_bystander;
    if (left->is_holder != right->is_holder)
        return left->is_holder ? -1 : 1;
    if (left->has_moved != right->has_moved)
        return left->has_moved ? -1 : 1;
    if (left->threads != right->threads)
        return left->threads < right->threads ? -1 : 1;
    return (left->path->total_ns < right->path->total_ns) -
           (left->path->total_ns > right->path->total_ns);
}

/* Adds the holder alone, or all the others. */
static void find_bystanders(GArray *bystanders, const GArray *paths, int64_t duration_ns,
                            uint32_t holder, bool wants_holder)
{
    g_autoptr(GHashTable) places = g_hash_table_new(hash_path, paths_equal);
    const struct call_path *all = &g_array_index(paths, struct call_path, 0);
    for (guint i = 0; i < paths->len;) {
        /* A thread's paths come together, and its greatest root stands for it. */
        const struct call_path *root = &all[i];
        for (; i < paths->len && all[i].thread == root->thread; i++)
            root = !all[i].parent && all[i].total_ns > root->total_ns ? &all[i] : root;
        if (root->total_ns == 0 || (root->thread == holder) != wants_holder)
            continue;
        struct bystander bystander = {
            .path = main_path(root), .threads = 1, .is_holder = wants_holder};
        bystander.has_moved = bystander.path->total_ns < duration_ns;
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, bystander.path));
        if (place) {
            g_array_index(bystanders, struct bystander, place - 1).threads++;
        } else {
            g_array_append_val(bystanders, bystander);
            g_hash_table_insert(places, (void *)bystander.path, GUINT_TO_POINTER(bystanders->len));
        }
    }
    g_array_sort(bystanders, by_interest);
}

static uint32_t find_holder(const struct catalog *catalog, const struct call *call,
                            const struct circumstances *circumstances)
{
    if (!circumstances->holder_tid || circumstances->wait_ns < call_busy_ns(call) / CAUSE_PARTS)
        return 0;
    uint32_t process = catalog_thread(catalog, (uint32_t)call->thread_id)->process;
    uint32_t holder = 0;
    for (uint32_t id = 1; id < catalog->threads->len; id++) {
        const struct thread *thread = catalog_thread(catalog, id);
        if (thread->tid == circumstances->holder_tid && thread->start_ns <= call_end_ns(call) &&
            thread->end_ns >= call->start_ns && (!holder || thread->process == process))
            holder = id;
    }
    return holder;
}

/* What the holder did before and after the wait says nothing about the lock. */
static void place_holder(struct explanation *explanation, const struct trace_input *input,
                         const struct call *call, GError **error)
{
    const struct circumstances *found = &explanation->circumstances;
    struct call wait = *call;
    wait.start_ns = found->wait_start_ns;
    wait.duration_ns = found->wait_ns + found->wait_gap_ns;
    explanation->paths_beside_wait = call_paths_beside(input, &wait, error);
    if (explanation->paths_beside_wait)
        find_bystanders(explanation->bystanders, explanation->paths_beside_wait, wait.duration_ns,
                        explanation->holder, true);
}

bool explanation_find(struct explanation *explanation, const struct trace_input *input,
                      const struct correction *correction, const struct call *call,
                      const GArray *usual, GError **error)
{
    *explanation = (struct explanation){
        .causes = g_array_new(FALSE, FALSE, sizeof(struct cause)),
        .bystanders = g_array_new(FALSE, FALSE, sizeof(struct bystander)),
        .paths_within = call_paths_within(input, correction, call, error),
    };
    if (*error)
        return false;
    find_causes(explanation->causes, &g_array_index(explanation->paths_within, struct call_path, 0),
                usual ? &g_array_index(usual, struct call_path, 0) : NULL);
    circumstances_find(&explanation->circumstances, input, call, error);
    explanation->holder = find_holder(input->catalog, call, &explanation->circumstances);
    if (input->catalog->threads->len > 2)
        explanation->paths_beside = call_paths_beside(input, call, error);
    if (explanation->paths_beside)
        find_bystanders(explanation->bystanders, explanation->paths_beside, call->duration_ns,
                        explanation->holder, false);
    if (explanation->holder && !*error)
        place_holder(explanation, input, call, error);
    return !*error;
}

void explanation_clear(struct explanation *explanation)
{
    circumstances_clear(&explanation->circumstances);
    g_clear_pointer(&explanation->causes, g_array_unref);
    g_clear_pointer(&explanation->bystanders, g_array_unref);
    g_clear_pointer(&explanation->paths_within, g_array_unref);
    g_clear_pointer(&explanation->paths_beside, g_array_unref);
    g_clear_pointer(&explanation->paths_beside_wait, g_array_unref);
}
