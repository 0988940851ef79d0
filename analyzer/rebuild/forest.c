/* Follows the call log from tree to tree, and sums each one up as it ends. */
#include "analyzer/rebuild/forest.h"

/* A thread's sums for one function. */
struct function_sums {
    uint64_t function;
    struct sums sums;
};

void forest_init(struct forest *forest, struct caps caps, profile_output *output, void *data)
{
    forest->growth = (struct growth){.caps = caps,
                                     .site_functions = g_array_new(false, false, sizeof(uint32_t))};
    totals_init(&forest->growth.totals);
    forest->trees = g_ptr_array_new();
    forest->tree = NULL;
    forest->paths_made = 0;
    forest->calls = 0;
    forest->folds = g_array_new(false, false, sizeof(struct anomaly));
    batch_init(&forest->batch, output, data);
}

void forest_clear(struct forest *forest)
{
    g_array_unref(forest->growth.site_functions);
    totals_clear(&forest->growth.totals);
    open_set_clear(&forest->growth.open_functions);
    open_set_clear(&forest->growth.open_pairs);
    g_ptr_array_unref(forest->trees);
    g_array_unref(forest->folds);
}

/* As if nothing were called from it. */
static struct sums sums_of_edge(const struct edge *edge, const struct hook_cost *cost)
{
    int64_t overhead_ns = hook_cost_within_ns(cost, edge->calls, edge->descendants);
    return (struct sums){edge->calls, edge->total_ns, edge->total_ns, overhead_ns, overhead_ns};
}

static void take_out_child(struct sums *parent, const struct sums *child)
{
    subtract_wrapping(&parent->self_ns, child->self_ns);
    subtract_wrapping(&parent->overhead_ns, child->overhead_ns);
}

static void emit_paths(const struct tree *tree, struct forest *forest)
{
    size_t count = tree->nodes.things->len;
    g_autofree struct sums *sums = g_new0(struct sums, count + 1);
    g_autofree int64_t *ids = g_new(int64_t, count + 1);
    for (size_t i = 0; i < tree->edges.things->len; i++) {
        const struct edge *edge = tree->edges.things->pdata[i];
        if (edge->is_folded)
            continue;
        struct sums of_edge = sums_of_edge(edge, &forest->hook_cost);
        sums_add(&sums[key_first(edge->node_key)], &of_edge);
        take_out_child(&sums[edge->parent], &of_edge);
    }
    ids[0] = UNKNOWN;
    for (uint32_t number = 1; number <= count; number++) {
        const struct node *node = tree->nodes.things->pdata[number - 1];
        if (key_first(node->key) == FOLDED_PARENT)
            continue;
        ids[number] = ++forest->paths_made;
        const struct sums *sum = &sums[number];
        struct path_row row = {ids[number],           tree->thread, ids[key_first(node->key)],
                               (uint32_t)node->key,   node->depth,  sum->calls,
                               sum->total_ns,         sum->self_ns, sum->overhead_ns,
                               sum->total_overhead_ns};
        batch_add(&forest->batch, ROW_PATH, &row, sizeof row);
    }
}

static struct sums *sums_of_function(struct key_table *functions, uint32_t function)
{
    struct function_sums *found = key_table_find(functions, function);
    if (!found)
        found = key_table_add(functions, function, sizeof *found);
    return &found->sums;
}

/* An outer call's total holds that of a recursive one already. */
static struct sums without_total(struct sums sums, bool is_recursive)
{
    if (is_recursive)
        sums.total_ns = sums.total_overhead_ns = 0;
    return sums;
}

static void emit_functions(const struct tree *tree, struct forest *forest)
{
    struct key_table functions;
    key_table_init(&functions);
    for (size_t i = 0; i < tree->edges.things->len; i++) {
        const struct edge *edge = tree->edges.things->pdata[i];
        struct sums of_edge = sums_of_edge(edge, &forest->hook_cost);
        struct sums for_function = without_total(of_edge, edge->recursion >= RECURSION_FUNCTION);
        struct sums for_site = without_total(of_edge, edge->recursion >= RECURSION_PAIR);
        sums_add(sums_of_function(&functions, edge->site->callee), &for_function);
        sums_add(&edge->site->sums, &for_site);
        if (edge->site->caller)
            take_out_child(sums_of_function(&functions, edge->site->caller), &of_edge);
    }
    for (size_t i = 0; i < functions.things->len; i++) {
        const struct function_sums *function = functions.things->pdata[i];
        const struct sums *sum = &function->sums;
        struct thread_function_row row = {
            tree->thread,     (int64_t)function->function, sum->calls, sum->total_ns, sum->self_ns,
            sum->overhead_ns, sum->total_overhead_ns};
        batch_add(&forest->batch, ROW_THREAD_FUNCTION, &row, sizeof row);
        sums_add(&totals_function(&forest->growth.totals, (uint32_t)function->function)->sums, sum);
        forest->calls += (uint64_t)sum->calls;
    }
    key_table_clear(&functions);
}

static void keep_fold(struct forest *forest, struct anomaly fold, enum anomaly_kind kind,
                      uint32_t thread)
{
    fold.kind = kind;
    fold.thread = thread;
    if (fold.count > 0)
        g_array_append_val(forest->folds, fold);
}

static void choose_tree(struct forest *forest, uint32_t thread)
{
    if (forest->trees->len <= thread)
        g_ptr_array_set_size(forest->trees, (int)thread + 1);
    if (!forest->trees->pdata[thread])
        forest->trees->pdata[thread] = tree_new(thread);
    forest->tree = forest->trees->pdata[thread];
}

static void end_tree(struct forest *forest)
{
    struct tree *tree = g_steal_pointer(&forest->tree);
    forest->trees->pdata[tree->thread] = NULL;
    key_table_free_slots(&tree->edges);
    key_table_free_slots(&tree->nodes);
    emit_paths(tree, forest);
    emit_functions(tree, forest);
    batch_flush(&forest->batch);
    keep_fold(forest, tree->too_deep, ANOMALY_DEPTH_CAP, tree->thread);
    keep_fold(forest, tree->too_many, ANOMALY_NODE_CAP, tree->thread);
    tree_free(tree);
}

static void take_step(struct forest *forest, const struct log_step *step)
{
    switch (step->kind) {
    case LOG_ENTER:
        tree_enter(forest->tree, &forest->growth, step);
        break;
    case LOG_END_CALL:
    case LOG_END_INHERITED:
        tree_leave(forest->tree, step);
        break;
    case LOG_CHOOSE:
        choose_tree(forest, step->thread);
        forest->tree->first_depth = step->depth;
        break;
    case LOG_END_THREAD:
        end_tree(forest);
        break;
    }
}

void forest_take_page(void *data, void *log_page)
{
    struct forest *forest = data;
    const struct log_page *page = log_page;
    g_array_append_vals(forest->growth.site_functions, page->site_functions->data,
                        page->site_functions->len);
    g_array_unref(page->site_functions);
    const struct log_step *step = page->steps;
    for (size_t index = 0; index < page->length;) {
        if (page->entries[index].site_and_depth != 0) {
            index = tree_add_calls(forest->tree, &forest->growth, page, index);
        } else {
            take_step(forest, step++);
            index++;
        }
    }
}

void forest_note_caps(const struct forest *forest, struct catalog *catalog)
{
    g_autofree char *too_deep =
        g_strdup_printf("calls lie deeper than the %" G_GINT64_FORMAT " levels that the trees hold "
                        "(--max-depth); function totals count them",
                        forest->growth.caps.depth);
    g_autofree char *too_many = g_strdup_printf(
        "calls are folded into their callers, as call_tree holds %" G_GINT64_FORMAT " paths "
        "(--max-nodes); function totals count them",
        forest->growth.caps.nodes);
    for (guint i = 0; i < forest->folds->len; i++) {
        const struct anomaly *fold = &g_array_index(forest->folds, struct anomaly, i);
        catalog_note(catalog, fold->kind, fold->thread, fold->count, fold->first_at_ns,
                     fold->kind == ANOMALY_DEPTH_CAP ? too_deep : too_many);
    }
}
