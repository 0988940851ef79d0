/* A database's trace, opened so that its calls have the database's ids. */
#ifndef ANALYZER_CALLS_TRACE_INPUT_H
#define ANALYZER_CALLS_TRACE_INPUT_H

#include "analyzer/select/selection.h"
#include "analyzer/store/query.h"

typedef struct trace_input {
    sqlite3 *database;
    struct catalog *catalog;
    struct source *source;
    struct symbols *symbols;
    struct narrowing *narrowing; /* NULL for the whole trace */
    bool is_kept_calls;          /* the trace is gone, and they stand in for it */
} TraceInput;

/* `catalog` is the database's, and `trace_path` is NULL if the trace is gone.
 * All arguments must outlive the result. */
struct trace_input *trace_input_open(sqlite3 *database, struct catalog *catalog,
                                     const char *trace_path, struct selection *selection,
                                     GError **error);
void trace_input_free(struct trace_input *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TraceInput, trace_input_free)

/* With its names, which a trace that is still growing may not have in the database. */
static inline const struct function *trace_input_function(const struct trace_input *input,
                                                          int64_t id)
{
    struct function *function = catalog_function(input->catalog, (uint32_t)id);
    if (G_UNLIKELY(!function->name))
        symbols_describe(input->symbols, function);
    return function;
}

#endif
