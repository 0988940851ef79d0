/* An empty filter makes both runners run everything, so "none" and "all" are always spelt out. */
#include "analyzer/reach/filters.h"

#include "analyzer/reach/ctest.h"
#include "analyzer/reach/reports.sql.h"
#include "analyzer/report/terminal.h"
#include "formats/text.h"

#include <stdio.h>
#include <string.h>

enum {
    GTEST_MAX_BYTES = 120000, /* Linux takes 128 KiB in one argument */
    CTEST_MAX_BYTES = 16000,  /* CMake compiles an expression into at most 64 KiB */
};

static GPtrArray *texts_of(sqlite3 *database, const char *query, GError **error)
{
    GPtrArray *texts = g_ptr_array_new_null_terminated(1, g_free, true);
    g_autoptr(sqlite3_stmt) row = query_named(database, reports_sql, query, error);
    while (query_next(row, error))
        g_ptr_array_add(texts, g_strdup(query_text(row, 0)));
    return texts;
}

static char *gtest_patterns(sqlite3 *database, const char *query, GError **error)
{
    g_autoptr(GPtrArray) patterns = texts_of(database, query, error);
    return g_strjoinv(":", (char **)patterns->pdata);
}

static char *too_long(const char *everything)
{
    terminal_warn("a filter of these tests is longer than the runner takes, so this one runs all");
    return g_strdup(everything);
}

/* Only a filter of what to leave out also runs the tests that the trace does not know. */
static char *gtest_filter(sqlite3 *database, struct choice choice, GError **error)
{
    if (choice.is_everything)
        return g_strdup("*");
    g_autofree char *chosen = gtest_patterns(database, "chosen_gtests", error);
    if (!choice.may_add_tests && strlen(chosen) <= GTEST_MAX_BYTES)
        return g_strdup(*chosen ? chosen : "-*");
    g_autofree char *others = gtest_patterns(database, "other_gtests", error);
    if (strlen(others) > GTEST_MAX_BYTES)
        return too_long("*");
    return *others ? g_strconcat("-", others, NULL) : g_strdup("*");
}

/* CTest spells instances in its own way, so the words of a pattern need only come in order. */
static void append_expression(GString *expression, const char *name, bool is_pattern)
{
    g_string_append(expression, expression->len ? "|" : "");
    bool is_loose = is_pattern && strpbrk(name, "*?");
    for (; *name && !(is_pattern && *name == ':'); name++) {
        if (is_loose && strchr("*?/.", *name))
            g_string_append(expression, g_str_has_suffix(expression->str, ".*") ? "" : ".*");
        else if (g_ascii_iscntrl(*name))
            g_string_append_c(expression, '.');
        else
            g_string_append_printf(expression, strchr("\\^$.[]|()*+?", *name) ? "\\%c" : "%c",
                                   *name);
    }
    g_string_append(expression, is_loose ? "" : "$");
}

/* Adds the tests that CTest has under names that the expression does not yet match. */
static void append_listed(GString *expression, sqlite3 *database, const GPtrArray *chosen_programs,
                          GError **error)
{
    g_autoptr(GPtrArray) programs = texts_of(database, "programs", error);
    g_autofree char *filter = gtest_patterns(database, "chosen_gtests", error);
    g_auto(GStrv) patterns = g_strsplit(filter, ":", -1);
    g_auto(GStrv) names = ctest_names(&(struct ctest_question){
        (char **)programs->pdata, (char **)chosen_programs->pdata, patterns});
    g_autoptr(GRegex) so_far = g_regex_new(expression->str, G_REGEX_RAW, 0, NULL);
    for (char **name = names; *name; name++)
        if (!so_far || !g_regex_match(so_far, *name, 0, NULL))
            append_expression(expression, *name, false);
}

static char *ctest_expression(sqlite3 *database, struct choice choice, GError **error)
{
    if (choice.is_everything || choice.may_add_tests)
        return g_strdup(".");
    g_autoptr(GString) expression = g_string_new(NULL);
    g_autoptr(GPtrArray) patterns = texts_of(database, "chosen_gtests", error);
    g_autoptr(GPtrArray) names = texts_of(database, "other_chosen_names", error);
    g_autoptr(GPtrArray) programs = texts_of(database, "chosen_programs", error);
    for (guint i = 0; i < patterns->len; i++)
        append_expression(expression, patterns->pdata[i], true);
    for (guint i = 0; i < names->len; i++)
        append_expression(expression, names->pdata[i], false);
    /* A whole program is often one test to CTest, under the program's name. */
    for (guint i = 0; i < programs->len; i++) {
        g_autofree char *name = g_path_get_basename(programs->pdata[i]);
        append_expression(expression, name, false);
    }
    if (expression->len <= CTEST_MAX_BYTES)
        append_listed(expression, database, programs, error);
    if (expression->len > CTEST_MAX_BYTES)
        return too_long(".");
    return g_strdup(expression->len ? expression->str : "^$");
}

bool filters_print(sqlite3 *database, struct choice choice, enum filter_format format,
                   GError **error)
{
    if (format == FILTER_NAMES) {
        g_autoptr(GPtrArray) names = texts_of(database, "chosen_names", error);
        for (guint i = 0; i < names->len && !*error; i++) {
            g_autofree char *name = text_inert(names->pdata[i]);
            puts(name);
        }
        return !*error;
    }
    g_autofree char *filter = format == FILTER_GTEST ? gtest_filter(database, choice, error)
                                                     : ctest_expression(database, choice, error);
    if (!*error)
        puts(filter);
    return !*error;
}
