/* Prints what ran, how it ended, where its time went, and what was irregular. */
#include "analyzer/report/summary.h"

#include "analyzer/report/anomalies.h"
#include "analyzer/report/caveats.h"
#include "analyzer/report/summary.sql.h"
#include "analyzer/report/terminal.h"
#include "analyzer/report/top.h"
#include "analyzer/report/totals.h"
#include "analyzer/report/tree.h"
#include "analyzer/store/meta.h"
#include "formats/text.h"

#include <stdio.h>
#include <string.h>

enum {
    MOST_ENDINGS = 3,
    MOST_FRAMES = 8,
    MOST_DETAILS = 2,
    LEADERS = 5,
    HOT_PATH_ROWS = 5,
    ROWS_AFTER_CRASH = 3,
    COMMAND_WIDTH = 60,
};

static void print_stack(sqlite3 *database, int64_t process, int64_t signal_thread, GError **error)
{
    g_autoptr(sqlite3_stmt) thread = query_named(database, summary_sql, "stopped_thread", error);
    query_bind_integer(thread, ":process", process);
    query_bind_integer(thread, ":thread", signal_thread);
    if (!query_next(thread, error))
        return;
    terminal_say(STYLE_PLAIN, "Open calls of %s, innermost first:", query_text(thread, 1));

    g_autoptr(sqlite3_stmt) frames = query_named(database, summary_sql, "stack", error);
    query_bind_integer(frames, ":thread", query_integer(thread, 0));
    for (int rows = 0; query_next(frames, error); rows++) {
        if (rows == MOST_FRAMES) {
            terminal_say(STYLE_DIM, "  and %s more, in the table open_frames",
                         text_count(sqlite3_column_int64(frames, 3) + 1).text);
            return;
        }
        g_autoptr(GString) line = g_string_new(query_text(frames, 0));
        if (query_integer(frames, 1) > 1)
            g_string_append_printf(line, ", %s times", text_count(query_integer(frames, 1)).text);
        if (query_text(frames, 2))
            g_string_append_printf(line, ", called at %s", query_text(frames, 2));
        terminal_say(STYLE_PLAIN, "  %s", line->str);
    }
}

static void print_ending(sqlite3_stmt *row, bool is_growing)
{
    int64_t pid = query_integer(row, 1), exit_code = query_integer(row, 2);
    int64_t signal = query_integer(row, 3), life_ns = query_integer(row, 5);
    g_autofree char *command = text_inert(query_text(row, 0) ? query_text(row, 0) : "The program");
    g_autofree char *shortened = text_shortened(command, COMMAND_WIDTH);
    g_autoptr(GString) line = g_string_new(shortened);
    int64_t rank = query_integer(row, 10);
    if (pid != UNKNOWN && rank != UNKNOWN)
        g_string_append_printf(line, " (rank %jd, pid %jd)", (intmax_t)rank, (intmax_t)pid);
    else if (pid != UNKNOWN)
        g_string_append_printf(line, " (pid %jd)", (intmax_t)pid);

    const char *signal_name = signal == (int)signal ? sigabbrev_np((int)signal) : NULL;
    bool is_known = signal != UNKNOWN || exit_code != UNKNOWN;
    if (signal_name)
        g_string_append_printf(line, " was killed by SIG%s (%s)", signal_name,
                               sigdescr_np((int)signal));
    else if (signal != UNKNOWN)
        g_string_append_printf(line, " was killed by signal %jd", (intmax_t)signal);
    else if (exit_code != UNKNOWN)
        g_string_append_printf(line, " exited with status %jd", (intmax_t)exit_code);
    else
        g_string_append(line, " was traced");
    if (life_ns != UNKNOWN)
        g_string_append_printf(line, " %s %s", is_known ? "after" : "for",
                               text_duration(life_ns).text);

    if (sqlite3_column_int(row, 6))
        g_string_append(line, ", and then became another program");
    else if (!is_known && is_growing)
        g_string_append(line, ", and is still running");
    else if (!is_known && pid != UNKNOWN && !sqlite3_column_int(row, 9))
        g_string_append(line, "; its end was not recorded, as after SIGKILL");
    terminal_say(signal != UNKNOWN ? STYLE_ALARM : STYLE_BOLD, "%s.", line->str);
}

/* Returns whether a signal ended some process. */
static bool print_endings(sqlite3 *database, GError **error)
{
    bool is_growing = meta_number(database, "source_growing", error) != 0, has_crash = false;
    g_autoptr(sqlite3_stmt) row = query_named(database, summary_sql, "endings", error);
    for (int rows = 0; query_next(row, error); rows++) {
        if (rows == MOST_ENDINGS) {
            terminal_say(STYLE_PLAIN,
                         "The table processes has %s more that ended badly or ran first.",
                         text_count(query_integer(row, 7) - rows).text);
            break;
        }
        print_ending(row, is_growing);
        if (rows == 0 && query_integer(row, 3) != UNKNOWN) {
            has_crash = true;
            print_stack(database, query_integer(row, 8), query_integer(row, 4), error);
        }
    }
    return has_crash;
}

static void append_count(GString *line, const char *before, int64_t count, const char *noun)
{
    const char *plural = g_str_has_suffix(noun, "s") ? "es" : "s";
    g_string_append_printf(line, "%s%s %s%s", before, text_count(count).text, noun,
                           count == 1 ? "" : plural);
}

static void print_extent(sqlite3_stmt *extent, const char *database_path)
{
    g_autoptr(GString) line = g_string_new(NULL);
    append_count(line, "", query_integer(extent, 0), "call");
    append_count(line, " of ", query_integer(extent, 1), "function");
    append_count(line, " in ", query_integer(extent, 2), "thread");
    if (query_integer(extent, 3) > 0)
        append_count(line, " and ", query_integer(extent, 3), "fiber");
    if (query_integer(extent, 4) > 1)
        append_count(line, " of ", query_integer(extent, 4), "process");
    if (query_integer(extent, 4) > 1 && query_integer(extent, 6) != UNKNOWN)
        g_string_append_printf(line, ", over %s", text_duration(query_integer(extent, 6)).text);
    terminal_say(STYLE_PLAIN, "%s: %s.", database_path, line->str);
}

static void print_unresolved(sqlite3 *database, GError **error)
{
    g_autoptr(GString) clear = g_string_new(NULL);
    g_autoptr(sqlite3_stmt) row = query_named(database, summary_sql, "clear_leaders", error);
    while (query_next(row, error))
        g_string_append_printf(clear, "%s %s (%s)",
                               clear->len ? "," : " Clear of that:", query_text(row, 0),
                               text_duration(query_integer(row, 1)).text);
    terminal_say(STYLE_PLAIN,
                 "The hottest functions are unresolved: the hooks drown their work.%s%s",
                 clear->str, clear->len ? "." : "");
}

/* Where the hooks drown the leaders, counts are all that can be ranked truthfully. */
static void print_leaders(sqlite3 *database, bool is_resolved, int rows, GError **error)
{
    static const struct table_column by_time[] = {
        {"self_ns", "self", COLUMN_TIME, .doubt = "unresolved"},
        {"percent", "share", .kind = COLUMN_PERCENT},
        {"calls", "calls", .kind = COLUMN_COUNT},
        {"shown_name", "hottest functions", .kind = COLUMN_TEXT},
        {0},
    };
    static const struct table_column by_calls[] = {
        {"calls", "calls", .kind = COLUMN_COUNT},
        {"shown_name", "most called functions", .kind = COLUMN_TEXT},
        {0},
    };
    if (!is_resolved)
        print_unresolved(database, error);
    struct top_options options = {.sort = is_resolved ? "self" : "calls", .rows = rows};
    g_autoptr(sqlite3_stmt) top = top_query(database, &options, error);
    table_print(top, TABLE_TEXT, is_resolved ? by_time : by_calls, error);
}

static void print_anomalies(sqlite3 *database, GError **error)
{
    g_auto(GStrv) caveats = caveats_list(database, CAVEATS_OF_THE_BUILD, error);
    for (char **caveat = caveats; *caveat; caveat++)
        terminal_say(STYLE_ALARM, "%s", *caveat);
    static const enum style by_gravity[] = {STYLE_ALARM, STYLE_PLAIN, STYLE_DIM};
    anomalies_define(database, error);
    g_autoptr(sqlite3_stmt) row = query_named(database, summary_sql, "anomalies", error);
    query_bind_integer(row, ":most", MOST_DETAILS);
    while (query_next(row, error)) {
        g_autoptr(GString) line = g_string_new(query_text(row, 1));
        if (query_integer(row, 2) > 0)
            g_string_append_printf(line, "; the table anomalies has %s more of this kind",
                                   text_count(query_integer(row, 2)).text);
        terminal_say(by_gravity[query_integer(row, 0)], "%s.", line->str);
    }
    g_autoptr(sqlite3_stmt) kept = query_named(database, summary_sql, "kept", error);
    if (query_next(kept, error) && query_text(kept, 1))
        terminal_say(STYLE_DIM, "Totals count every call; kept_calls has %s (%s).",
                     text_count(query_integer(kept, 0)).text, query_text(kept, 1));
}

/* Prints the rankings and the tracer's share. Returns the command to try next. */
static const char *print_times(sqlite3 *database, double hooks_share, bool has_crash,
                               GError **error)
{
    struct correction correction = correction_install(database, false, error);
    top_prepare(database, TOP_FAMILIES_NO_TOTALS, error);
    bool is_resolved = top_is_resolved(database, error);
    if (*error)
        return NULL;
    putchar('\n');
    print_leaders(database, is_resolved, has_crash ? ROWS_AFTER_CRASH : LEADERS, error);
    putchar('\n');
    if (!is_resolved)
        correction = correction_install(database, true, error);
    tree_print_hot_path(database, &correction, has_crash ? ROWS_AFTER_CRASH : HOT_PATH_ROWS, error);
    putchar('\n');
    if (correction.call_ns > 0)
        terminal_say(STYLE_PLAIN, "The tracer's hooks took %s%.0f%% of the time, %.0f ns a call%s.",
                     hooks_share < 0.01 ? "under " : "", MAX(1, 100 * hooks_share),
                     correction.call_ns, is_resolved ? "; that is taken out above" : "");
    g_autofree char *remark = totals_waiting_remark(database, error);
    if (remark)
        terminal_say(STYLE_PLAIN, "%s", remark);
    if (has_crash)
        return "replay --last 20";
    if (query_value(database, "SELECT count(DISTINCT rank) FROM processes", error) > 1)
        return "ranks";
    if (query_value(database, "SELECT count(*) FROM tests", error) > 0)
        return "tests";
    return is_resolved ? "top" : "advise";
}

static const char *why_no_calls(sqlite3 *database, GError **error)
{
    /* The anomalies, which follow, then give the cause. */
    if (query_value(database, "SELECT count(*) FROM anomalies WHERE kind IN ('partial', 'lost')",
                    error) > 0)
        return "No call was recorded.";
    return "No call was recorded; was the program built with -finstrument-functions? "
           "Plain -pg is not enough.";
}

bool summary_print(sqlite3 *database, const char *database_path, const char *typed_path,
                   GError **error)
{
    report_define_place(database, error);
    bool has_crash = print_endings(database, error);
    g_autoptr(sqlite3_stmt) extent = query_named(database, summary_sql, "extent", error);
    if (!query_next(extent, error))
        return false;
    print_extent(extent, database_path);
    bool has_functions = query_integer(extent, 1) > 0;
    double hooks_share = sqlite3_column_double(extent, 5);
    sqlite3_reset(extent);
    g_autofree char *narrowing = meta_text(database, "narrowing", error);
    if (narrowing)
        terminal_say(STYLE_PLAIN, REPORT_NARROWED, narrowing);

    const char *next = has_functions ? print_times(database, hooks_share, has_crash, error) : NULL;
    if (!has_functions && query_value(database, "SELECT count(*) FROM probes", error) > 0)
        next = "probes";
    else if (!has_functions && query_value(database, "SELECT count(*) FROM marks", error) > 0)
        next = "replay";
    else if (!has_functions)
        terminal_say(STYLE_PLAIN, "%s",
                     narrowing ? "No call passes these options." : why_no_calls(database, error));
    print_anomalies(database, error);
    g_autofree char *no_option = g_strconcat(*typed_path == '-' ? "./" : "", typed_path, NULL);
    g_autofree char *file = text_shell_word(no_option);
    bool is_default = strcmp(typed_path, REPORT_DEFAULT_TRACE) == 0;
    if (next && !*error)
        terminal_say(STYLE_BOLD, "Next: tranalyze %s%s%s", next, is_default ? "" : " ",
                     is_default ? "" : file);
    return !*error;
}
