/* Asks a packed trace, the code map or a perf map, and notes what none of them knows. */
#include "analyzer/symbols/symbols.h"

#include "analyzer/symbols/code_map.h"
#include "analyzer/symbols/names.h"
#include "analyzer/symbols/packed_names.h"
#include "analyzer/symbols/perf_map.h"
#include "analyzer/symbols/system_code.h"
#include "formats/source.h"

#include <inttypes.h>

struct symbols {
    struct catalog *catalog;
    GStrv folders;
    struct code_map *code;
    GHashTable *perf_maps; /* by struct process */
    struct packed_names *packed;
    uint64_t complaints;
};

struct symbols *symbols_new(struct catalog *catalog, const char *const *folders)
{
    struct symbols *symbols = g_new(struct symbols, 1);
    *symbols = (struct symbols){
        .catalog = catalog,
        .folders = folders ? g_strdupv((char **)folders) : g_new0(char *, 1),
        .packed = packed_names_new(catalog),
        .perf_maps = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)perf_map_free),
    };
    symbols->code = code_map_new(catalog, (const char *const *)symbols->folders);
    return symbols;
}

void symbols_free(struct symbols *symbols)
{
    if (!symbols)
        return;
    packed_names_free(symbols->packed);
    g_hash_table_unref(symbols->perf_maps);
    code_map_free(symbols->code);
    g_strfreev(symbols->folders);
    g_free(symbols);
}

/* `detail` is UTF-8. A function is described once, so this is noted even while the trace is only
 * read ahead. */
static void note(struct symbols *symbols, const char *detail)
{
    struct catalog *catalog = symbols->catalog;
    symbols->complaints++;
    bool was_muted = catalog->muted;
    catalog->muted = false;
    catalog_note(catalog, ANOMALY_NO_SYMBOLS, 0, 1, UNKNOWN, detail);
    catalog->muted = was_muted;
}

static void name_by_address(struct catalog *catalog, struct function *function, const char *module)
{
    g_autofree char *name = g_strdup_printf("%s+0x%" PRIx64, module, function->place.address);
    function->name = function->signature = names_text(catalog, name);
}

static int64_t run_realtime_ns(const struct catalog *catalog)
{
    for (uint32_t id = 1; id < catalog->modules->len; id++)
        if (catalog_module(catalog, id)->symbols_source)
            return catalog_module(catalog, id)->symbols_source->start_realtime_ns;
    return UNKNOWN;
}

static const struct symbol *find_generated(struct symbols *symbols, const struct function *function)
{
    if (!function->process)
        return NULL;
    struct process *process = catalog_process(symbols->catalog, function->process);
    struct perf_map *map = g_hash_table_lookup(symbols->perf_maps, process);
    if (!map) {
        map = perf_map_load(process, (const char *const *)symbols->folders,
                            run_realtime_ns(symbols->catalog));
        g_hash_table_insert(symbols->perf_maps, process, map);
    }
    return perf_map_find(map, function->place.address);
}

static void describe_generated(struct symbols *symbols, struct function *function)
{
    const struct symbol *symbol = find_generated(symbols, function);
    if (symbol) {
        names_from_label(symbols->catalog, function, symbol->text);
        function->size_bytes = symbol->size_bytes;
        return;
    }
    name_by_address(symbols->catalog, function, "generated");
    note(symbols, "generated code has no names; have its compiler write "
                  "/tmp/perf-PID.map, or give that file's folder with --symbols DIR");
}

static void note_unnamed(struct symbols *symbols, struct function *function)
{
    const char *path = catalog_module(symbols->catalog, function->place.module)->path;
    g_autofree char *name = g_path_get_basename(path ? path : "unknown");
    name_by_address(symbols->catalog, function, name);
    g_autofree char *detail =
        path ? g_strdup_printf("functions of %s have no names; trace a build that is not stripped, "
                               "or give the folder of this build's debug file or unstripped copy "
                               "with --symbols DIR",
                               path)
             : g_strdup("functions have no names because the trace's description of their module "
                        "is damaged; record it again");
    note(symbols, names_text(symbols->catalog, detail));
}

static void describe_compiled(struct symbols *symbols, struct function *function)
{
    struct catalog *catalog = symbols->catalog;
    struct symbol symbol = code_map_symbol(symbols->code, function);
    if (!symbol.text) {
        note_unnamed(symbols, function);
        return;
    }
    names_from_symbol(catalog, function, symbol.text);
    function->size_bytes = symbol.size_bytes;
    const char *problem = NULL;
    struct source_line line = code_map_definition(symbols->code, function, &problem);
    function->file = line.file;
    function->line = line.line;
    if (problem)
        note(symbols, problem);
}

void symbols_describe(struct symbols *symbols, struct function *function)
{
    if (function->name || packed_names_describe(symbols->packed, function))
        return;
    if (function->label)
        names_from_label(symbols->catalog, function, function->label);
    else if (function->place.module)
        describe_compiled(symbols, function);
    else
        describe_generated(symbols, function);
    function->is_system = system_code_includes(function);
}

uint64_t symbols_complaints(const struct symbols *symbols)
{
    return symbols->complaints;
}

struct source_line symbols_call_line(struct symbols *symbols, const struct site *site,
                                     const struct function *caller)
{
    struct source_line packed = {0};
    if (!caller || !caller->place.module ||
        packed_names_call_line(symbols->packed, site, caller, &packed))
        return packed;
    return code_map_call_line(symbols->code, site, caller);
}

struct code_map *symbols_code(const struct symbols *symbols)
{
    return symbols->code;
}
