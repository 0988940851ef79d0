/* Grows a thread's tree from the call log. */
#include "analyzer/rebuild/tree.h"

enum {
    /* The twins of a folded edge have their recursion in the two highest bits of the key. */
    TWIN_SHIFT = 62,
    FIRST_PATH_CAPACITY = 16,
};

struct tree *tree_new(uint32_t thread)
{
    struct tree *tree = g_new(struct tree, 1);
    *tree = (struct tree){.thread = thread,
                          .path = g_new(struct open_edge, FIRST_PATH_CAPACITY),
                          .path_capacity = FIRST_PATH_CAPACITY};
    key_table_init(&tree->edges);
    key_table_init(&tree->nodes);
    tree->path[0].edge = &tree->root;
    return tree;
}

void tree_free(struct tree *tree)
{
    key_table_clear(&tree->edges);
    key_table_clear(&tree->nodes);
    g_free(tree->path);
    g_free(tree);
}

static struct open_frame open_function(const void *tree, size_t height)
{
    const struct open_edge *open = &((const struct tree *)tree)->path[height];
    return (struct open_frame){open->serial, open->edge->site->callee};
}

static struct open_frame open_pair(const void *tree, size_t height)
{
    const struct open_edge *open = &((const struct tree *)tree)->path[height];
    return (struct open_frame){open->serial, open->edge->site->pair};
}

static enum recursion find_recursion(const struct tree *tree, struct growth *growth, size_t depth,
                                     const struct site_totals *site)
{
    if (!open_set_has(&growth->open_functions, tree->thread, depth, site->callee, open_function,
                      tree))
        return RECURSION_NONE;
    return open_set_has(&growth->open_pairs, tree->thread, depth, site->pair, open_pair, tree)
               ? RECURSION_PAIR
               : RECURSION_FUNCTION;
}

static bool is_too_deep(const struct growth *growth, size_t depth)
{
    return growth->caps.depth > 0 && depth >= (size_t)growth->caps.depth;
}

static const struct node *find_node(struct tree *tree, struct growth *growth,
                                    const struct edge *parent, size_t depth, uint32_t function)
{
    uint64_t key = parent->node_key | function;
    struct node *node = key_table_find(&tree->nodes, key);
    if (node)
        return node;
    bool is_full = growth->caps.nodes > 0 && growth->nodes >= growth->caps.nodes;
    if (parent->is_folded || is_too_deep(growth, depth) || (is_full && depth > 0)) {
        key = key_of_pair(FOLDED_PARENT, function);
        node = key_table_find(&tree->nodes, key);
    } else {
        growth->nodes++;
    }
    if (!node) {
        node = key_table_add(&tree->nodes, key, sizeof *node);
        node->number = tree->nodes.things->len;
        node->depth = (uint32_t)depth;
    }
    return node;
}

static struct edge *add_edge(struct tree *tree, struct growth *growth, uint32_t site, size_t depth)
{
    const struct edge *parent = tree->path[depth].edge;
    uint32_t function = g_array_index(growth->site_functions, uint32_t, site);
    const struct node *node = find_node(tree, growth, parent, depth, function);
    struct edge *edge = key_table_add(&tree->edges, parent->node_key | site, sizeof *edge);
    edge->node_key = key_of_pair(node->number, 0);
    edge->parent = key_first(parent->node_key);
    edge->function = totals_function(&growth->totals, function);
    edge->site =
        totals_site(&growth->totals, parent->site ? parent->site->callee : 0, site, function);
    edge->is_folded = key_first(node->key) == FOLDED_PARENT;
    if (!edge->is_folded)
        edge->recursion = find_recursion(tree, growth, depth, edge->site);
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

static inline struct edge *known_edge(const struct tree *tree, uint32_t site, size_t depth)
{
    return key_table_find(&tree->edges, tree->path[depth].edge->node_key | site);
}

/* The long way, for an edge that may be new or folded. A plain edge always lies at the same
 * depth, so only here may the path need to grow. */
__attribute__((noinline)) static struct edge *find_edge(struct tree *tree, struct growth *growth,
                                                        uint32_t site, size_t depth,
                                                        const int64_t *start_ns)
{
    if (depth + 1 == tree->path_capacity) {
        tree->path_capacity *= 2;
        tree->path = g_renew(struct open_edge, tree->path, tree->path_capacity);
    }
    struct edge *edge = known_edge(tree, site, depth);
    if (!edge)
        edge = add_edge(tree, growth, site, depth);
    if (!edge->is_folded)
        return edge;
    struct anomaly *cap = is_too_deep(growth, depth) ? &tree->too_deep : &tree->too_many;
    if (cap->count++ == 0)
        cap->first_at_ns = *start_ns;
    return find_twin(tree, edge, find_recursion(tree, growth, depth, edge->site));
}

/* `start_ns` is read only for its function's longest call so far. */
static inline void add_to_edge(struct edge *edge, bool is_call, const int64_t *start_ns,
                               int64_t busy_ns, int64_t descendants)
{
    add_wrapping(&edge->total_ns, busy_ns);
    edge->descendants += descendants;
    if (is_call) {
        edge->calls++;
        totals_count_call(edge->function, busy_ns, start_ns);
    }
}

size_t tree_add_calls(struct tree *tree, struct growth *growth, const struct log_page *page,
                      size_t index)
{
    uint64_t serial = growth->serial;
    for (size_t length = page->length; index < length; index++) {
        struct log_entry entry = page->entries[index];
        uint32_t site = log_entry_site(entry);
        size_t depth = tree->first_depth + log_entry_depth(entry);
        struct edge *edge = known_edge(tree, site, depth);
        if (RARELY(!edge || edge->is_folded)) {
            if (site == 0)
                break;
            edge = find_edge(tree, growth, site, depth, &page->starts_ns[index]);
        }
        tree->path[depth + 1] = (struct open_edge){edge, ++serial};
        if (!RARELY(log_entry_busy_ns(entry) == LOG_OPEN))
            add_to_edge(edge, true, &page->starts_ns[index], log_entry_busy_ns(entry),
                        log_entry_descendants(entry));
    }
    growth->serial = serial;
    return index;
}

void tree_enter(struct tree *tree, struct growth *growth, const struct log_step *step)
{
    struct edge *edge = find_edge(tree, growth, step->site, step->depth, &step->start_ns);
    tree->path[step->depth + 1] = (struct open_edge){edge, ++growth->serial};
}

void tree_leave(struct tree *tree, const struct log_step *step)
{
    add_to_edge(tree->path[step->depth + 1].edge, step->kind == LOG_END_CALL, &step->start_ns,
                step->busy_ns, step->descendants);
}
