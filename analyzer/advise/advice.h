/* Chooses the functions that cost more to trace than they tell, and predicts a run without them. */
#ifndef ANALYZER_ADVISE_ADVICE_H
#define ANALYZER_ADVISE_ADVICE_H

#include "analyzer/report/report.h"

/* A function that ran. Its figures are of the whole database, however the choice was narrowed. */
struct candidate {
    const struct function *function;
    int64_t calls;
    int64_t self_ns; /* corrected */
    bool is_tiny;    /* hooks are much of what it seems to take */
    bool is_weighty; /* with its callees, it holds enough of the run to be missed */
    bool is_advised;
    char *removed_by; /* the pattern or word that takes it out, or NULL; owned */
};

struct advice_totals {
    double calls;
    /* What the calls would take untraced lies between these. The least leaves out waiting. */
    double least_ns, most_ns;
};

typedef struct advice {
    const struct catalog *catalog;
    struct candidate *candidates; /* the most called first */
    size_t count;
    double call_ns;
    double trace_bytes;
    bool knows_whole; /* the stored database is not narrowed */
    struct advice_totals whole;
} Advice;

/* Takes a report that is open and not yet narrowed. */
bool advice_make(struct advice *advice, struct report *report, GError **error);

/* Sentences on what the removals save. */
char *advice_prediction(const struct advice *advice);

/* The removed functions, as CSV or JSON. */
bool advice_print_rows(const struct advice *advice, const struct report *report, GError **error);

void advice_clear(struct advice *advice);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Advice, advice_clear)

#endif
