/* Takes the hooks' cost out of times, and tells when what is left is too small to trust. */
#ifndef ANALYZER_REPORT_CORRECTION_H
#define ANALYZER_REPORT_CORRECTION_H

#include "analyzer/store/query.h"

#define CORRECTION_MARK_EXPLAINED "? is unresolved: smaller than the error in the hooks' cost."

struct correction {
    bool is_on;         /* false with --raw, and where the trace does not tell the cost */
    double call_ns;     /* what the hooks add to one call; 0 if unknown */
    double error_ratio; /* how far an estimate of overhead may be off, as a part of itself */
};

/* Also gives the connection the three functions below, in SQL as net(time, overhead),
 * margin(overhead) and unresolved(time, overhead). Errors stick. */
struct correction correction_install(sqlite3 *database, bool raw, GError **error);

/* Its call_ns alone. Errors stick. */
double correction_call_ns(sqlite3 *database, GError **error);

/* Never negative. */
int64_t correction_net_ns(const struct correction *correction, int64_t time_ns,
                          int64_t overhead_ns);
int64_t correction_margin_ns(const struct correction *correction, int64_t overhead_ns);
bool correction_is_unresolved(const struct correction *correction, int64_t time_ns,
                              int64_t overhead_ns);

#endif
