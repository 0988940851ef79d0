/* Prints a function's callers or callees from call_sites. */
#include "analyzer/report/neighbours.h"

#include "analyzer/report/neighbours.sql.h"
#include "analyzer/report/terminal.h"
#include "analyzer/select/pattern.h"
#include "formats/text.h"

static void print_subject(sqlite3 *database, const char *ids, const char *name, GError **error)
{
    g_autoptr(sqlite3_stmt) row = query_named(database, neighbours_sql, "subject", error);
    query_bind_text(row, ":ids", ids);
    if (!query_next(row, error))
        return;
    g_autoptr(GString) line = g_string_new(name);
    int64_t functions = query_integer(row, 0), calls = sqlite3_column_int64(row, 1);
    if (functions > 1)
        g_string_append_printf(line, " (%s overloads or instances)", text_count(functions).text);
    else if (query_text(row, 3))
        g_string_append_printf(line, " (%s)", query_text(row, 3));
    terminal_say(STYLE_BOLD, "%s: %s call%s, %s%s in itself", line->str, text_count(calls).text,
                 calls == 1 ? "" : "s", text_duration(sqlite3_column_int64(row, 2)).text,
                 sqlite3_column_int(row, 4) ? "?" : "");
}

bool neighbours_print(struct report *report, const char *pattern, enum neighbours which,
                      GError **error)
{
    const struct table_column columns[] = {
        {"total_ns", "time", COLUMN_TIME, .doubt = "unresolved"},
        {"percent", "share", COLUMN_PERCENT, .is_spare = true},
        {"calls", "calls", .kind = COLUMN_COUNT},
        {"shown_name", which == NEIGHBOURS_CALLERS ? "caller" : "callee", .kind = COLUMN_TEXT},
        {"shown_place", "line", .kind = COLUMN_TEXT},
        {0},
    };
    const struct catalog *catalog = report_catalog(report, error);
    g_autoptr(GPtrArray) functions = catalog ? pattern_find_one(pattern, catalog, error) : NULL;
    if (!functions)
        return false;
    g_autofree char *ids = pattern_ids(functions);
    if (report->format == TABLE_TEXT)
        print_subject(report->database, ids, ((struct function *)functions->pdata[0])->name, error);

    g_autoptr(sqlite3_stmt) sites = query_named(report->database, neighbours_sql, "sites", error);
    query_bind_text(sites, ":ids", ids);
    query_bind_integer(sites, ":callers", which == NEIGHBOURS_CALLERS);
    return table_print(sites, report->format, columns, error);
}
