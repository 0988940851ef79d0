/* Opens the trace behind a database, or its kept calls. */
#include "analyzer/calls/trace_input.h"

#include "analyzer/calls/kept_source.h"
#include "analyzer/store/merged_source.h"

struct trace_input *trace_input_open(sqlite3 *database, struct catalog *catalog,
                                     const char *trace_path, struct selection *selection,
                                     GError **error)
{
    struct source *source = trace_path ? merged_source_open(database, trace_path, catalog, error)
                                       : kept_source_open(database, catalog, error);
    if (!source)
        return NULL;
    struct trace_input *input = g_new(struct trace_input, 1);
    *input = (struct trace_input){
        .database = database,
        .catalog = catalog,
        .source = source,
        .symbols = symbols_new(catalog, NULL),
        .is_kept_calls = !trace_path,
    };
    if (!selection_is_empty(selection)) {
        struct narrowing narrowing = selection_narrowing(selection, catalog, input->symbols);
        input->narrowing = g_memdup2(&narrowing, sizeof narrowing);
    }
    return input;
}

void trace_input_free(struct trace_input *input)
{
    symbols_free(input->symbols);
    source_close(input->source);
    g_free(input->narrowing);
    g_free(input);
}
