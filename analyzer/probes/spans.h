/* Keeps the longest single intervals of probes. */
#ifndef ANALYZER_PROBES_SPANS_H
#define ANALYZER_PROBES_SPANS_H

#include "analyzer/store/query.h"
#include "formats/catalog.h"

struct span {
    const char *name; /* the catalog's */
    uint32_t thread, depth;
    int64_t start_ns, duration_ns;
};

struct spans {
    GArray *kept;
    size_t most; /* 0: all */
    int64_t seen;
    int64_t floor_ns; /* a shorter one cannot be among the longest */
};

void spans_init(struct spans *spans, size_t most);
void spans_add(struct spans *spans, const struct span *span);
/* Fills probe_spans, and notes in the catalog how many were left out. Errors stick. */
void spans_store(struct spans *spans, struct catalog *catalog, sqlite3 *database, GError **error);
void spans_clear(struct spans *spans);

#endif
