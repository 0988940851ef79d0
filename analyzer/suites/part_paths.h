/* One part's calls, summed by path; or by function, where they have no path. */
#ifndef ANALYZER_SUITES_PART_PATHS_H
#define ANALYZER_SUITES_PART_PATHS_H

#include "analyzer/rebuild/key_table.h"
#include "analyzer/rebuild/profile.h"
#include "analyzer/store/rows.h"

struct part_tally {
    int64_t calls, total_ns;
    int64_t outermost_ns; /* of those that were not within a call of the same function */
};

struct part_function {
    uint64_t id;
    int64_t open;                         /* calls of it */
    struct part_tally folded;             /* of its calls that have no path */
    const struct part_node *above_folded; /* the first such call's nearest path, or NULL */
};

struct part_node {
    uint64_t key;    /* its parent's serial and its function */
    uint32_t serial; /* 0 for what stands above the roots */
    uint32_t number; /* within the present part, from 1; 0 until that takes this path */
    uint32_t depth;
    const struct part_node *parent;
    struct part_tally tally;
    struct part_function *function;
};

/* It outlasts a part, since the next often takes the same paths. Starts as all zero. */
struct part_paths {
    struct key_table nodes, functions;
    GPtrArray *taken_nodes, *folded_functions;
    struct part_node top;
};

/* The table test_paths, which all parts share. */
struct part_path_table {
    struct rows *rows;
    struct caps caps;
    int64_t nodes_made, rows_stored;
};

/* Where an open call is summed. It begins as a copy of its caller's. */
struct part_call {
    struct part_node *node; /* its own, or else its nearest ancestor's */
    struct part_function *function;
    bool is_folded;
};

void part_paths_init(struct part_paths *paths);
void part_paths_clear(struct part_paths *paths);

/* Moves the call to a path that the part has taken before. False if there is none. */
static inline bool part_paths_follow(const struct part_paths *paths, struct part_call *call,
                                     uint32_t function)
{
    struct part_node *node =
        call->is_folded ? NULL
                        : key_table_find(&paths->nodes, key_of_pair(call->node->serial, function));
    if (!node || !node->number)
        return false;
    call->node = node;
    call->function = node->function;
    return true;
}

/* For any other call. It gets no path if it `folds`, or is past a cap. */
void part_paths_place(struct part_paths *paths, struct part_path_table *table,
                      struct part_call *call, uint32_t function, bool folds);

static inline void part_call_end(const struct part_call *call, int64_t busy_ns, bool counts)
{
    struct part_tally *tally = call->is_folded ? &call->function->folded : &call->node->tally;
    tally->calls += counts;
    tally->total_ns += busy_ns;
    tally->outermost_ns += --call->function->open == 0 ? busy_ns : 0;
}

/* Writes the part's rows, and makes ready for the next. */
void part_paths_store(struct part_paths *paths, struct part_path_table *table, uint32_t part);

#endif
