/* Judges each function's change against the noise between runs, and prints the result. */
#include "analyzer/diff/changes.h"

#include "analyzer/diff/changes.sql.h"
#include "analyzer/diff/noise.h"
#include "analyzer/report/terminal.h"
#include "formats/text.h"

#include <math.h>
#include <stdlib.h>

/* The chance of any false alarm in one comparison, shared out among the functions judged. */
#define FALSE_ALARMS 0.01
/* A function's time is judged if, on either side, it is this much of the run. */
#define LEAST_SHARE 0.01
#define LISTED_NAMES 10

const char *const measure_names[MEASURES] = {"calls", "self", "total"};

/* A row for each match, and a last one for the whole run. */
struct figures {
    const struct comparison *comparison;
    size_t rows;
    double *values; /* by row, measure and run; each side's are sorted */
    double *errors; /* by row: that of the judged measure, as the mean of the new runs' */
};

struct verdict {
    const char *status;
    bool is_over;
};

static double *values_of(const struct figures *figures, size_t row, enum measure measure)
{
    return &figures->values[(row * MEASURES + measure) * figures->comparison->count];
}

static struct sample sample_of(const struct figures *figures, size_t row, enum measure measure,
                               enum side side)
{
    size_t old_count = figures->comparison->old_count;
    const double *values = values_of(figures, row, measure);
    return side == SIDE_OLD
               ? (struct sample){values, old_count}
               : (struct sample){values + old_count, figures->comparison->count - old_count};
}

static double median_of(const struct figures *figures, size_t row, enum measure measure,
                        enum side side)
{
    return noise_median(sample_of(figures, row, measure, side));
}

static void read_run(struct figures *figures, size_t run, enum measure by, GError **error)
{
    const struct comparison *comparison = figures->comparison;
    double weight =
        run < comparison->old_count ? 0 : 1.0 / (double)(comparison->count - comparison->old_count);
    g_autoptr(sqlite3_stmt) row =
        query_named(comparison->runs[run].database, changes_sql, "figures", error);
    while (query_next(row, error)) {
        const struct match *match = matching_find(comparison->matching, run, query_integer(row, 0));
        if (!match)
            continue;
        for (enum measure measure = 0; measure < MEASURES; measure++) {
            values_of(figures, match->index, measure)[run] +=
                sqlite3_column_double(row, 1 + (int)measure);
            /* Totals overlap; the whole run's is the sum of the self times. */
            values_of(figures, figures->rows - 1, measure)[run] +=
                sqlite3_column_double(row, 1 + (int)MIN(measure, MEASURE_SELF));
        }
        figures->errors[match->index] +=
            weight * sqlite3_column_double(row, 1 + MEASURES + (int)by);
        figures->errors[figures->rows - 1] +=
            weight * sqlite3_column_double(row, 1 + MEASURES + (int)MIN(by, MEASURE_SELF));
    }
}

static int compare_values(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void read_figures(struct figures *figures, enum measure by, GError **error)
{
    for (size_t run = 0; run < figures->comparison->count; run++)
        read_run(figures, run, by, error);
    for (size_t i = 0; i < figures->rows * MEASURES * SIDES; i++) {
        struct sample sample =
            sample_of(figures, i / SIDES / MEASURES, i / SIDES % MEASURES, i % SIDES);
        qsort((void *)sample.values, sample.count, sizeof *sample.values, compare_values);
    }
}

static bool is_steady(struct sample sample)
{
    return sample.values[0] == sample.values[sample.count - 1];
}

/* Why a row's time is not judged, or NULL. */
static const char *reason_to_pass(const struct figures *figures, size_t row, enum measure by)
{
    if (by == MEASURE_CALLS)
        return NULL;
    bool is_small = true;
    for (enum side side = 0; side < SIDES; side++)
        is_small &= median_of(figures, row, by, side) <
                    LEAST_SHARE * median_of(figures, figures->rows - 1, by, side);
    if (is_small)
        return "small";
    double most = MAX(median_of(figures, row, by, SIDE_OLD), median_of(figures, row, by, SIDE_NEW));
    return most <= figures->errors[row] ? "unresolved" : NULL;
}

/* The rows in which chance could raise an alarm. */
static double count_tests(const struct figures *figures, enum measure by)
{
    double tests = 0;
    for (size_t row = 0; row < figures->rows; row++)
        tests += !reason_to_pass(figures, row, by) &&
                 !(is_steady(sample_of(figures, row, by, SIDE_OLD)) &&
                   is_steady(sample_of(figures, row, by, SIDE_NEW)));
    return MAX(tests, 1);
}

static struct verdict judge(const struct figures *figures, size_t row, double tests,
                            const struct changes_options *options)
{
    struct sample old = sample_of(figures, row, options->by, SIDE_OLD);
    struct sample new = sample_of(figures, row, options->by, SIDE_NEW);
    double before = noise_median(old), after = noise_median(new);
    if (before == after)
        return (struct verdict){"same", false};
    const char *reason = reason_to_pass(figures, row, options->by);
    if (reason)
        return (struct verdict){reason, false};
    /* So that a figure of 0 has a logarithm. */
    double offset = 0.01 * MAX(before, after);
    double chance =
        after > before ? noise_chance(old, new, offset) : noise_chance(new, old, offset);
    if (chance > FALSE_ALARMS / tests)
        return (struct verdict){"noise", false};
    return (struct verdict){after > before ? "grew" : "shrank",
                            isfinite(options->limit_percent) &&
                                100 * (after - before) > options->limit_percent * before};
}

static void bind_row(sqlite3_stmt *add, const struct figures *figures, size_t row, enum measure by)
{
    static const char *const parameters[SIDES][MEASURES] = {
        {":old_calls", ":old_self", ":old_total"}, {":new_calls", ":new_self", ":new_total"}};
    for (enum side side = 0; side < SIDES; side++) {
        for (enum measure measure = 0; measure < MEASURES; measure++)
            query_bind_integer(add, parameters[side][measure],
                               llround(median_of(figures, row, measure, side)));
    }
    double before = median_of(figures, row, by, SIDE_OLD);
    double growth = median_of(figures, row, by, SIDE_NEW) - before;
    query_bind_real(add, ":growth", growth);
    if (before > 0)
        query_bind_real(add, ":change_percent", 100 * growth / before);
}

static void store_functions(sqlite3 *database, const struct figures *figures, double tests,
                            const struct changes_options *options, GError **error)
{
    query_execute_named(database, changes_sql, "create", error);
    query_execute(database, "SAVEPOINT changes", error);
    g_autoptr(sqlite3_stmt) add = query_named(database, changes_sql, "add", error);
    for (size_t row = 0; row + 1 < figures->rows && add; row++) {
        const struct match *match = matching_at(figures->comparison->matching, row);
        /* A new function has no ratio. What it adds counts in the whole run's. */
        struct verdict verdict = {match->has_run[SIDE_NEW] ? "new" : "vanished", false};
        if (match->has_run[SIDE_OLD] && match->has_run[SIDE_NEW])
            verdict = judge(figures, row, tests, options);
        sqlite3_clear_bindings(add);
        bind_row(add, figures, row, options->by);
        query_bind_text(add, ":name", match->name);
        query_bind_text(add, ":signature", match->signature);
        query_bind_text(add, ":file", match->file);
        query_bind_integer(add, ":line", match->line);
        query_bind_text(add, ":status", verdict.status);
        query_bind_integer(add, ":is_over", verdict.is_over);
        query_next(add, error);
    }
    query_execute(database, "RELEASE changes", error);
}

static void print_table(sqlite3 *database, const struct report *report,
                        const struct changes_options *options, GError **error)
{
    bool is_total = options->by == MEASURE_TOTAL, is_calls = options->by == MEASURE_CALLS;
    g_autofree char *heading = g_strdup_printf("%s change", measure_names[options->by]);
    const struct table_column columns[] = {
        {"old_calls", "old calls", COLUMN_COUNT, .is_optional = !is_calls},
        {"new_calls", "new calls", COLUMN_COUNT, .is_optional = !is_calls},
        {is_total ? "old_total_ns" : "old_self_ns", is_total ? "old total" : "old self",
         COLUMN_TIME, .is_optional = is_calls},
        {is_total ? "new_total_ns" : "new_self_ns", is_total ? "new total" : "new self",
         COLUMN_TIME, .is_optional = is_calls},
        {"shown_change", heading, .kind = COLUMN_TEXT},
        {"shown_name", "function", .kind = COLUMN_TEXT},
        {0},
    };
    report_define_place(database, error);
    g_autoptr(sqlite3_stmt) rows = query_named(database, changes_sql, "rows", error);
    query_bind_integer(rows, ":rows", options->rows);
    table_print(rows, report->format, columns, error);
}

static void print_names(sqlite3 *database, const struct report *report, const char *status,
                        GError **error)
{
    g_autoptr(sqlite3_stmt) names = query_named(database, changes_sql, "names", error);
    query_bind_text(names, ":status", status);
    query_bind_integer(names, ":rows", LISTED_NAMES);
    int64_t count = query_next(names, error) ? query_integer(names, 0) : 0;
    if (count)
        report_note(report, "%s %s: %s%s", text_count(count).text, status, query_text(names, 1),
                    count > LISTED_NAMES ? ", ..." : "");
}

static void print_whole(const struct figures *figures, const struct report *report)
{
    struct number_text calls[SIDES], times[SIDES];
    for (enum side side = 0; side < SIDES; side++) {
        size_t row = figures->rows - 1;
        calls[side] = text_count(llround(median_of(figures, row, MEASURE_CALLS, side)));
        times[side] = text_duration(llround(median_of(figures, row, MEASURE_SELF, side)));
    }
    const struct comparison *comparison = figures->comparison;
    report_note(report, "The whole run: from %s to %s calls, and from %s to %s.", calls[0].text,
                calls[1].text, times[0].text, times[1].text);
    if (comparison->count > 2)
        report_note(report, "These are medians of %zu old and %zu new runs.", comparison->old_count,
                    comparison->count - comparison->old_count);
}

static void print_caveats(sqlite3 *database, const struct comparison *comparison,
                          const struct report *report, const struct changes_options *options,
                          GError **error)
{
    enum measure by = options->by;
    size_t fewest = MIN(comparison->old_count, comparison->count - comparison->old_count);
    if (by != MEASURE_CALLS && comparison->count == 2)
        report_note(report, "With one run a side the noise is unknown, and a change in time may be "
                            "nothing else. Give five a side: OLD... --vs NEW...");
    else if (by != MEASURE_CALLS && fewest < 5)
        report_note(report, "With so few runs only a large change stands out from the noise; give "
                            "five or more a side.");
    g_autoptr(sqlite3_stmt) drowned = query_named(database, changes_sql, "drowned", error);
    query_bind_real(drowned, ":limit", options->limit_percent);
    if (query_next(drowned, error) && query_integer(drowned, 0) > 0)
        report_note(report,
                    "Past the limit, but within the noise between runs: %s. More runs or "
                    "a quieter machine would tell.",
                    query_text(drowned, 1));
    int64_t unresolved =
        query_value(database, "SELECT count(*) FROM changes WHERE status = 'unresolved'", error);
    if (unresolved > 0)
        report_note(report,
                    "Not judged, being within the error in the hooks' cost: %s function%s. "
                    "'tranalyze advise' tells what to leave untraced.",
                    text_count(unresolved).text, unresolved == 1 ? "" : "s");
}

bool changes_print(const struct comparison *comparison, const struct report *report,
                   const struct changes_options *options, bool *is_over, GError **error)
{
    size_t rows = matching_count(comparison->matching) + 1;
    g_autofree double *values = g_new0(double, rows *MEASURES * comparison->count);
    g_autofree double *errors = g_new0(double, rows);
    struct figures figures = {comparison, rows, values, errors};
    read_figures(&figures, options->by, error);
    double tests = count_tests(&figures, options->by);
    sqlite3 *database = comparison->runs[0].database;
    store_functions(database, &figures, tests, options, error);
    print_table(database, report, options, error);
    int64_t over = query_value(database, "SELECT sum(is_over) FROM changes", error);
    if (*error)
        return false;

    if (report->format == TABLE_TEXT) {
        if (options->rows && (int64_t)rows - 1 > MAX(options->rows, over))
            report_note(report, "%s of %s functions; -n 0 shows all.",
                        text_count(MAX(options->rows, over)).text,
                        text_count((int64_t)rows - 1).text);
        print_names(database, report, "new", error);
        print_names(database, report, "vanished", error);
        print_whole(&figures, report);
    }
    print_caveats(database, comparison, report, options, error);

    bool is_whole_over = judge(&figures, rows - 1, tests, options).is_over;
    *is_over = over > 0 || is_whole_over;
    g_autofree char *functions =
        over > 0 ? g_strdup_printf("%s function%s%s", text_count(over).text, over == 1 ? "" : "s",
                                   is_whole_over ? " and " : "")
                 : g_strdup("");
    if (*is_over)
        terminal_warn("%s%s grew by more than %g%% in %s%s", functions,
                      is_whole_over ? "the whole run" : "", options->limit_percent,
                      measure_names[options->by], options->by == MEASURE_CALLS ? "" : " time");
    return !*error;
}
