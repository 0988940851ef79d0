/* Joins the roles, the parts, their owners and the inventory. */
#include "analyzer/suites/suites.h"

#include "analyzer/rebuild/machine.h"
#include "analyzer/select/pattern.h"
#include "analyzer/store/progress.h"
#include "analyzer/suites/inventory.h"
#include "analyzer/suites/owners.h"

static bool check_globs(const struct test_globs *globs, const struct catalog *catalog,
                        GError **error)
{
    if (!globs->of_phase[TEST_BODY] && !test_globs_are_empty(globs))
        return error_usage(error, "--setup and --teardown need --test, to name their tests");
    for (int phase = 0; phase < TEST_PHASES && !globs->are_remembered; phase++) {
        for (char **glob = globs->of_phase[phase]; glob && *glob; glob++) {
            g_autoptr(GPtrArray) found = pattern_find(*glob, catalog, error);
            if (!found)
                return false;
        }
    }
    return true;
}

static void read_parts(struct source *source, struct narrowing narrowing, struct sink *sink,
                       bool is_quiet, GError **error)
{
    struct narrowing window = {.from_ns = narrowing.from_ns, .to_ns = narrowing.to_ns};
    g_autoptr(Narrow) narrow = window.from_ns > 0 || window.to_ns < INT64_MAX
                                   ? narrow_new(&window, source->catalog, sink)
                                   : NULL;
    g_autoptr(Machine) machine = machine_new(source, NULL, narrow ? narrow_sink(narrow) : sink);
    g_auto(Progress) progress = progress_begin();
    progress.is_quiet = is_quiet;
    source->catalog->muted = true;
    g_autoptr(GError) problem = NULL;
    while (!*error && progress_step(&progress, machine, source->path, &problem))
        continue;
    if (problem && !*error)
        g_propagate_error(error, g_steal_pointer(&problem));
}

static GArray *known_check_bodies(sqlite3 *earlier, GError **error)
{
    GArray *ids = g_array_new(false, false, sizeof(int64_t));
    if (!earlier)
        return ids;
    g_autoptr(sqlite3_stmt) row = query_prepare(
        earlier, "SELECT DISTINCT function_id FROM tests WHERE framework = 'check'", error);
    while (query_next(row, error)) {
        int64_t id = query_integer(row, 0);
        g_array_append_val(ids, id);
    }
    return ids;
}

bool suites_store(const struct suites_options *options, struct source *source,
                  struct symbols *symbols, sqlite3 *database, GError **error)
{
    struct catalog *catalog = source->catalog;
    const struct test_globs *globs = options->globs ? options->globs : &(struct test_globs){0};
    if (!check_globs(globs, catalog, error))
        return false;
    test_globs_save(globs, database, error);
    g_autoptr(GArray) check_bodies = known_check_bodies(options->earlier, error);
    g_autoptr(TestRoles) roles = test_roles_new(catalog, symbols, globs, check_bodies);
    if (!roles)
        return !*error;

    struct narrowing narrowing = options->selection
                                     ? selection_narrowing(options->selection, catalog, symbols)
                                     : (struct narrowing){.to_ns = INT64_MAX};
    struct parts *parts = parts_new(catalog, roles, options->caps, narrowing, database, error);
    read_parts(source, narrowing, parts_sink(parts), options->is_quiet, error);
    g_autoptr(GPtrArray) list = parts_finish(parts);
    return !*error && owners_store(list, catalog, symbols, database, error) &&
           inventory_store(catalog, symbols, database, error);
}
