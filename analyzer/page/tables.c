/* Runs the queries of page.sql, and notes what their limits left out. */
#include "analyzer/page/tables.h"

#include "analyzer/page/flame.h"
#include "analyzer/page/pack.h"
#include "analyzer/page/page.sql.h"
#include "analyzer/report/anomalies.h"
#include "analyzer/report/caveats.h"
#include "analyzer/report/totals.h"

#include <string.h>

/* The limits keep the page small enough to send, and quick to open. */
static const struct page_table {
    const char *name; /* of its query, which may use :most */
    bool is_compared;
    int64_t most;
    const char *count; /* of all that there are */
    const char *what;  /* "It holds 10 of 20 ..." */
} page_tables[] = {
    {"facts", .is_compared = true},
    {"functions", .is_compared = true},
    {"paths", .is_compared = true},
    {"anomalies", .is_compared = true},
    {.name = "processes"},
    {.name = "threads"},
    {.name = "modules"},
    {.name = "stack"},
    {"calls", false, 250000, "SELECT count(*) FROM kept_call_rows", "kept calls, the longest"},
    {"sites", false, 100000, "SELECT count(*) FROM call_sites", "call sites, the heaviest"},
    {"buckets", false, 200000, "SELECT count(*) FROM duration_buckets",
     "buckets of histograms, those of the heaviest functions"},
    {"marks", false, 50000, "SELECT count(*) FROM marks", "marks, evenly spread"},
    {"states", false, 100000, "SELECT count(*) FROM thread_states",
     "stretches of running and waiting, the longest"},
    {"probes", false, 50000, "SELECT count(*) FROM probe_spans", "probe intervals, the longest"},
    {.name = "tests"},
    {"testFunctions", false, 200000, "SELECT count(*) FROM test_functions",
     "functions of tests, the heaviest of each"},
    {.name = "omissions"},
};

static void sql_signal_name(sqlite3_context *context, int argc G_GNUC_UNUSED, sqlite3_value **argv)
{
    int number = sqlite3_value_int(argv[0]);
    const char *name = sigabbrev_np(number);
    if (sqlite3_value_type(argv[0]) != SQLITE_NULL)
        sqlite3_result_text(
            context, name ? g_strconcat("SIG", name, NULL) : g_strdup_printf("signal %d", number),
            -1, g_free);
}

static void prepare(const struct report *report, bool is_comparison, GError **error)
{
    sqlite3 *database = report->database;
    report_define_place(database, error);
    if (sqlite3_create_function(database, "signal_name", 1, SQLITE_UTF8, NULL, sql_signal_name,
                                NULL, NULL) != SQLITE_OK)
        query_fail(database, error);
    struct correction correction = correction_install(database, false, error);
    query_execute_named(database, page_sql, "begin", error);
    anomalies_define(database, error);

    bool by_thread =
        !is_comparison && query_value(database, "SELECT count(*) FROM page_threads", error) > 1;
    g_autoptr(sqlite3_stmt) insert = query_named(database, page_sql, "add_path", error);
    struct flame_folded folded = flame_insert_paths(database, by_thread, insert, error);

    g_autoptr(sqlite3_stmt) facts = query_named(database, page_sql, "add_facts", error);
    g_autofree char *source = g_path_get_basename(report->path);
    g_autofree char *narrowing = selection_options(&report->selection);
    g_autofree char *waiting = totals_waiting_remark(database, error);
    g_auto(GStrv) sentences = caveats_list(database, CAVEATS_ALL, error);
    g_autofree char *caveats = g_strjoinv(" ", sentences);
    query_bind_text(facts, ":caveats", caveats);
    query_bind_text(facts, ":waiting", waiting);
    query_bind_text(facts, ":source", source);
    query_bind_text(facts, ":narrowing", narrowing);
    query_bind_real(facts, ":call_ns", correction.call_ns);
    query_bind_real(facts, ":error_ratio", correction.error_ratio);
    query_bind_integer(facts, ":folded_paths", folded.paths);
    query_bind_integer(facts, ":folded_thread_paths", folded.thread_paths);
    query_next(facts, error);
}

static void pack_within_limit(sqlite3 *database, const struct page_table *table, GString *pack,
                              GError **error)
{
    int64_t known = table->count ? query_value(database, table->count, error) : 0;
    g_autoptr(sqlite3_stmt) rows = query_named(database, page_sql, table->name, error);
    query_bind_integer(rows, ":most", table->most);
    query_bind_integer(rows, ":known", known);
    int64_t shown = pack_table(pack, table->name, rows, error);
    if (known <= table->most)
        return;
    g_autoptr(sqlite3_stmt) omission = query_named(database, page_sql, "add_omission", error);
    query_bind_text(omission, ":what", table->what);
    query_bind_integer(omission, ":shown", shown);
    query_bind_integer(omission, ":known", known);
    query_next(omission, error);
}

void tables_pack(const struct report *report, bool is_comparison, GString *pack, GError **error)
{
    prepare(report, is_comparison, error);
    for (size_t i = 0; i < G_N_ELEMENTS(page_tables); i++) {
        if (!is_comparison || page_tables[i].is_compared)
            pack_within_limit(report->database, &page_tables[i], pack, error);
    }
    query_execute(report->database, "ROLLBACK", error);
}
