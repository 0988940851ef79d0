/* One thread's summed call tree.
 *
 * A node is a path of functions, and an edge is one call site from a node. A
 * call adds to its edge alone; every other sum follows from the edges when the
 * thread ends. Past the depth or node cap, a function has one folded node for
 * all of its paths, which keeps those sums exact in bounded room. */
#ifndef ANALYZER_REBUILD_TREE_H
#define ANALYZER_REBUILD_TREE_H

#include "analyzer/rebuild/call_log.h"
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
    uint32_t parent; /* node */
    uint8_t recursion;
    bool is_folded; /* it leads to a folded node, and has a twin for each recursion */
};

/* Nodes are numbered from 1 as they are added. 0 is the parent of the roots. */
struct node {
    uint64_t key; /* the parent, or FOLDED_PARENT, and the function */
    uint32_t number;
    uint32_t depth;
};

#define FOLDED_PARENT UINT32_MAX

/* A frame that is open, or the last that was at its depth. */
struct open_edge {
    struct edge *edge;
    uint64_t serial;
};

struct tree {
    uint32_t thread;
    uint32_t first_depth; /* that the log's entries count from */
    struct key_table edges;
    struct key_table nodes;
    struct edge root;
    struct open_edge *path; /* by height: the root's comes first */
    size_t path_capacity;
    struct anomaly too_deep, too_many;
};

/* What all of a profile's trees share as they grow. */
struct growth {
    struct caps caps;
    GArray *site_functions;
    struct totals totals;
    struct open_set open_functions, open_pairs;
    int64_t nodes; /* that count against the cap */
    uint64_t serial;
};

struct tree *tree_new(uint32_t thread);
/* Takes the page's entries from that one on, up to a step. Returns where it stopped. */
size_t tree_add_calls(struct tree *tree, struct growth *growth, const struct log_page *page,
                      size_t index);
void tree_enter(struct tree *tree, struct growth *growth, const struct log_step *step);
void tree_leave(struct tree *tree, const struct log_step *step);
void tree_free(struct tree *tree);

#endif
