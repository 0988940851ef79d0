/* A change within a function chooses the tests that ran it. Any other chooses all that might
 * depend on it: a source file's test programs, or else every test. */
#include "analyzer/reach/changes.h"

#include "analyzer/reach/changes.sql.h"
#include "analyzer/report/caveats.h"
#include "analyzer/report/terminal.h"
#include "formats/diff.h"

#include <stdlib.h>
#include <string.h>

struct chooser {
    sqlite3 *database;
    GError **error;
    struct choice choice;
    GHashTable *files_by_name; /* by last component, a GPtrArray of the traced build's paths */
    GRegex *far_reaching, *compile_time, *new_test, *source, *prose, *test_data;
    sqlite3_stmt *spans, *touch, *add;
};

static void index_files(struct chooser *chooser)
{
    g_autoptr(sqlite3_stmt) row =
        query_named(chooser->database, changes_sql, "files", chooser->error);
    while (query_next(row, chooser->error)) {
        g_autofree char *name = g_path_get_basename(query_text(row, 0));
        GPtrArray *paths = g_hash_table_lookup(chooser->files_by_name, name);
        if (!paths)
            g_hash_table_insert(chooser->files_by_name, g_steal_pointer(&name),
                                paths = g_ptr_array_new_with_free_func(g_free));
        g_ptr_array_add(paths, g_strdup(query_text(row, 0)));
    }
}

static bool ends_with_path(const char *whole, const char *end)
{
    size_t before = strlen(whole) - strlen(end);
    return g_str_has_suffix(whole, end) && (before == 0 || whole[before - 1] == '/');
}

/* The one file of the traced build that the diff means, or NULL. */
static const char *find_file(const struct chooser *chooser, const char *path)
{
    while (g_str_has_prefix(path, "./"))
        path += 2;
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *here = realpath(path, NULL);
    g_autofree char *folder = realpath(".", NULL);
    const GPtrArray *known = g_hash_table_lookup(chooser->files_by_name, name);
    const char *found = NULL;
    guint count = 0;
    for (guint i = 0; known && i < known->len; i++) {
        const char *file = known->pdata[i];
        g_autofree char *there = g_path_is_absolute(file) ? realpath(file, NULL) : NULL;
        if (here && there && strcmp(here, there) == 0)
            return file;
        /* Both are in this tree, so they are two files, such as x.c and lib/x.c. */
        if (here && there && folder && g_str_has_prefix(there, folder) &&
            there[strlen(folder)] == '/')
            continue;
        if (ends_with_path(file, path) || ends_with_path(path, file)) {
            found = file;
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

static void run_on_file(struct chooser *chooser, const char *name, const char *file, bool *has_row)
{
    g_autoptr(sqlite3_stmt) statement =
        query_named(chooser->database, changes_sql, name, chooser->error);
    query_bind_text(statement, ":file", file);
    *has_row |= query_next(statement, chooser->error);
}

/* `file` is NULL if the traced build has no function from it. */
static void choose_widely(struct chooser *chooser, const char *what, const char *file)
{
    bool is_everything = !file || !g_regex_match(chooser->source, file, 0, NULL);
    if (!is_everything)
        run_on_file(chooser, "is_in_library", file, &is_everything);
    if (!is_everything) {
        run_on_file(chooser, "choose_programs", file, &is_everything);
        run_on_file(chooser, "has_tests", file, &chooser->choice.may_add_tests);
    }
    chooser->choice.is_everything |= is_everything;
    terminal_warn("%s, so every test%s is chosen", what,
                  is_everything ? "" : " of the programs that hold it");
}

/* Why the edit cannot be laid on traced functions alone, or NULL. */
static const char *place_edit(struct chooser *chooser, const struct diff_file *changed,
                              const struct diff_edit *edit, const char *file)
{
    /* Added lines are in a function if their neighbours on both sides are. */
    uint32_t first = edit->removed ? edit->line : edit->line - 1;
    uint32_t last = edit->removed ? edit->line + edit->removed - 1 : edit->line;
    bool is_within = false, is_unseen = false;
    query_bind_text(chooser->spans, ":file", file);
    query_bind_integer(chooser->spans, ":first", first);
    query_bind_integer(chooser->spans, ":last", last);
    while (query_next(chooser->spans, chooser->error)) {
        is_within |=
            query_integer(chooser->spans, 0) <= first && last <= query_integer(chooser->spans, 1);
        is_unseen |= !query_text(chooser->spans, 2);
        query_bind_text(chooser->touch, ":file", query_text(chooser->spans, 2));
        query_bind_integer(chooser->touch, ":line", query_integer(chooser->spans, 3));
        query_next(chooser->touch, chooser->error);
    }
    if (!is_within)
        return "is not within one traced function";
    if (is_unseen)
        return "is in a function that can run without a hook";
    g_autofree char *lines = g_utf8_make_valid(edit->lines->str, -1);
    if (g_regex_match(chooser->far_reaching, lines, 0, NULL) ||
        g_regex_match(chooser->new_test, lines, 0, NULL))
        return "reaches beyond its function";
    g_autofree char *hunk =
        g_utf8_make_valid(((GString *)changed->hunks->pdata[edit->hunk])->str, -1);
    return g_regex_match(chooser->compile_time, hunk, 0, NULL) ? "may be run by the compiler"
                                                               : NULL;
}

static void note_new_tests(struct chooser *chooser, const struct diff_edit *edit)
{
    g_autofree char *lines = g_utf8_make_valid(edit->lines->str, -1);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(chooser->new_test, lines, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *suite = g_match_info_fetch(match, 1);
        g_autofree char *name = g_match_info_fetch(match, 2);
        query_bind_text(chooser->add, ":suite", *suite ? suite : NULL);
        query_bind_text(chooser->add, ":name", name);
        query_next(chooser->add, chooser->error);
    }
}

static void choose_for_file(struct chooser *chooser, const struct diff_file *changed)
{
    g_autofree char *path = g_utf8_make_valid(changed->path, -1);
    const char *file = find_file(chooser, path);
    if (!file && g_regex_match(chooser->prose, path, 0, NULL) &&
        !g_regex_match(chooser->test_data, path, 0, NULL)) {
        terminal_warn("%s is documentation, so it chooses no test", path);
        return;
    }
    g_autofree char *what = NULL;
    guint others = 0;
    if (changed->as_whole || !file)
        what = g_strconcat(path, " ",
                           changed->as_whole ? changed->as_whole
                                             : "is not one known source of traced functions",
                           NULL);
    for (guint i = 0; i < changed->edits->len; i++) {
        const struct diff_edit *edit = &g_array_index(changed->edits, struct diff_edit, i);
        const char *reason =
            file && !changed->as_whole ? place_edit(chooser, changed, edit, file) : NULL;
        note_new_tests(chooser, edit);
        others += reason && what;
        if (reason && !what)
            what = g_strdup_printf("%s:%u %s", path, edit->line, reason);
    }
    g_autofree char *all = others ? g_strdup_printf("%s (with %u more such)", what, others) : NULL;
    /* A new file is in no program yet, though one of the same name may be. */
    if (what)
        choose_widely(chooser, all ? all : what,
                      g_strcmp0(changed->as_whole, "is new") == 0 ? NULL : file);
}

static void allow_for_gaps(struct chooser *chooser)
{
    g_auto(GStrv) caveats =
        caveats_list(chooser->database, CAVEATS_OF_MISSING_CALLS, chooser->error);
    if (*caveats)
        choose_widely(chooser, "the trace lacks calls, and perhaps whole tests", NULL);
    g_autoptr(sqlite3_stmt) row =
        query_named(chooser->database, changes_sql, "doubts", chooser->error);
    while (query_next(row, chooser->error))
        choose_widely(chooser, query_text(row, 0), NULL);
    g_autoptr(sqlite3_stmt) module =
        query_named(chooser->database, changes_sql, "without_lines", chooser->error);
    while (query_next(module, chooser->error))
        terminal_warn("%s has no source lines, so every test that ran it is chosen; build it with "
                      "-g, and analyze the trace before building again",
                      query_text(module, 0));
}

static GRegex *expression(const char *text)
{
    return g_regex_new(text, G_REGEX_MULTILINE, 0, NULL);
}

struct choice changes_choose(sqlite3 *database, const GPtrArray *files, GError **error)
{
    query_execute_named(database, changes_sql, "create", error);
    g_autoptr(GHashTable) files_by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    /* A brace in the first column ends a function, so what follows it is outside. */
    g_autoptr(GRegex) far_reaching =
        expression("^[-+](\\s*#\\s*(define|undef|include|pragma)\\b|}.*\\n[-+])|^\\+}");
    g_autoptr(GRegex) compile_time = expression("\\bconst(expr|eval)\\b");
    g_autoptr(GRegex) new_test =
        expression("^\\+.*?\\b(?|(?:TYPED_)?TEST(?:_[FP])?\\s*\\(\\s*(\\w+)\\s*,\\s*(\\w+)"
                   "|(?:START_TEST|cmocka_unit_test\\w*)\\s*\\(\\s*()(\\w+))");
    g_autoptr(GRegex) source = expression("\\.(c|cc|cpp|cxx|c\\+\\+|C)$");
    g_autoptr(GRegex) prose =
        expression("\\.(md|rst|adoc)$|(^|/)(README|NEWS|AUTHORS|COPYING|LICENSE|ChangeLog)$");
    g_autoptr(GRegex) test_data = expression("(?i)(test|spec|data|fixture|sample|corpus)[^/]*/");
    g_autoptr(sqlite3_stmt) spans = query_named(database, changes_sql, "spans", error);
    g_autoptr(sqlite3_stmt) touch = query_named(database, changes_sql, "touch", error);
    g_autoptr(sqlite3_stmt) add = query_named(database, changes_sql, "add", error);
    struct chooser chooser = {database,     error,    {0},    files_by_name, far_reaching,
                              compile_time, new_test, source, prose,         test_data,
                              spans,        touch,    add};
    if (files->len == 0)
        return chooser.choice;
    index_files(&chooser);
    for (guint i = 0; i < files->len && !*error; i++)
        choose_for_file(&chooser, files->pdata[i]);
    allow_for_gaps(&chooser);
    query_execute_named(database, changes_sql,
                        chooser.choice.is_everything ? "choose_all" : "choose_touched", error);
    return chooser.choice;
}
