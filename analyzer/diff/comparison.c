/* Opens the runs of both sides. */
#include "analyzer/diff/comparison.h"

#include "analyzer/report/terminal.h"
#include "analyzer/select/pattern.h"
#include "analyzer/store/meta.h"

/* A function to hide may well be in one build only. Those that are in this one join `found`. */
static void drop_absent(char **patterns, const struct catalog *catalog, GHashTable *found)
{
    char **kept = patterns;
    for (; patterns && *patterns; patterns++) {
        char *pattern = g_steal_pointer(patterns);
        g_autoptr(GPtrArray) functions = pattern_find(pattern, catalog, NULL);
        if (functions) {
            g_hash_table_add(found, g_strdup(pattern));
            *kept++ = pattern;
        } else {
            g_free(pattern);
        }
    }
}

static bool narrow(struct report *run, const char *typed, GHashTable *found, GError **error)
{
    /* The database's own narrowing comes second, as it does for any report. */
    g_autofree char *stored = selection_options(&run->selection);
    selection_clear(&run->selection);
    run->selection = (struct selection){0};
    struct selection *selection = &run->selection;
    if (!report_catalog(run, error) || !selection_inherit(selection, typed, error))
        return false;
    drop_absent(selection->skip, run->catalog, found);
    if (selection->skip && !*selection->skip)
        g_clear_pointer(&selection->skip, g_strfreev);
    run->is_narrower = !selection_is_empty(selection);
    if (!selection_parse(selection, error) || !selection_check(selection, run->catalog, error)) {
        g_prefix_error(error, "%s: ", run->path);
        return false;
    }
    return (!stored || selection_inherit(selection, stored, error)) && report_narrow(run, error);
}

static bool narrow_all(struct comparison *comparison, const struct selection *selection,
                       GError **error)
{
    g_autofree char *typed = selection_options(selection);
    g_autoptr(GHashTable) found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; typed && i < comparison->count; i++) {
        if (!narrow(&comparison->runs[i], typed, found, error))
            return false;
    }
    for (char **pattern = selection->skip; pattern && *pattern; pattern++) {
        /* For its error, which suggests names. */
        if (!g_hash_table_contains(found, *pattern))
            return pattern_find(*pattern, comparison->runs[comparison->count - 1].catalog, error);
    }
    return true;
}

/* A run that came twice would pass for two that agree perfectly. */
static bool open_side(struct comparison *comparison, char *const *paths, size_t count,
                      GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < count; i++) {
        struct report *run = &comparison->runs[comparison->count++];
        if (!report_open(run, paths[i], error))
            return false;
        char *identity = meta_text(run->database, "source_identity", error);
        if (identity && !g_hash_table_add(seen, identity)) {
            terminal_warn("%s: this run is on its side already, and counts once", paths[i]);
            report_clear(run);
            *run = (struct report){0};
            comparison->count--;
        }
    }
    return !*error;
}

bool comparison_open(struct comparison *comparison, const struct report *options,
                     char *const *paths, size_t old_count, size_t count, bool raw, GError **error)
{
    comparison->runs = g_new0(struct report, count);
    if (!open_side(comparison, paths, old_count, error))
        return false;
    comparison->old_count = comparison->count;
    if (!open_side(comparison, paths + old_count, count - old_count, error) ||
        !narrow_all(comparison, &options->selection, error))
        return false;

    /* Taking the hooks out of only some runs would show as a change. */
    size_t corrected = 0;
    for (size_t i = 0; i < comparison->count; i++)
        corrected += correction_call_ns(comparison->runs[i].database, error) > 0;
    if (!raw && corrected > 0 && corrected < comparison->count) {
        terminal_warn("not every run tells what its hooks cost, so all times include that");
        raw = true;
    }
    g_autofree sqlite3 **databases = g_new(sqlite3 *, comparison->count);
    for (size_t i = 0; i < comparison->count; i++) {
        databases[i] = comparison->runs[i].database;
        comparison->runs[i].correction = correction_install(databases[i], raw, error);
    }
    comparison->matching = matching_new(databases, comparison->old_count, comparison->count, error);
    return comparison->matching;
}

void comparison_clear(struct comparison *comparison)
{
    g_clear_pointer(&comparison->matching, matching_free);
    for (size_t i = 0; i < comparison->count; i++)
        report_clear(&comparison->runs[i]);
    g_free(comparison->runs);
}
