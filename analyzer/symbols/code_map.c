/* Follows functions and call sites into their modules' symbols and debug information.
 * Nothing is opened until a question needs it. */
#include "analyzer/symbols/code_map.h"

#include "analyzer/symbols/names.h"

struct module_state {
    /* Instrumented code ran in it. Only then is its debug information worth loading:
     * libc holds return places, and the addresses of functions inlined from its headers. */
    bool has_hooks;
    bool tried_trace_table;
    struct symbol_table *trace_table;
    struct module_files *files;
    struct debug_info *debug_info;
    bool knows_problem;
    const char *problem; /* why its files give no lines, or NULL */
};

struct function_state {
    const struct site *site; /* one way into it, or NULL */
    struct scope *scope;     /* one copy of its code; NULL if none is found yet */
};

struct code_map {
    struct catalog *catalog;
    const char *const *folders;
    GArray *modules, *functions; /* their states, by id */
    uint32_t next_site;          /* the first that has not been looked at */
};

static void clear_module(void *data)
{
    struct module_state *state = data;
    debug_info_free(state->debug_info);
    module_files_close(state->files);
    symbol_table_free(state->trace_table);
}

struct code_map *code_map_new(struct catalog *catalog, const char *const *folders)
{
    struct code_map *map = g_new(struct code_map, 1);
    *map = (struct code_map){
        .catalog = catalog,
        .folders = folders,
        .modules = g_array_new(false, true, sizeof(struct module_state)),
        .functions = g_array_new(false, true, sizeof(struct function_state)),
        .next_site = 1,
    };
    g_array_set_clear_func(map->modules, clear_module);
    return map;
}

void code_map_free(struct code_map *map)
{
    g_array_unref(map->functions);
    g_array_unref(map->modules);
    g_free(map);
}

static struct module_state *module_state(const struct code_map *map, uint32_t module)
{
    return &g_array_index(map->modules, struct module_state, module);
}

static struct function_state *function_state(const struct code_map *map, uint32_t function)
{
    return &g_array_index(map->functions, struct function_state, function);
}

/* The catalog grows between questions. */
static void catch_up(struct code_map *map)
{
    const struct catalog *catalog = map->catalog;
    if (map->modules->len < catalog->modules->len)
        g_array_set_size(map->modules, catalog->modules->len);
    if (map->functions->len < catalog->functions->len)
        g_array_set_size(map->functions, catalog->functions->len);
    for (; map->next_site < catalog->sites->len; map->next_site++) {
        const struct site *site = catalog_site(catalog, map->next_site);
        if (!site->hook_place.module)
            continue;
        module_state(map, site->hook_place.module)->has_hooks = true;
        struct function_state *function = function_state(map, site->function);
        if (!function->site)
            function->site = site;
    }
}

static struct module_files *files_of(struct code_map *map, uint32_t module)
{
    struct module_state *state = module_state(map, module);
    if (!state->files)
        state->files = module_files_open(catalog_module(map->catalog, module), map->folders);
    return state->files;
}

static struct debug_info *debug_info_of(struct code_map *map, uint32_t module)
{
    struct module_state *state = module_state(map, module);
    if (!state->debug_info)
        state->debug_info = debug_info_new(map->catalog, files_of(map, module));
    return state->debug_info;
}

static struct scope *scope_at(struct code_map *map, struct place place)
{
    return place.module ? debug_info_scope(debug_info_of(map, place.module), place.address) : NULL;
}

/* A return address may be the first byte of another line or function. */
static struct place call_before(struct place return_place)
{
    return (struct place){return_place.module, return_place.address - 1};
}

/* Where the function's instrumented code is. Its address may be a PLT entry's, or that of
 * a library's own copy of an inline function. */
static struct place code_place(struct code_map *map, const struct function *function)
{
    const struct site *site = function_state(map, function->id)->site;
    if (!site ||
        (module_state(map, function->place.module)->has_hooks && scope_at(map, function->place)))
        return function->place;
    return call_before(site->hook_place);
}

static struct scope *scope_of(struct code_map *map, const struct function *function)
{
    struct function_state *state = function_state(map, function->id);
    if (!state->scope) {
        struct place place = code_place(map, function);
        state->scope = scope_at(map, place);
        /* A function may begin with code that is inlined in it. */
        bool is_entry =
            place.module == function->place.module && place.address == function->place.address;
        while (is_entry && state->scope && state->scope->host)
            state->scope = state->scope->host;
    }
    return state->scope;
}

static const struct symbol *find_in_trace(struct code_map *map, struct place place)
{
    struct module_state *state = module_state(map, place.module);
    const struct module *module = catalog_module(map->catalog, place.module);
    if (module->symbols_source && !state->tried_trace_table) {
        state->tried_trace_table = true;
        state->trace_table = symbol_table_of_module(module);
    }
    return symbol_table_find(state->trace_table, place.address);
}

struct symbol code_map_symbol(struct code_map *map, const struct function *function)
{
    catch_up(map);
    struct place place = function->place;
    const struct symbol *symbol = find_in_trace(map, place);
    struct scope *scope = scope_of(map, function);
    /* A library's files are the last resort, and would only name one variant of its memcpy. */
    if (!symbol && (!scope || module_state(map, place.module)->has_hooks))
        symbol = module_files_symbol(files_of(map, place.module), place.address);
    return symbol ? *symbol : (struct symbol){.text = scope ? scope_symbol(scope) : NULL};
}

/* Whether the place is in the function's own symbol. */
static bool is_within(const struct function *function, struct place place)
{
    return place.module == function->place.module &&
           place.address - function->place.address < function->size_bytes;
}

static struct source_line line_at(struct code_map *map, struct place place)
{
    struct debug_info *info = debug_info_of(map, place.module);
    /* Without the scopes, a line might be that of any function inlined there. */
    return debug_info_lacks_split_file(info, place.address) ? (struct source_line){0}
                                                            : debug_info_line(info, place.address);
}

static const char *say_no_lines(struct code_map *map, char *reason)
{
    g_autofree char *text = g_strconcat("functions have no source lines because ", reason, NULL);
    g_free(reason);
    return names_text(map->catalog, text);
}

static const char *why_no_line(struct code_map *map, struct place place)
{
    struct module_state *state = module_state(map, place.module);
    const char *path = catalog_module(map->catalog, place.module)->path;
    const char *problem =
        state->knows_problem ? NULL : module_files_problem(files_of(map, place.module));
    state->knows_problem = true;
    if (problem)
        state->problem = say_no_lines(
            map, g_strdup_printf("%s %s; give the folder of the traced build or its debug file "
                                 "with --symbols DIR",
                                 path, problem));
    if (state->problem || !path ||
        !debug_info_lacks_split_file(debug_info_of(map, place.module), place.address))
        return state->problem;
    return say_no_lines(map, g_strdup_printf(".dwo files of %s are missing or changed; put the "
                                             "traced build's beside it",
                                             path));
}

struct source_line code_map_definition(struct code_map *map, const struct function *function,
                                       const char **problem)
{
    catch_up(map);
    struct scope *scope = scope_of(map, function);
    struct place code = code_place(map, function);
    struct source_line line = scope ? scope_definition_line(scope) : (struct source_line){0};
    /* gcc's lambdas, and all functions under clang's -gline-tables-only, have no such line. */
    if (!line.file && (scope || is_within(function, code)))
        line = line_at(map, is_within(function, code) ? function->place : code);
    *problem = line.file ? NULL : why_no_line(map, code);
    return line;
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
static struct source_line line_within(struct code_map *map, struct place place,
                                      const struct function *caller)
{
    if (!module_state(map, place.module)->has_hooks)
        return (struct source_line){0};
    struct scope *scope = scope_at(map, place), *inlined = NULL;
    if (scope ? !find_outward(scope, scope_of(map, caller), &inlined) : !is_within(caller, place))
        return (struct source_line){0};
    return inlined ? scope_call_line(inlined) : line_at(map, place);
}

struct source_line code_map_call_line(struct code_map *map, const struct site *site,
                                      const struct function *caller)
{
    catch_up(map);
    struct scope *at_hook = scope_at(map, call_before(site->hook_place));
    if (at_hook) {
        const struct function *callee = catalog_function(map->catalog, site->function);
        struct scope *inlined = NULL;
        struct scope *copy = find_outward(at_hook, scope_of(map, callee), &inlined);
        /* The compiler merged this hook call with that of another function. */
        if (!copy)
            return (struct source_line){0};
        inlined = copy;
        if (find_outward(copy->host, scope_of(map, caller), &inlined))
            return scope_call_line(inlined);
    }
    /* A real call: of the callee, or of an untraced host that it is inlined in. */
    return line_within(map, call_before(site->return_place), caller);
}

struct module_files *code_map_files(struct code_map *map, uint32_t module)
{
    catch_up(map);
    return files_of(map, module);
}

struct debug_info *code_map_debug_info(struct code_map *map, uint32_t module)
{
    catch_up(map);
    return debug_info_of(map, module);
}

const struct symbol *code_map_find(struct code_map *map, struct place place)
{
    struct module_files *files = code_map_files(map, place.module);
    const struct symbol *symbol = find_in_trace(map, place);
    return symbol ? symbol : module_files_symbol(files, place.address);
}
