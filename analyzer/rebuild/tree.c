/* Grows a thread's tree, and turns it into rows and totals when the thread ends. */
#include "analyzer/rebuild/tree.h"

/* Nodes are numbered from 1 as they are added. 0 is the parent of the roots. */
#define FOLDED_PARENT UINT32_MAX
/* The twins of a folded edge have their recursion in the two highest bits of the key. */
enum {
    TWIN_SHIFT = 62
};

struct node {
    uint64_t key; /* the parent, or FOLDED_PARENT, and the function */
    uint32_t number;
    uint32_t depth;
};

/* A thread's sums for one function. */
struct function_sums {
    uint64_t function;
    struct sums sums;
};

static uint32_t first_half(uint64_t key)
{
    return (uint32_t)(key >> 32);
}

static uint32_t parent_of_edge(const struct edge *edge)
{
    return first_half(edge->key << (64 - TWIN_SHIFT) >> (64 - TWIN_SHIFT));
}

static const struct node *node_at(const struct tree *tree, uint32_t number)
{
    return tree->nodes.things->pdata[number - 1];
}

void tree_begin(struct tree *tree, struct stack *stack)
{
    *tree = (struct tree){0};
    key_table_init(&tree->edges);
    key_table_init(&tree->nodes);
    struct tree_frame *bottom = (struct tree_frame *)stack->bottom;
    bottom->edge = &tree->root;
    bottom->descendants = 0;
}

static uint32_t function_key(G_GNUC_UNUSED const void *data, const struct frame *frame)
{
    return ((const struct tree_frame *)frame)->edge->site->callee;
}

static uint32_t pair_key(G_GNUC_UNUSED const void *data, const struct frame *frame)
{
    return ((const struct tree_frame *)frame)->edge->site->pair;
}

static enum recursion find_recursion(struct forest *forest, const struct stack *stack, size_t depth,
                                     const struct site_totals *site)
{
    if (!open_set_has(&forest->open_functions, stack, depth, site->callee, function_key, NULL))
        return RECURSION_NONE;
    return open_set_has(&forest->open_pairs, stack, depth, site->pair, pair_key, NULL)
               ? RECURSION_PAIR
               : RECURSION_FUNCTION;
}

static bool is_too_deep(const struct forest *forest, size_t depth)
{
    return forest->caps.depth > 0 && depth >= (size_t)forest->caps.depth;
}

static const struct node *find_node(struct tree *tree, struct forest *forest,
                                    const struct edge *parent, size_t depth, uint32_t function)
{
    uint64_t key = parent->node_key | function;
    struct node *node = key_table_find(&tree->nodes, key);
    if (node)
        return node;
    bool is_full = forest->caps.nodes > 0 && forest->nodes >= forest->caps.nodes;
    if (parent->is_folded || is_too_deep(forest, depth) || (is_full && depth > 0)) {
        key = key_of_pair(FOLDED_PARENT, function);
        node = key_table_find(&tree->nodes, key);
    } else {
        forest->nodes++;
    }
    if (!node) {
        node = key_table_add(&tree->nodes, key, sizeof *node);
        node->number = tree->nodes.things->len;
        node->depth = (uint32_t)depth;
    }
    return node;
}

static struct edge *add_edge(struct tree *tree, struct forest *forest, const struct stack *stack,
                             const struct tree_frame *frame, size_t depth)
{
    const struct edge *parent = frame[-1].edge;
    const struct site *site = catalog_site(forest->catalog, frame->kept.frame.site);
    const struct node *node = find_node(tree, forest, parent, depth, site->function);
    struct edge *edge = key_table_add(&tree->edges, parent->node_key | site->id, sizeof *edge);
    edge->node_key = key_of_pair(node->number, 0);
    edge->function = totals_function(&forest->totals, site->function);
    edge->site = totals_site(&forest->totals, parent->site ? parent->site->callee : 0, site);
    edge->is_folded = first_half(node->key) == FOLDED_PARENT;
    if (!edge->is_folded)
        edge->recursion = find_recursion(forest, stack, depth, edge->site);
    return edge;
}

static struct edge *find_twin(struct tree *tree, struct edge *edge, enum recursion recursion)
{
    if (recursion == RECURSION_NONE)
        return edge;
    uint64_t key = edge->key | (uint64_t)recursion << TWIN_SHIFT;
    struct edge *twin = key_table_find(&tree->edges, key);
    if (!twin) {
        twin = key_table_add(&tree->edges, key, sizeof *twin);
        *twin = (struct edge){.key = key,
                              .node_key = edge->node_key,
                              .function = edge->function,
                              .site = edge->site,
                              .recursion = recursion,
                              .is_folded = true};
    }
    return twin;
}

struct edge *tree_find_edge(struct tree *tree, struct forest *forest, const struct stack *stack,
                            const struct tree_frame *frame, struct edge *edge)
{
    size_t depth = (size_t)(frame - (const struct tree_frame *)stack->bottom) - 1;
    if (!edge)
        edge = add_edge(tree, forest, stack, frame, depth);
    if (!edge->is_folded)
        return edge;
    struct anomaly *cap = is_too_deep(forest, depth) ? &tree->too_deep : &tree->too_many;
    if (cap->count++ == 0)
        cap->first_at_ns = frame->kept.frame.start_ns;
    return find_twin(tree, edge, find_recursion(forest, stack, depth, edge->site));
}

void forest_sum_calls(struct forest *forest)
{
    const struct ended_call *end = forest->unsummed + forest->unsummed_count;
    for (const struct ended_call *call = forest->unsummed; call < end; call++) {
        struct edge *edge = call->edge;
        edge->calls++;
        edge->total_ns += call->busy_ns;
        edge->descendants += call->descendants;
        totals_count_call(edge->function, call->busy_ns, call->start_ns);
    }
    forest->unsummed_count = 0;
}

/* As if nothing were called from it. */
static struct sums sums_of_edge(const struct edge *edge, const struct hook_cost *cost)
{
    int64_t overhead_ns = hook_cost_within_ns(cost, edge->calls, edge->descendants);
    return (struct sums){edge->calls, edge->total_ns, edge->total_ns, overhead_ns, overhead_ns};
}

static void take_out_child(struct sums *parent, const struct sums *child)
{
    parent->self_ns -= child->self_ns;
    parent->overhead_ns -= child->overhead_ns;
}

static void emit_paths(const struct tree *tree, struct forest *forest, uint32_t thread)
{
    size_t count = tree->nodes.things->len;
    g_autofree struct sums *sums = g_new0(struct sums, count + 1);
    g_autofree int64_t *ids = g_new(int64_t, count + 1);
    for (size_t i = 0; i < tree->edges.things->len; i++) {
        const struct edge *edge = tree->edges.things->pdata[i];
        if (edge->is_folded)
            continue;
        struct sums of_edge = sums_of_edge(edge, &forest->hook_cost);
        sums_add(&sums[first_half(edge->node_key)], &of_edge);
        take_out_child(&sums[parent_of_edge(edge)], &of_edge);
    }
    ids[0] = UNKNOWN;
    for (uint32_t number = 1; number <= count; number++) {
        const struct node *node = node_at(tree, number);
        if (first_half(node->key) == FOLDED_PARENT)
            continue;
        ids[number] = ++forest->paths_made;
        const struct sums *sum = &sums[number];
        struct path_row row = {ids[number],           thread,       ids[first_half(node->key)],
                               (uint32_t)node->key,   node->depth,  sum->calls,
                               sum->total_ns,         sum->self_ns, sum->overhead_ns,
                               sum->total_overhead_ns};
        batch_add(forest->batch, ROW_PATH, &row, sizeof row);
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

static void emit_functions(const struct tree *tree, struct forest *forest, uint32_t thread)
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
            thread,           (int64_t)function->function, sum->calls, sum->total_ns, sum->self_ns,
            sum->overhead_ns, sum->total_overhead_ns};
        batch_add(forest->batch, ROW_THREAD_FUNCTION, &row, sizeof row);
        sums_add(&totals_function(&forest->totals, (uint32_t)function->function)->sums, sum);
        forest->calls += (uint64_t)sum->calls;
    }
    key_table_clear(&functions);
}

static void note_caps(const struct tree *tree, const struct forest *forest, uint32_t thread)
{
    if (tree->too_deep.count > 0) {
        g_autofree char *detail = g_strdup_printf("calls lie deeper than the %" G_GINT64_FORMAT
                                                  " levels that the trees hold "
                                                  "(--max-depth); function totals count them",
                                                  forest->caps.depth);
        catalog_note(forest->catalog, ANOMALY_DEPTH_CAP, thread, tree->too_deep.count,
                     tree->too_deep.first_at_ns, detail);
    }
    if (tree->too_many.count > 0) {
        g_autofree char *detail = g_strdup_printf(
            "calls are folded into their callers, as call_tree holds %" G_GINT64_FORMAT " paths "
            "(--max-nodes); function totals count them",
            forest->caps.nodes);
        catalog_note(forest->catalog, ANOMALY_NODE_CAP, thread, tree->too_many.count,
                     tree->too_many.first_at_ns, detail);
    }
}

void tree_end(struct tree *tree, struct forest *forest, uint32_t thread)
{
    forest_sum_calls(forest);
    emit_paths(tree, forest, thread);
    emit_functions(tree, forest, thread);
    note_caps(tree, forest, thread);
    key_table_clear(&tree->edges);
    key_table_clear(&tree->nodes);
}
