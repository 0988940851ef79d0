/* Joins a source, the machine, a profile and the tables. */
#include "analyzer/analysis/analysis.h"

#include "analyzer/probes/ledger.h"
#include "analyzer/rebuild/machine.h"
#include "analyzer/store/catalog_tables.h"
#include "analyzer/store/merged_source.h"
#include "analyzer/store/meta.h"
#include "analyzer/store/profile_tables.h"
#include "analyzer/store/progress.h"
#include "analyzer/suites/suites.h"
#include "config.h"
#include "formats/binary/reader.h"

#include <stdlib.h>

struct run {
    const struct analysis *analysis;
    char *identity;
    struct catalog *catalog;
    struct source *source;
    struct symbols *symbols;
};

static bool run_open(struct run *run, const struct analysis *analysis, GError **error)
{
    *run = (struct run){
        .analysis = analysis,
        .identity = meta_file_identity(analysis->trace_path),
        .catalog = catalog_new(),
    };
    if (analysis->earlier && !store_load_catalog(analysis->earlier, run->catalog, error))
        return false;
    run->source = merged_source_open(analysis->earlier, analysis->trace_path, run->catalog, error);
    run->symbols = symbols_new(run->catalog, analysis->symbol_folders);
    return run->source;
}

static void run_close(struct run *run)
{
    g_clear_pointer(&run->symbols, symbols_free);
    g_clear_pointer(&run->source, source_close);
    catalog_free(run->catalog);
    g_free(run->identity);
}

static bool rebuild(const struct run *run, struct sink *sink, struct store_profile *store,
                    GError **error)
{
    const struct analysis *analysis = run->analysis;
    g_autoptr(Narrow) narrow = NULL;
    struct source_scope scope = {0};
    if (analysis->selection) {
        struct narrowing narrowing =
            selection_narrowing(analysis->selection, run->catalog, run->symbols);
        narrow = narrow_new(&narrowing, run->catalog, sink);
        sink = narrow_sink(narrow);
        scope = narrow_scope(narrow);
        /* A chunk does not say which probes are open, so a seek would miss them. */
        if (analysis->earlier &&
            query_value(analysis->earlier, "SELECT EXISTS (SELECT 1 FROM probes)", error) > 0)
            scope.from_ns = 0;
    }
    g_autoptr(Machine) machine =
        machine_new(run->source, narrow && analysis->earlier ? &scope : NULL, sink);
    g_auto(Progress) progress = progress_begin();
    progress.is_quiet = analysis->is_quiet;
    while (progress_step(&progress, machine, analysis->trace_path, error) &&
           !store_profile_has_failed(store))
        continue;
    return !*error;
}

static void save_source(sqlite3 *database, const struct run *run, GError **error)
{
    const struct source *source = run->source;
    g_autofree char *path = realpath(run->analysis->trace_path, NULL);
    meta_set_text(database, "source", path ? path : run->analysis->trace_path, error);
    meta_set_text(database, "source_identity", run->identity, error);
    meta_set_text(database, "source_format", source->format, error);
    meta_set_integer(database, "source_bytes", (int64_t)source->total_bytes, error);
    meta_set_integer(database, "source_growing", source->is_growing, error);
    meta_set_text(database, "clock", source->clock, error);
    if (source->catalog->tick_ns)
        meta_set_integer(database, "tick_ns", source->catalog->tick_ns, error);
    const struct trace_index *index = reader_index(run->source);
    if (run->analysis->earlier && meta_is_merged(run->analysis->earlier))
        merged_source_copy(run->analysis->earlier, database, error);
    else
        meta_set_integer(
            database, "recording",
            (int64_t)(index ? index->file.header.run_id : meta_file_hash(source->path)), error);
    if (source->start_realtime_ns > 0)
        meta_set_integer(database, "start_realtime_ns", source->start_realtime_ns, error);
    const struct hook_cost *cost = &source->hook_cost;
    if (cost->samples) {
        meta_set_integer(database, "hook_samples", (int64_t)cost->samples, error);
        meta_set_real(database, "hook_inside_ns", cost->inside_ns, error);
        meta_set_real(database, "hook_outside_ns", cost->outside_ns, error);
        meta_set_real(database, "hook_spread_ns", cost->spread_ns, error);
    }
}

void analysis_save_settings(sqlite3 *database, const struct analysis *analysis, GError **error)
{
    meta_set_text(database, "version", PACKAGE_VERSION, error);
    meta_set_integer(database, "schema_version", DATABASE_VERSION, error);
    meta_set_integer(database, "max_depth", analysis->caps.depth, error);
    meta_set_integer(database, "max_fanout", analysis->caps.fanout, error);
    meta_set_integer(database, "max_calls", analysis->caps.calls, error);
    meta_set_integer(database, "max_nodes", analysis->caps.nodes, error);
    if (analysis->symbol_folders) {
        g_autoptr(GString) folders = g_string_new(NULL);
        for (const char *const *folder = analysis->symbol_folders; *folder; folder++) {
            g_autofree char *path = g_canonicalize_filename(*folder, NULL);
            g_string_append_printf(folders, "%s%s", folders->len ? "\n" : "", path);
        }
        meta_set_text(database, "symbol_folders", folders->str, error);
    }
    if (analysis->selection) {
        g_autofree char *options = selection_options(analysis->selection);
        meta_set_text(database, "narrowing", options, error);
        meta_set_integer(database, "from_ns", analysis->selection->from_ns, error);
        meta_set_integer(database, "to_ns", analysis->selection->to_ns, error);
    }
}

static bool fill(sqlite3 *database, void *data, GError **error)
{
    const struct run *run = data;
    const struct analysis *analysis = run->analysis;
    g_autoptr(StoreProfile) store = store_profile_new(database);
    g_autoptr(Profile) profile =
        profile_new(run->catalog, analysis->caps, store_profile_take, store);
    g_autoptr(Ledger) ledger = ledger_new(run->catalog, (size_t)analysis->caps.calls);
    profile_listen(profile, ledger_sink(ledger));
    if (!rebuild(run, profile_sink(profile, run->source->hook_cost), store, error))
        return false;
    profile_finish(profile);
    g_clear_pointer(&profile, profile_free); /* Its memory serves for the names. */
    if (!store_profile_finish(store, run->catalog, run->symbols, error) ||
        !ledger_store(ledger, database, error) ||
        (analysis->selection && !selection_check(analysis->selection, run->catalog, error)))
        return false;
    struct suites_options suites = {analysis->caps, analysis->test_globs, analysis->selection,
                                    analysis->earlier, analysis->is_quiet};
    if (!analysis->skips_tests &&
        !suites_store(&suites, run->source, run->symbols, database, error))
        return false;
    /* A reading that skips sees only part of each thread's and process's life. */
    if (analysis->earlier)
        store_load_catalog(analysis->earlier, run->catalog, error);
    store_save_catalog(database, run->catalog, error);
    save_source(database, run, error);
    analysis_save_settings(database, analysis, error);
    return !*error;
}

bool analysis_to_file(const struct analysis *analysis, const char *path, GError **error)
{
    const char *traces[] = {analysis->trace_path, NULL};
    struct run run;
    bool done =
        run_open(&run, analysis, error) && database_replace(path, traces, fill, &run, error);
    run_close(&run);
    return done;
}

bool analysis_fill(sqlite3 *database, void *data, GError **error)
{
    struct run run;
    bool done = run_open(&run, data, error) && fill(database, &run, error);
    run_close(&run);
    return done;
}

sqlite3 *analysis_to_memory(const struct analysis *analysis, GError **error)
{
    return database_temporary(analysis_fill, (void *)analysis, error);
}
