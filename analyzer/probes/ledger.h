/* Turns notes into the tables of marks, probes and thread states, and function_stats.off_cpu_ns. */
#ifndef ANALYZER_PROBES_LEDGER_H
#define ANALYZER_PROBES_LEDGER_H

#include "analyzer/rebuild/sink.h"
#include "analyzer/store/query.h"

struct ledger;

/* `most_spans` caps probe_spans; 0 lifts that. */
struct ledger *ledger_new(struct catalog *catalog, size_t most_spans);
/* For profile_listen. */
struct sink *ledger_sink(struct ledger *ledger);
/* After function_stats is filled, and before the catalog is saved. Errors stick. */
bool ledger_store(struct ledger *ledger, sqlite3 *database, GError **error);
void ledger_free(struct ledger *ledger);
typedef struct ledger Ledger;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ledger, ledger_free)

#endif
