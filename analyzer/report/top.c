/* Ranks functions, or families of them. */
#include "analyzer/report/top.h"

#include "analyzer/report/paths.h"
#include "analyzer/report/top.sql.h"
#include "analyzer/store/rows.h"
#include "formats/text.h"

#include <string.h>
#include <xxhash.h>

/* By function id. A family goes by the id of its first member. */
struct member {
    uint32_t family;
    uint32_t open, family_open;
    int64_t nested_ns, nested_overhead_ns; /* of the family */
};

/* A member's total holds its outermost calls. Those within another member's count twice. */
static void find_nesting(void *data, const struct path *path, bool is_entering)
{
    struct member *members = data, *member = &members[path->function];
    struct member *family = &members[member->family];
    if (is_entering && !member->open && family->family_open) {
        family->nested_ns += path->total_ns;
        family->nested_overhead_ns += path->total_overhead_ns;
    }
    member->open += is_entering ? 1 : -1;
    family->family_open += is_entering ? 1 : -1;
}

static bool measure_nesting(sqlite3 *database, GError **error)
{
    g_autoptr(Paths) paths = paths_load(database, 0, error);
    if (!paths)
        return false;
    g_autofree struct member *members = g_new0(struct member, paths->functions);
    g_autoptr(sqlite3_stmt) kin = query_named(database, top_sql, "kin", error);
    query_bind_integer(kin, ":end", paths->functions);
    while (query_next(kin, error))
        members[query_integer(kin, 0)].family = (uint32_t)query_integer(kin, 1);
    paths_walk(paths, find_nesting, members);

    struct rows *rows = rows_begin(database, "nested", error);
    for (uint32_t id = 1; id < paths->functions; id++) {
        if (members[id].nested_ns)
            ROWS_INTEGERS(rows, id, members[id].nested_ns, members[id].nested_overhead_ns);
    }
    return rows_end(rows);
}

/* may_be_repeat(name): whether it was asked about one with that hash before. GROUP BY would
 * sort all the names. */
static void sql_may_be_repeat(sqlite3_context *context, int argc G_GNUC_UNUSED,
                              sqlite3_value **argv)
{
    const char *name = (const char *)sqlite3_value_text(argv[0]);
    void *hash = GSIZE_TO_POINTER(name ? XXH3_64bits(name, strlen(name)) : 0);
    sqlite3_result_int(context, !g_hash_table_add(sqlite3_user_data(context), hash));
}

bool top_prepare(sqlite3 *database, enum top_grouping grouping, GError **error)
{
    if (sqlite3_create_function_v2(database, "may_be_repeat", 1, SQLITE_UTF8,
                                   g_hash_table_new(NULL, NULL), sql_may_be_repeat, NULL, NULL,
                                   (GDestroyNotify)g_hash_table_unref) != SQLITE_OK)
        query_fail(database, error);
    query_execute_named(database, top_sql, "families", error);
    if (grouping != TOP_SPLIT && query_execute_named(database, top_sql, "join_families", error) &&
        sqlite3_changes(database) > 0 && grouping == TOP_FAMILIES)
        measure_nesting(database, error);
    return query_execute_named(database, top_sql, "sum_families", error);
}

static sqlite3_stmt *with_options(sqlite3 *database, const char *name,
                                  const struct top_options *options, GError **error)
{
    sqlite3_stmt *statement = query_named(database, top_sql, name, error);
    query_bind_text(statement, ":sort", options->sort);
    query_bind_integer(statement, ":rows", options->rows ? options->rows : -1);
    query_bind_integer(statement, ":split", options->split);
    return statement;
}

static void choose_leaders(sqlite3 *database, const struct top_options *options, GError **error)
{
    g_autoptr(sqlite3_stmt) choice = with_options(database, "choose_leaders", options, error);
    query_next(choice, error);
}

sqlite3_stmt *top_query(sqlite3 *database, const struct top_options *options, GError **error)
{
    choose_leaders(database, options, error);
    return with_options(database, "top", options, error);
}

bool top_is_resolved(sqlite3 *database, GError **error)
{
    g_autoptr(sqlite3_stmt) verdict = query_named(database, top_sql, "is_resolved", error);
    return query_next(verdict, error) && query_integer(verdict, 0);
}

bool top_print(const struct report *report, const struct top_options *options, GError **error)
{
    bool by_cpu = g_str_equal(options->sort, "cpu");
    const struct table_column self = {"self_ns", "self", COLUMN_TIME, .doubt = "unresolved"};
    const struct table_column cpu = {"cpu_ns", "on CPU", COLUMN_TIME, .is_optional = !by_cpu};
    const struct table_column columns[] = {
        by_cpu ? cpu : self,
        {"percent", "share", COLUMN_PERCENT, .is_spare = true},
        by_cpu ? self : cpu,
        {"total_ns", "total", COLUMN_TIME, .doubt = "total_unresolved",
         .is_spare = !g_str_equal(options->sort, "total")},
        {"calls", "calls", COLUMN_COUNT, .is_spare = !g_str_equal(options->sort, "calls")},
        {"p99_ns", "p99", COLUMN_TIME, .is_optional = !g_str_equal(options->sort, "p99")},
        {"max_ns", "max", COLUMN_TIME, .is_optional = !g_str_equal(options->sort, "max")},
        {"shown_name", "function", .kind = COLUMN_TEXT},
        {0},
    };
    sqlite3 *database = report->database;
    if (by_cpu &&
        query_value(database, "SELECT count(*) AND NOT count(off_cpu_ns) FROM function_stats",
                    error) > 0)
        return error_fail(error,
                          "%s: it does not say when threads were on the CPU; make it with "
                          "'tranalyze record --off-cpu'",
                          report->path);
    top_prepare(database, options->split ? TOP_SPLIT : TOP_FAMILIES, error);
    choose_leaders(database, options, error);
    query_execute_named(database, top_sql, "measure_leaders", error);
    g_autoptr(sqlite3_stmt) top = with_options(database, "top", options, error);
    if (!table_print(top, report->format, columns, error) || report->format != TABLE_TEXT)
        return !*error;

    int64_t all = query_value(database, "SELECT all_rows FROM whole", error);
    if (options->rows && all > options->rows)
        report_note(report, "%d of %s functions; -n 0 shows all.", options->rows,
                    text_count(all).text);
    if (query_value(database, "SELECT count(*) FROM kin", error) > 0)
        report_note(report, "[N] sums N overloads or instances; --split shows each.");
    if (by_cpu && query_value(database,
                              "SELECT count(*) FROM anomalies WHERE kind = 'unmeasured' "
                              "AND detail LIKE '%off the CPU%'",
                              error) > 0)
        report_note(report,
                    "Some time off the CPU was not measured; the table anomalies says why.");
    if (!top_is_resolved(database, error) && !*error)
        report_note(report, "The leaders are unresolved, so do not trust this order: "
                            "'tranalyze advise' tells what to leave untraced.");
    return !*error;
}
