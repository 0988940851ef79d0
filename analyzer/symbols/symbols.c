/* Puts together what the trace's symbols, the files on this machine and perf maps say.
 * Nothing is opened until a question needs it. */
#include "analyzer/symbols/symbols.h"

#include "analyzer/symbols/debug_info.h"
#include "analyzer/symbols/names.h"
#include "analyzer/symbols/packed_names.h"
#include "analyzer/symbols/perf_map.h"
#include "analyzer/symbols/system_code.h"
#include "formats/source.h"

#include <inttypes.h>

struct module_state {
    /* Instrumented code ran in it. Only then is its debug information worth loading:
     * libc holds return places, and the addresses of functions inlined from its headers. */
    bool has_hooks;
    bool tried_trace_table;
    struct symbol_table *trace_table;
    struct module_files *files;
    struct debug_info *debug_info;
};

struct function_state {
    const struct site *site; /* one way into it, or NULL */
    struct scope *scope;     /* one copy of its code; NULL if none is found yet */
};

struct symbols {
    struct catalog *catalog;
    GStrv folders;
    GArray *modules, *functions; /* their states, by id */
    uint32_t next_site;          /* the first that has not been looked at */
    GHashTable *perf_maps;       /* by struct process */
    struct packed_names *packed;
    uint64_t complaints;
};

static void clear_module(void *data)
{
    struct module_state *state = data;
    debug_info_free(state->debug_info);
    module_files_close(state->files);
    symbol_table_free(state->trace_table);
}

struct symbols *symbols_new(struct catalog *catalog, const char *const *folders)
{
    struct symbols *symbols = g_new(struct symbols, 1);
    *symbols = (struct symbols){
        .catalog = catalog,
        .folders = folders ? g_strdupv((char **)folders) : g_new0(char *, 1),
        .modules = g_array_new(false, true, sizeof(struct module_state)),
        .functions = g_array_new(false, true, sizeof(struct function_state)),
        .next_site = 1,
        .packed = packed_names_new(catalog),
        .perf_maps = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)perf_map_free),
    };
    g_array_set_clear_func(symbols->modules, clear_module);
    return symbols;
}

void symbols_free(struct symbols *symbols)
{
    if (!symbols)
        return;
    packed_names_free(symbols->packed);
    g_hash_table_unref(symbols->perf_maps);
    g_array_unref(symbols->functions);
    g_array_unref(symbols->modules);
    g_strfreev(symbols->folders);
    g_free(symbols);
}

static struct module_state *module_state(const struct symbols *symbols, uint32_t module)
{
    return &g_array_index(symbols->modules, struct module_state, module);
}

static struct function_state *function_state(const struct symbols *symbols, uint32_t function)
{
    return &g_array_index(symbols->functions, struct function_state, function);
}

/* The catalog grows between questions. */
static void catch_up(struct symbols *symbols)
{
    const struct catalog *catalog = symbols->catalog;
    g_array_set_size(symbols->modules, catalog->modules->len);
    g_array_set_size(symbols->functions, catalog->functions->len);
    for (; symbols->next_site < catalog->sites->len; symbols->next_site++) {
        const struct site *site = catalog_site(catalog, symbols->next_site);
        if (!site->hook_place.module)
            continue;
        module_state(symbols, site->hook_place.module)->has_hooks = true;
        struct function_state *function = function_state(symbols, site->function);
        if (!function->site)
            function->site = site;
    }
}

static struct module_files *files_of(struct symbols *symbols, uint32_t module)
{
    struct module_state *state = module_state(symbols, module);
    if (!state->files)
        state->files = module_files_open(catalog_module(symbols->catalog, module),
                                         (const char *const *)symbols->folders);
    return state->files;
}

static struct debug_info *debug_info_of(struct symbols *symbols, uint32_t module)
{
    struct module_state *state = module_state(symbols, module);
    if (!state->debug_info)
        state->debug_info = debug_info_new(symbols->catalog, files_of(symbols, module));
    return state->debug_info;
}

static struct scope *scope_at(struct symbols *symbols, struct place place)
{
    return place.module ? debug_info_scope(debug_info_of(symbols, place.module), place.address)
                        : NULL;
}

/* A return address may be the first byte of another line or function. */
static struct place call_before(struct place return_place)
{
    return (struct place){return_place.module, return_place.address - 1};
}

/* Where the function's instrumented code is. Its address may be a PLT entry's, or that of
 * a library's own copy of an inline function. */
static struct place code_place(struct symbols *symbols, const struct function *function)
{
    const struct site *site = function_state(symbols, function->id)->site;
    if (!site || (module_state(symbols, function->place.module)->has_hooks &&
                  scope_at(symbols, function->place)))
        return function->place;
    return call_before(site->hook_place);
}

static struct scope *scope_of(struct symbols *symbols, const struct function *function)
{
    struct function_state *state = function_state(symbols, function->id);
    if (!state->scope) {
        struct place place = code_place(symbols, function);
        state->scope = scope_at(symbols, place);
        /* A function may begin with code that is inlined in it. */
        bool is_entry =
            place.module == function->place.module && place.address == function->place.address;
        while (is_entry && state->scope && state->scope->host)
            state->scope = state->scope->host;
    }
    return state->scope;
}

static const struct symbol *find_in_trace(struct symbols *symbols, struct place place)
{
    const struct module *module = catalog_module(symbols->catalog, place.module);
    struct module_state *state = module_state(symbols, place.module);
    const struct source *source = module->symbols_source;
    if (source && !state->tried_trace_table) {
        state->tried_trace_table = true;
        g_autoptr(GBytes) entries = NULL;
        g_autoptr(GBytes) strings = NULL;
        if (source->read_symbols(source, module, &entries, &strings))
            state->trace_table = symbol_table_new(entries, strings);
    }
    return symbol_table_find(state->trace_table, place.address);
}

/* A function is described once, so this is noted even while the trace is only read ahead. */
static void note(struct symbols *symbols, const char *detail)
{
    struct catalog *catalog = symbols->catalog;
    symbols->complaints++;
    bool was_muted = catalog->muted;
    catalog->muted = false;
    catalog_note(catalog, ANOMALY_NO_SYMBOLS, 0, 1, UNKNOWN, names_text(catalog, detail));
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

/* False if nothing names it. */
static bool name_compiled(struct symbols *symbols, struct function *function)
{
    struct place place = function->place;
    const struct symbol *symbol = find_in_trace(symbols, place);
    struct scope *scope = scope_of(symbols, function);
    /* A library's files are the last resort, and would only name one variant of its memcpy. */
    if (!symbol && (!scope || module_state(symbols, place.module)->has_hooks))
        symbol = module_files_symbol(files_of(symbols, place.module), place.address);
    const char *text = scope && !symbol ? scope_symbol(scope) : NULL;
    if (symbol) {
        text = symbol->text;
        function->size_bytes = symbol->size_bytes;
    }
    if (text)
        names_from_symbol(symbols->catalog, function, text);
    return text;
}

static void note_unnamed(struct symbols *symbols, struct function *function)
{
    const char *path = catalog_module(symbols->catalog, function->place.module)->path;
    g_autofree char *name = g_path_get_basename(path ? path : "unknown");
    name_by_address(symbols->catalog, function, name);
    g_autofree char *detail = g_strdup_printf(
        "functions of %s have no names; trace a build that is not stripped, or give the folder "
        "of this build's debug file or unstripped copy with --symbols DIR",
        path ? path : "an unknown module");
    note(symbols, path ? detail
                       : "functions have no names because the trace's description of "
                         "their module is damaged; record it again");
}

static void note_missing_lines(struct symbols *symbols, struct place place)
{
    const char *path = catalog_module(symbols->catalog, place.module)->path;
    const char *problem = module_files_problem(files_of(symbols, place.module));
    g_autofree char *detail = NULL;
    if (problem)
        detail = g_strdup_printf("functions have no source lines because %s %s; give the folder of "
                                 "the traced build or its debug file with --symbols DIR",
                                 path, problem);
    else if (path &&
             debug_info_lacks_split_file(debug_info_of(symbols, place.module), place.address))
        detail = g_strdup_printf("functions have no source lines because .dwo files of %s are "
                                 "missing or changed; put the traced build's beside it",
                                 path);
    if (detail)
        note(symbols, detail);
}

/* Whether the place is in the function's own symbol. */
static bool is_within(const struct function *function, struct place place)
{
    return place.module == function->place.module &&
           place.address - function->place.address < function->size_bytes;
}

static struct source_line line_at(struct symbols *symbols, struct place place)
{
    struct debug_info *info = debug_info_of(symbols, place.module);
    /* Without the scopes, a line might be that of any function inlined there. */
    return debug_info_lacks_split_file(info, place.address) ? (struct source_line){0}
                                                            : debug_info_line(info, place.address);
}

static void describe_compiled(struct symbols *symbols, struct function *function)
{
    if (!name_compiled(symbols, function)) {
        note_unnamed(symbols, function);
        return;
    }
    struct scope *scope = scope_of(symbols, function);
    struct place code = code_place(symbols, function);
    struct source_line line = scope ? scope_definition_line(scope) : (struct source_line){0};
    /* gcc's lambdas, and all functions under clang's -gline-tables-only, have no such line. */
    if (!line.file && (scope || is_within(function, code)))
        line = line_at(symbols, is_within(function, code) ? function->place : code);
    if (!line.file)
        note_missing_lines(symbols, code);
    function->file = line.file;
    function->line = line.line;
}

void symbols_describe(struct symbols *symbols, struct function *function)
{
    if (function->name || packed_names_describe(symbols->packed, function))
        return;
    catch_up(symbols);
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

/* Goes outward from `scope` to a copy of `wanted`. *passed is the last scope before it. */
static struct scope *find_outward(struct scope *scope, struct scope *wanted, struct scope **passed)
{
    for (; scope && wanted; *passed = scope, scope = scope->host)
        if (scope_is_same_function(scope, wanted))
            return scope;
    return NULL;
}

/* The line of `caller` that holds the call at `place`, or the inlined code that makes it. */
static struct source_line line_within(struct symbols *symbols, struct place place,
                                      const struct function *caller)
{
    if (!module_state(symbols, place.module)->has_hooks)
        return (struct source_line){0};
    struct scope *scope = scope_at(symbols, place), *inlined = NULL;
    if (scope ? !find_outward(scope, scope_of(symbols, caller), &inlined)
              : !is_within(caller, place))
        return (struct source_line){0};
    return inlined ? scope_call_line(inlined) : line_at(symbols, place);
}

struct source_line symbols_call_line(struct symbols *symbols, const struct site *site,
                                     const struct function *caller)
{
    struct source_line packed = {0};
    if (!caller || !caller->place.module ||
        packed_names_call_line(symbols->packed, site, caller, &packed))
        return packed;
    catch_up(symbols);
    struct scope *at_hook = scope_at(symbols, call_before(site->hook_place));
    if (at_hook) {
        const struct function *callee = catalog_function(symbols->catalog, site->function);
        struct scope *inlined = NULL;
        struct scope *copy = find_outward(at_hook, scope_of(symbols, callee), &inlined);
        /* The compiler merged this hook call with that of another function. */
        if (!copy)
            return (struct source_line){0};
        inlined = copy;
        if (find_outward(copy->host, scope_of(symbols, caller), &inlined))
            return scope_call_line(inlined);
    }
    /* A real call: of the callee, or of an untraced host that it is inlined in. */
    return line_within(symbols, call_before(site->return_place), caller);
}

struct module_files *symbols_files(struct symbols *symbols, uint32_t module)
{
    catch_up(symbols);
    return files_of(symbols, module);
}

struct debug_info *symbols_debug_info(struct symbols *symbols, uint32_t module)
{
    catch_up(symbols);
    return debug_info_of(symbols, module);
}

const struct symbol *symbols_find(struct symbols *symbols, struct place place)
{
    struct module_files *files = symbols_files(symbols, place.module);
    const struct symbol *symbol = find_in_trace(symbols, place);
    return symbol ? symbol : module_files_symbol(files, place.address);
}
