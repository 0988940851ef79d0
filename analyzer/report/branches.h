/* The paths of all threads merged by name into one tree, heaviest first. */
#ifndef ANALYZER_REPORT_BRANCHES_H
#define ANALYZER_REPORT_BRANCHES_H

#include "analyzer/report/correction.h"
#include "analyzer/report/paths.h"

/* In an inverted tree the roots are the functions, a branch's children are its callers,
 * and calls and total_ns are the root's calls and self time by way of that branch. */
struct branch {
    const char *name;
    uint32_t depth;
    uint32_t children;  /* of those that are listed */
    bool is_last;       /* of its listed siblings */
    bool is_unresolved; /* total_ns is */
    bool is_self_unresolved;
    int64_t calls, total_ns, self_ns; /* corrected */
    int64_t most_ns;                  /* total_ns and its margin of error */
};

struct branches {
    GArray *list; /* of struct branch; each is followed by its descendants */
    int64_t total_ns;
    int64_t hidden, hidden_ns; /* the branches that were cut off, and their time */
};

/* Lists the branches that may hold `least_share` (0 to 1) of the time. The paths need names. */
struct branches branches_grow(const struct paths *paths, const struct correction *correction,
                              double least_share, bool inverted);
void branches_clear(struct branches *branches);
typedef struct branches Branches;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Branches, branches_clear)

#endif
