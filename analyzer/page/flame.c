/* Merges the threads' trees before it drops any path: one that is light in each of a
 * thousand threads can still be the heaviest of all. */
#include "analyzer/page/flame.h"

#include "analyzer/rebuild/key_table.h"
#include "analyzer/report/paths.h"

#include <stdlib.h>

/* Of the merged tree, and again of all the threads' own. */
enum {
    MOST_PATHS = 60000
};

struct sums {
    int64_t calls, self_ns, overhead_ns;
};

/* Parents come first. Node 0 stands above all, and each thread has a node above its roots. */
struct node {
    uint32_t parent, top; /* `top` is its thread's node */
    uint32_t thread, function;
    uint32_t row; /* 0 unless it is inserted */
    struct sums own, below, folded;
};

struct node_index {
    uint64_t key;
    uint32_t index;
};

static void add(struct sums *sums, struct sums more)
{
    sums->calls += more.calls;
    sums->self_ns += more.self_ns;
    sums->overhead_ns += more.overhead_ns;
}

/* Finds or adds the child of `parent` that is called `name`: a thread or a function. */
static uint32_t child_of(GArray *nodes, struct key_table *children, uint32_t parent, uint32_t name)
{
    uint64_t key = key_of_pair(parent, name);
    struct node_index *found = key_table_find(children, key);
    if (found)
        return found->index;
    found = key_table_add(children, key, sizeof *found);
    found->index = nodes->len;
    const struct node *above = &g_array_index(nodes, struct node, parent);
    struct node node = {.top = found->index, .thread = name};
    if (parent)
        node = (struct node){parent, above->top, above->thread, .function = name};
    g_array_append_val(nodes, node);
    return found->index;
}

static GArray *grow(const struct paths *paths, bool by_thread)
{
    GArray *nodes = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(struct node)), 1);
    g_autofree uint32_t *node_of = g_new0(uint32_t, paths->count);
    struct key_table children;
    key_table_init(&children);
    for (uint32_t i = 1; i < paths->count; i++) {
        const struct path *path = &paths->nodes[i];
        uint32_t parent = path->parent
                              ? node_of[path->parent]
                              : child_of(nodes, &children, 0, by_thread ? path->thread : 0);
        node_of[i] = child_of(nodes, &children, parent, path->function);
        add(&g_array_index(nodes, struct node, node_of[i]).own,
            (struct sums){path->calls, path->self_ns, path->overhead_ns});
    }
    key_table_clear(&children);

    struct node *all = (void *)nodes->data;
    for (uint32_t i = nodes->len - 1; i > 0; i--) {
        add(&all[i].below, all[i].own);
        add(&all[all[i].parent].below, all[i].below);
    }
    return nodes;
}

/* Its greatest share of its thread by any measure that the page offers. No child's is more. */
static double weight(const struct node *nodes, uint32_t index)
{
    struct sums part = nodes[index].below, whole = nodes[nodes[index].top].below;
    double calls = (double)part.calls / (double)MAX(1, whole.calls);
    double raw = (double)part.self_ns / (double)MAX(1, whole.self_ns);
    double net = (double)(part.self_ns - part.overhead_ns) /
                 (double)MAX(1, whole.self_ns - whole.overhead_ns);
    return MAX(calls, MAX(raw, net));
}

static int compare_falling(const void *left_item, const void *right_item)
{
    double left = *(const double *)left_item, right = *(const double *)right_item;
    return (left < right) - (left > right);
}

/* The greatest weight that does not fit, or -1. */
static double cutoff(const struct node *nodes, uint32_t count)
{
    g_autofree double *weights = g_new(double, count);
    size_t paths = 0;
    for (uint32_t i = 1; i < count; i++) {
        if (nodes[i].parent)
            weights[paths++] = weight(nodes, i);
    }
    if (paths <= MOST_PATHS)
        return -1;
    qsort(weights, paths, sizeof *weights, compare_falling);
    return weights[MOST_PATHS];
}

struct writer {
    sqlite3_stmt *insert;
    uint32_t rows;
};

static uint32_t write_row(struct writer *writer, const struct node *parent, uint32_t function,
                          struct sums sums, GError **error)
{
    query_bind_integer(writer->insert, ":thread", parent->thread);
    query_bind_integer(writer->insert, ":parent", parent->row);
    query_bind_integer(writer->insert, ":function", function);
    query_bind_integer(writer->insert, ":calls", sums.calls);
    query_bind_integer(writer->insert, ":self", sums.self_ns);
    query_bind_integer(writer->insert, ":overhead", sums.overhead_ns);
    query_next(writer->insert, error);
    return ++writer->rows;
}

/* Returns how many paths it folded. */
static int64_t write_tree(struct writer *writer, const struct paths *paths, bool by_thread,
                          GError **error)
{
    g_autoptr(GArray) tree = grow(paths, by_thread);
    struct node *nodes = (void *)tree->data;
    double too_light = cutoff(nodes, tree->len);
    int64_t folded = 0;
    for (uint32_t i = 1; i < tree->len; i++) {
        struct node *node = &nodes[i], *parent = &nodes[node->parent];
        if (!node->parent)
            continue;
        bool has_place = parent->row || !parent->parent;
        if (has_place && weight(nodes, i) > too_light)
            node->row = write_row(writer, parent, node->function, node->own, error);
        else if (has_place)
            add(&parent->folded, node->below);
        folded += !node->row;
    }
    for (uint32_t i = 1; i < tree->len; i++) {
        if (nodes[i].folded.calls || nodes[i].folded.self_ns)
            write_row(writer, &nodes[i], 0, nodes[i].folded, error);
    }
    return folded;
}

struct flame_folded flame_insert_paths(sqlite3 *database, bool by_thread, sqlite3_stmt *insert,
                                       GError **error)
{
    struct flame_folded folded = {0};
    struct writer writer = {insert, 0};
    g_autoptr(Paths) paths = paths_load(database, 0, error);
    if (paths)
        folded.paths = write_tree(&writer, paths, false, error);
    if (paths && by_thread)
        folded.thread_paths = write_tree(&writer, paths, true, error);
    return folded;
}
