/* One thread's summed call tree.
 *
 * A node is a path of functions, and an edge is one call site from a node. A
 * call adds to its edge alone; every other sum follows from the edges when the
 * thread ends. Past the depth or node cap, a function has one folded node for
 * all of its paths, which keeps those sums exact in bounded room. */
#ifndef ANALYZER_REBUILD_TREE_H
#define ANALYZER_REBUILD_TREE_H

#include "analyzer/rebuild/keeper.h"
#include "analyzer/rebuild/open_set.h"
#include "analyzer/rebuild/totals.h"

/* What was open already when a call began, and so counts its time. */
enum recursion {
    RECURSION_NONE,
    RECURSION_FUNCTION, /* the same function */
    RECURSION_PAIR,     /* the same function, called by the same caller */
};

struct edge {
    uint64_t key;      /* the parent node and the site */
    uint64_t node_key; /* the node it leads to, as the first half of its edges' keys */
    int64_t calls;
    int64_t total_ns;
    int64_t descendants;
    struct function_totals *function;
    struct site_totals *site;
    uint8_t recursion;
    bool is_folded; /* it leads to a folded node, and has a twin for each recursion */
};

struct tree_frame {
    struct keeper_frame kept;
    struct edge *edge;
    int64_t descendants;
};

struct ended_call {
    struct edge *edge;
    int64_t busy_ns;
    int64_t descendants;
    int64_t start_ns;
};

/* What all of a profile's trees share. */
struct forest {
    /* Summed in batches: in the machine's loop, stores to addresses that are known
     * so late would hold up the loads behind them. */
    size_t unsummed_count;
    struct ended_call unsummed[128];
    struct catalog *catalog;
    struct batch *batch;
    struct caps caps;
    struct hook_cost hook_cost;
    struct totals totals;
    struct open_set open_functions, open_pairs;
    int64_t nodes;      /* that count against the cap */
    int64_t paths_made; /* rows so far */
    uint64_t calls;     /* in the trees that have ended */
};

struct tree {
    struct key_table edges;
    struct key_table nodes;
    struct edge root;
    struct anomaly too_deep, too_many;
};

void tree_begin(struct tree *tree, struct stack *stack);
/* Hands on its rows, adds to the forest's totals, and frees it. */
void tree_end(struct tree *tree, struct forest *forest, uint32_t thread);

static inline struct edge *tree_known_edge(const struct tree *tree, const struct tree_frame *parent,
                                           uint32_t site)
{
    return key_table_find(&tree->edges, parent->edge->node_key | site);
}

static inline bool tree_is_plain(const struct edge *edge)
{
    return edge && !edge->is_folded;
}

/* `edge` is what the lookup found, if anything. */
struct edge *tree_find_edge(struct tree *tree, struct forest *forest, const struct stack *stack,
                            const struct tree_frame *frame, struct edge *edge);

static inline void tree_enter(struct tree *tree, struct forest *forest, const struct stack *stack,
                              struct tree_frame *frame, const struct tree_frame *parent)
{
    struct edge *edge = tree_known_edge(tree, parent, frame->kept.frame.site);
    if (G_UNLIKELY(!tree_is_plain(edge)))
        edge = tree_find_edge(tree, forest, stack, frame, edge);
    frame->edge = edge;
    frame->descendants = 0;
}

void forest_sum_calls(struct forest *forest);

static inline void tree_leave(struct forest *forest, const struct tree_frame *frame,
                              struct tree_frame *parent, int64_t busy_ns)
{
    if (G_UNLIKELY(frame->kept.frame.origin == FRAME_INHERITED)) {
        frame->edge->total_ns += busy_ns;
        frame->edge->descendants += frame->descendants;
        parent->descendants += frame->descendants;
        return;
    }
    parent->descendants += frame->descendants + 1;
    size_t count = forest->unsummed_count++;
    forest->unsummed[count] =
        (struct ended_call){frame->edge, busy_ns, frame->descendants, frame->kept.frame.start_ns};
    if (G_UNLIKELY(count + 1 == G_N_ELEMENTS(forest->unsummed)))
        forest_sum_calls(forest);
}

#endif
