/* Chooses the paths that the page's flame graphs are drawn from. */
#ifndef ANALYZER_PAGE_FLAME_H
#define ANALYZER_PAGE_FLAME_H

#include "analyzer/store/query.h"

/* Runs `insert` for each path, parents first, with its :thread, :parent, :function, :calls,
 * :self and :overhead. Thread 0 is all threads merged; each thread has a tree of its own too
 * if `by_thread`. A parent is a number in the order of insertion, from 1, or 0.
 * Where there are too many, a path's light branches are summed into one child of function 0. */
struct flame_folded {
    int64_t paths, thread_paths; /* how many were summed so */
};
struct flame_folded flame_insert_paths(sqlite3 *database, bool by_thread, sqlite3_stmt *insert,
                                       GError **error);

#endif
