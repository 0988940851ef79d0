/* call_tree in memory, for the walks that SQL would make slowly. */
#ifndef ANALYZER_REPORT_PATHS_H
#define ANALYZER_REPORT_PATHS_H

#include "analyzer/store/query.h"

/* Links are indexes, and 0 is none. */
struct path {
    uint32_t parent, first_child, next_sibling;
    uint32_t thread, function;
    int64_t calls, total_ns, self_ns, overhead_ns, total_overhead_ns;
};

struct paths {
    /* Element 0 stands above all roots. A parent comes before its children. */
    struct path *nodes;
    uint32_t count;
    const char **names; /* from paths_load_names, by function id; equal ones are one pointer */
    uint32_t functions; /* one more than the greatest id */
    GStringChunk *texts;
};

/* Leaves out the paths with less total time than `least_ns`. NULL on an error. */
struct paths *paths_load(sqlite3 *database, int64_t least_ns, GError **error);
/* Of the functions on the paths. */
bool paths_load_names(struct paths *paths, sqlite3 *database, GError **error);
void paths_free(struct paths *paths);
typedef struct paths Paths;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Paths, paths_free)

/* Whether some paths were folded into their ancestors. */
bool paths_are_capped(sqlite3 *database, GError **error);

/* Visits each path on the way down to its children, and again on the way back. */
typedef void paths_visitor(void *data, const struct path *path, bool is_entering);
void paths_walk(const struct paths *paths, paths_visitor *visit, void *data);

#endif
