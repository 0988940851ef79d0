/* The virtual table all_calls: every call, read from the database's trace. */
#ifndef ANALYZER_CALLS_ALL_CALLS_H
#define ANALYZER_CALLS_ALL_CALLS_H

#include "analyzer/store/query.h"

/* With no `trace_path`, each query finds the trace through the table meta. Gives SQLite's code. */
int all_calls_register(sqlite3 *database, const char *trace_path);

#endif
