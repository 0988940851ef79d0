/* Finds each function's lines in a module's line table, and the hook that sees them run. */
#include "analyzer/suites/inventory.h"

#include "analyzer/store/rows.h"
#include "analyzer/suites/hook_calls.h"
#include "analyzer/symbols/code_map.h"
#include "analyzer/symbols/names.h"

#include <string.h>

/* All the code that comes from one definition: its template instances and inlined copies. */
struct definition {
    struct source_line first;
    uint32_t last_line;
    uint32_t next_line; /* where the next definition in its file begins */
    bool may_be_local;
    GHashTable *witnesses; /* a set of definitions; NULL among them for unseen code */
};

struct copy {
    struct definition *definition; /* NULL if its line is unknown */
    struct definition *witness;
    bool has_hook;
};

struct inventory {
    struct catalog *catalog;
    struct code_map *code;
    uint32_t module;
    struct debug_info *info;
    GHashTable *copies;      /* by scope */
    GHashTable *definitions; /* a set */
    bool has_hooked_inlines, has_unhooked_inlines;
    struct rows *function_rows, *span_rows;
};

static guint hash_line(gconstpointer key)
{
    const struct source_line *line = key;
    return g_direct_hash(line->file) * 31 + line->line;
}

static gboolean lines_equal(gconstpointer left_key, gconstpointer right_key)
{
    const struct source_line *left = left_key, *right = right_key;
    return left->file == right->file && left->line == right->line;
}

static void free_definition(void *data)
{
    g_autofree struct definition *definition = data;
    g_hash_table_unref(definition->witnesses);
}

static struct definition *definition_of(struct inventory *inventory, struct scope *scope)
{
    struct source_line line = scope_definition_line(scope);
    Dwarf_Addr entry;
    /* gcc's lambdas have no line of their own. */
    if (!line.file && !scope->host && scope_entry(scope, &entry))
        line = debug_info_line(inventory->info, entry);
    if (!line.file)
        return NULL;
    struct definition *definition = g_hash_table_lookup(inventory->definitions, &line);
    if (!definition) {
        const char *name = dwarf_diename(&scope->die);
        definition = g_new(struct definition, 1);
        *definition = (struct definition){
            .first = line,
            .last_line = line.line,
            .next_line = UINT32_MAX,
            .may_be_local = !name || strcmp(name, "operator()") == 0 || strchr(name, '<') == name ||
                            g_str_has_prefix(name, "~<") || strcmp(name, "_FUN") == 0,
            .witnesses = g_hash_table_new(NULL, NULL),
        };
        g_hash_table_add(inventory->definitions, definition);
    }
    return definition;
}

static void note_hook(struct inventory *inventory, uint64_t address, GHashTable *listed)
{
    struct scope *scope = debug_info_scope(inventory->info, address);
    struct copy *copy = g_hash_table_lookup(inventory->copies, scope);
    if (copy)
        copy->has_hook = true;
    if (scope && scope->host) {
        inventory->has_hooked_inlines = true;
        return;
    }
    const struct symbol *symbol =
        code_map_find(inventory->code, (struct place){inventory->module, address});
    if (!symbol || !g_hash_table_add(listed, (void *)symbol))
        return;
    struct function function = {0};
    names_from_symbol(inventory->catalog, &function, symbol->text);
    struct source_line line =
        copy && copy->definition ? copy->definition->first : (struct source_line){0};
    ROWS_INTEGERS(inventory->function_rows, inventory->module);
    rows_text(inventory->function_rows, function.name);
    rows_text(inventory->function_rows, line.file);
    ROWS_INTEGERS(inventory->function_rows, rows_optional(line.line));
}

static void find_witnesses(struct inventory *inventory, const GPtrArray *scopes)
{
    for (guint i = 0; i < scopes->len; i++) {
        struct scope *scope = scopes->pdata[i];
        struct copy *copy = g_hash_table_lookup(inventory->copies, scope);
        const struct copy *host = g_hash_table_lookup(inventory->copies, scope->host);
        copy->witness = host ? host->witness : NULL;
        if (!copy->definition)
            continue;
        if (copy->has_hook)
            copy->witness = copy->definition;
        else if (copy->witness && !g_str_has_prefix(copy->definition->first.file, "/usr/"))
            inventory->has_unhooked_inlines = true;
        g_hash_table_add(copy->definition->witnesses, copy->witness);
    }
}

static int compare_definitions(const void *left_item, const void *right_item)
{
    const struct source_line *left = *(void *const *)left_item, *right = *(void *const *)right_item;
    if (left->file != right->file)
        return strcmp(left->file, right->file);
    return (left->line > right->line) - (left->line < right->line);
}

/* The definitions by file and line, each knowing the next. */
static GPtrArray *sort_definitions(const struct inventory *inventory)
{
    GPtrArray *sorted = g_ptr_array_new();
    GHashTableIter all;
    g_hash_table_iter_init(&all, inventory->definitions);
    for (void *definition; g_hash_table_iter_next(&all, &definition, NULL);)
        g_ptr_array_add(sorted, definition);
    g_ptr_array_sort(sorted, compare_definitions);
    for (guint i = sorted->len; i > 1; i--) {
        const struct definition *next = sorted->pdata[i - 1];
        struct definition *definition = sorted->pdata[i - 2];
        if (next->first.file == definition->first.file)
            definition->next_line = next->may_be_local ? next->next_line : next->first.line;
    }
    return sorted;
}

/* A line past the next definition is another's, whatever the optimiser made of it. */
static void extend(void *data, struct scope *scope, struct source_line line)
{
    const struct inventory *inventory = data;
    struct definition *definition =
        ((struct copy *)g_hash_table_lookup(inventory->copies, scope))->definition;
    if (definition && line.file == definition->first.file && line.line < definition->next_line)
        definition->last_line = MAX(definition->last_line, line.line);
}

static void store_span(const struct inventory *inventory, const struct definition *definition,
                       const struct definition *witness)
{
    struct rows *rows = inventory->span_rows;
    ROWS_INTEGERS(rows, inventory->module);
    rows_text(rows, definition->first.file);
    ROWS_INTEGERS(rows, definition->first.line, definition->last_line);
    rows_text(rows, witness ? witness->first.file : NULL);
    ROWS_INTEGERS(rows, witness ? witness->first.line : UNKNOWN);
}

static void store_spans(struct inventory *inventory)
{
    g_autoptr(GPtrArray) sorted = sort_definitions(inventory);
    debug_info_visit_lines(inventory->info, extend, inventory);
    /* Where hooks were added after inlining, a call may have been folded away without a sign. */
    bool hides_calls = inventory->has_unhooked_inlines && !inventory->has_hooked_inlines;
    for (guint i = 0; i < sorted->len; i++) {
        struct definition *definition = sorted->pdata[i];
        GHashTableIter witnesses;
        if (hides_calls)
            g_hash_table_add(definition->witnesses, NULL);
        g_hash_table_iter_init(&witnesses, definition->witnesses);
        for (void *witness; g_hash_table_iter_next(&witnesses, &witness, NULL);)
            store_span(inventory, definition, witness);
    }
}

static void store_module(struct inventory inventory, const GArray *hook_returns)
{
    g_autoptr(GArray) hooks =
        hook_calls_find(code_map_files(inventory.code, inventory.module), hook_returns);
    if (hooks->len == 0)
        return;
    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) definitions =
        g_hash_table_new_full(hash_line, lines_equal, free_definition, NULL);
    inventory.copies = copies;
    inventory.definitions = definitions;
    inventory.info = code_map_debug_info(inventory.code, inventory.module);
    const GPtrArray *scopes = debug_info_scopes(inventory.info);
    g_autofree struct copy *list = g_new0(struct copy, scopes->len);
    for (guint i = 0; i < scopes->len; i++) {
        list[i].definition = definition_of(&inventory, scopes->pdata[i]);
        g_hash_table_insert(copies, scopes->pdata[i], &list[i]);
    }
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < hooks->len; i++)
        note_hook(&inventory, g_array_index(hooks, uint64_t, i), listed);
    find_witnesses(&inventory, scopes);
    store_spans(&inventory);
}

bool inventory_store(struct catalog *catalog, struct symbols *symbols, sqlite3 *database,
                     GError **error)
{
    g_autofree GArray **hook_returns = g_new0(GArray *, catalog->modules->len);
    for (uint32_t id = 1; id < catalog->sites->len; id++) {
        struct place place = catalog_site(catalog, id)->hook_place;
        if (!place.module)
            continue;
        if (!hook_returns[place.module])
            hook_returns[place.module] = g_array_new(false, false, sizeof place.address);
        g_array_append_val(hook_returns[place.module], place.address);
    }
    struct inventory inventory = {
        .catalog = catalog,
        .code = symbols_code(symbols),
        .function_rows = rows_begin(database, "instrumented_functions", error),
        .span_rows = rows_begin(database, "source_spans", error),
    };
    for (inventory.module = 1; inventory.module < catalog->modules->len; inventory.module++) {
        g_autoptr(GArray) returns = hook_returns[inventory.module];
        if (returns)
            store_module(inventory, returns);
    }
    rows_end(inventory.function_rows);
    rows_end(inventory.span_rows);
    return !*error;
}
