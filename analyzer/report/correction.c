/* The model of the error in a corrected time. The page sums paths itself, so browser/figures.js
 * has the first and third functions too; it is given error_ratio, and a test compares the two. */
#include "analyzer/report/correction.h"

#include "analyzer/report/correction.sql.h"
#include "analyzer/store/meta.h"

/* The runtime times its hooks around empty calls, and measuring longer shrinks neither of
 * these errors. Amid real code, with caches and predictors shared, they can cost more. */
#define MAY_COST_MORE 0.3
/* And they can cost nothing at all: a processor runs a short body while it reads the clock,
 * so that a chain of multiplications as long as the hooks adds no time to an empty call. */
#define MAY_COST_LESS 1.0

int64_t correction_net_ns(const struct correction *correction, int64_t time_ns, int64_t overhead_ns)
{
    return correction->is_on ? time_ns - CLAMP(overhead_ns, 0, time_ns) : time_ns;
}

int64_t correction_margin_ns(const struct correction *correction, int64_t overhead_ns)
{
    double margin_ns = (double)overhead_ns * correction->error_ratio;
    return correction->is_on && margin_ns > 0 ? (int64_t)MIN(margin_ns, 0x1p62) : 0;
}

bool correction_is_unresolved(const struct correction *correction, int64_t time_ns,
                              int64_t overhead_ns)
{
    return correction->is_on && overhead_ns > 0 &&
           correction_net_ns(correction, time_ns, overhead_ns) <=
               correction_margin_ns(correction, overhead_ns);
}

static void sql_net(sqlite3_context *context, int argc G_GNUC_UNUSED, sqlite3_value **argv)
{
    sqlite3_result_int64(context,
                         correction_net_ns(sqlite3_user_data(context), sqlite3_value_int64(argv[0]),
                                           sqlite3_value_int64(argv[1])));
}

static void sql_margin(sqlite3_context *context, int argc G_GNUC_UNUSED, sqlite3_value **argv)
{
    sqlite3_result_int64(
        context, correction_margin_ns(sqlite3_user_data(context), sqlite3_value_int64(argv[0])));
}

static void sql_unresolved(sqlite3_context *context, int argc G_GNUC_UNUSED, sqlite3_value **argv)
{
    sqlite3_result_int(context, correction_is_unresolved(sqlite3_user_data(context),
                                                         sqlite3_value_int64(argv[0]),
                                                         sqlite3_value_int64(argv[1])));
}

/* A thread that is preempted loses time inside its hooks too, which their measured cost
 * leaves out. Sleep cannot be told from that, so the allowance has a ceiling. */
static double stretch(sqlite3 *database, GError **error)
{
    g_autoptr(sqlite3_stmt) row = query_named(database, correction_sql, "stretch", error);
    return query_next(row, error) ? sqlite3_column_double(row, 0) : 0;
}

double correction_call_ns(sqlite3 *database, GError **error)
{
    return meta_number(database, "hook_inside_ns", error) +
           meta_number(database, "hook_outside_ns", error);
}

struct correction correction_install(sqlite3 *database, bool raw, GError **error)
{
    struct correction correction = {.call_ns = correction_call_ns(database, error)};
    if (correction.call_ns > 0) {
        double spread = meta_number(database, "hook_spread_ns", error) / correction.call_ns;
        correction.is_on = !raw;
        double more = MAY_COST_MORE + CLAMP(spread, 0, 1) + stretch(database, error);
        correction.error_ratio = MAX(more, MAY_COST_LESS);
    }

    static const struct {
        const char *name;
        int arguments;
        void (*call)(sqlite3_context *, int, sqlite3_value **);
    } functions[] = {
        {"net", 2, sql_net}, {"margin", 1, sql_margin}, {"unresolved", 2, sql_unresolved}};
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        if (sqlite3_create_function_v2(database, functions[i].name, functions[i].arguments,
                                       SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                       g_memdup2(&correction, sizeof correction), functions[i].call,
                                       NULL, NULL, g_free) != SQLITE_OK)
            query_fail(database, error);
    }
    return correction;
}
