/* Reads the caveats; a new one is a row in caveats.sql. */
#include "analyzer/report/caveats.h"

#include "analyzer/report/caveats.sql.h"

char **caveats_list(sqlite3 *database, enum caveats_kind kind, GError **error)
{
    static const char *const topics[] = {
        [CAVEATS_ALL] = "*",
        [CAVEATS_OF_MISSING_CALLS] = "missing calls",
        [CAVEATS_OF_THE_BUILD] = "build",
    };
    g_autoptr(GStrvBuilder) sentences = g_strv_builder_new();
    g_autoptr(sqlite3_stmt) row = query_named(database, caveats_sql, "caveats", error);
    query_bind_text(row, ":topic", topics[kind]);
    while (query_next(row, error))
        g_strv_builder_add(sentences, query_text(row, 0));
    return g_strv_builder_end(sentences);
}
