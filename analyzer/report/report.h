/* How every report and export gets its input, and the options that they share.
 *
 *     g_auto(Report) report = {.is_table = true};
 *     report_add_options(&report, options);
 *     command_parse(...) && report_open(&report, argv[1], error) && report_narrow(&report, error)
 *
 * A report that reads the trace itself leaves out report_narrow, and gives narrow_new
 * selection_narrowing(&report.selection, report_catalog(&report, error), NULL). */
#ifndef ANALYZER_REPORT_REPORT_H
#define ANALYZER_REPORT_REPORT_H

#include "analyzer/report/correction.h"
#include "analyzer/report/table.h"
#include "analyzer/select/selection.h"

#define REPORT_DEFAULT_TRACE "trace.bin"
#define REPORT_NARROWED "The database is narrowed: it was made with %s."

typedef struct report {
    bool is_table;         /* it takes --csv and --json */
    bool reads_only_paths; /* so the stored ones can be narrowed, which is quicker than the trace */
    bool is_for_programs;  /* even as text, so remarks go to stderr */
    bool reads_tests;      /* which only the trace can narrow */
    const struct test_globs *test_globs; /* in place of the database's; or NULL */
    gboolean csv, json;

    /* From report_open. */
    enum table_format format;
    const char *path; /* as typed, or the default */
    sqlite3 *database;
    char *trace_path;           /* the database's very trace; NULL if that is gone */
    struct selection selection; /* the options, joined to those that the database was made with */
    bool is_narrower;           /* than the database */

    struct correction correction; /* for a report that installs one */
    struct catalog *catalog;      /* see report_catalog */
} Report;

void report_add_options(struct report *report, GOptionContext *options);

/* Sets `format` and parses the selection. report_open does this too. */
bool report_check_options(struct report *report, GError **error);

/* `path` is a trace, a database, or NULL for trace.bin. A trace's database is built if
 * it is missing or stale: in memory, if it cannot be written. Checks the selection,
 * and says how the report is narrowed. */
bool report_open(struct report *report, const char *path, GError **error);

/* If the options call for it, swaps `database` for a narrowed one in memory, with the same ids. */
bool report_narrow(struct report *report, GError **error);

/* The database's catalog, which the report owns. NULL on an error. */
struct catalog *report_catalog(struct report *report, GError **error);

/* A remark: with a table for people, and otherwise on stderr. */
void report_note(const struct report *report, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Gives the connection place(file, line), as in "parse.c:12". Errors stick. */
void report_define_place(sqlite3 *database, GError **error);

void report_clear(struct report *report);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Report, report_clear)

#endif
