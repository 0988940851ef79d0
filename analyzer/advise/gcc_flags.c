/* Picks a word for each advised function. gcc matches substrings, so a word takes other
 * functions along: as few as may be, and never one that the profile would miss. */
#include "analyzer/advise/gcc_flags.h"

#include "analyzer/advise/gcc_names.h"
#include "analyzer/report/terminal.h"
#include "analyzer/store/merged_source.h"
#include "analyzer/symbols/symbol_table.h"
#include "formats/source.h"
#include "formats/text.h"

#include <string.h>

#define FUNCTION_FLAG "-finstrument-functions-exclude-function-list="
#define FILE_FLAG "-finstrument-functions-exclude-file-list="
#define PATH_LETTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/._+-"

/* A function of the program, whether or not it ran. */
struct target {
    char *name;                  /* as gcc has it; NULL if it has no symbol */
    struct candidate *candidate; /* NULL if it did not run */
    bool is_removed;
};

struct word {
    const char *text;
    bool is_file;
};

struct choice {
    GArray *targets; /* those that ran come first */
    GPtrArray *function_words, *file_words;
};

static struct target *target_at(const struct choice *choice, guint index)
{
    return &g_array_index(choice->targets, struct target, index);
}

static void clear_target(void *target)
{
    g_free(((struct target *)target)->name);
}

static void add_module_targets(const struct module *module, GArray *targets, GHashTable *known)
{
    struct symbol_table *table = symbol_table_of_module(module);
    if (!table)
        return;
    size_t count;
    const struct symbol *symbols = symbol_table_all(table, &count);
    for (size_t i = 0; i < count; i++) {
        /* What has no size is an import, or was not compiled from C. */
        g_autofree char *name = symbols[i].size_bytes ? gcc_name_of(symbols[i].text) : NULL;
        if (name && !g_hash_table_contains(known, name)) {
            g_hash_table_add(known, name);
            struct target target = {.name = g_steal_pointer(&name)};
            g_array_append_val(targets, target);
        }
    }
    symbol_table_free(table);
}

struct gathering {
    GArray *targets;
    GHashTable *known, *modules;
};

static void add_trace_targets(struct source *trace, const struct record_move *move G_GNUC_UNUSED,
                              void *data)
{
    const struct gathering *gathering = data;
    for (uint32_t id = 1; id < trace->catalog->modules->len; id++) {
        const struct module *module = catalog_module(trace->catalog, id);
        if (module->symbols_source &&
            g_hash_table_add(gathering->modules, g_memdup2(&module->identity, sizeof(uint64_t))))
            add_module_targets(module, gathering->targets, gathering->known);
    }
}

static bool load_targets(struct advice *advice, const struct report *report, GArray *targets,
                         GError **error)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < advice->count; i++) {
        const char *symbol = advice->candidates[i].function->symbol;
        struct target target = {symbol ? gcc_name_of(symbol) : NULL, &advice->candidates[i], false};
        g_array_append_val(targets, target);
        if (target.name)
            g_hash_table_add(known, target.name);
    }
    if (!report->trace_path)
        return true;
    g_autoptr(Catalog) catalog = catalog_new();
    g_autoptr(Source) source =
        merged_source_open(report->database, report->trace_path, catalog, error);
    g_autoptr(GHashTable) modules =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    struct gathering gathering = {targets, known, modules};
    return source && merged_source_visit(source, add_trace_targets, &gathering, error);
}

static bool is_hit(const struct target *target, struct word word)
{
    const char *file = target->candidate ? target->candidate->function->file : NULL;
    const char *subject = word.is_file ? file : target->name;
    return !target->is_removed && subject && strstr(subject, word.text);
}

static bool is_advised(const struct target *target)
{
    return target->candidate && target->candidate->is_advised;
}

/* How many functions the word would take along, or SIZE_MAX if one of them must stay. */
static size_t count_harm(const struct choice *choice, struct word word)
{
    size_t harm = 0;
    for (guint i = 0; i < choice->targets->len; i++) {
        const struct target *target = target_at(choice, i);
        if (is_advised(target) || !is_hit(target, word))
            continue;
        if (target->candidate && target->candidate->is_weighty)
            return SIZE_MAX;
        harm++;
    }
    return harm;
}

static void append_once(GString *list, GHashTable *listed, const char *name)
{
    if (g_hash_table_add(listed, (char *)name))
        g_string_append_printf(list, "%s%s", list->len ? ", " : "", name);
}

static void apply(struct choice *choice, struct word word)
{
    g_autoptr(GString) ran = g_string_new(NULL);
    g_autoptr(GString) idle = g_string_new(NULL);
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < choice->targets->len; i++) {
        struct target *target = target_at(choice, i);
        if (!is_hit(target, word))
            continue;
        target->is_removed = true;
        if (!target->candidate) {
            append_once(idle, listed, target->name);
            continue;
        }
        target->candidate->removed_by = g_strdup(word.text);
        if (!is_advised(target))
            append_once(ran, listed, target->candidate->function->name);
    }
    if (word.is_file)
        g_string_append(idle, "whatever else that file defines");
    if (idle->len)
        g_string_append_printf(ran, "%s%s%s", ran->len ? "; and " : "", idle->str,
                               word.is_file ? "" : " (did not run)");
    if (ran->len)
        terminal_warn("'%s' also removes %s", word.text, ran->str);
    g_ptr_array_add(word.is_file ? choice->file_words : choice->function_words,
                    g_strdup(word.text));
}

/* A system header's names, such as "::size", are the user's too; its path is not. */
static void remove_by_file(struct choice *choice, const struct target *target)
{
    const struct function *function = target->candidate->function;
    struct word word = {function->file, true};
    if (function->is_system && word.text && !word.text[strspn(word.text, PATH_LETTERS)] &&
        count_harm(choice, word) != SIZE_MAX)
        apply(choice, word);
}

static void remove_by_name(struct choice *choice, const struct target *target)
{
    if (!target->name)
        return;
    struct word best = {0};
    g_autoptr(GPtrArray) words = gcc_name_words(target->name);
    size_t least_harm = SIZE_MAX;
    for (guint i = words->len; i-- > 0;) {
        struct word word = {words->pdata[i], false};
        size_t harm = count_harm(choice, word);
        if (harm < least_harm) {
            least_harm = harm;
            best = word;
        }
    }
    if (least_harm != SIZE_MAX)
        apply(choice, best);
}

static void tell_of_staying(struct choice *choice G_GNUC_UNUSED, const struct target *target)
{
    const struct candidate *candidate = target->candidate;
    terminal_warn("%s stays, with %s calls: %s", candidate->function->signature,
                  text_count(candidate->calls).text,
                  target->name ? "gcc's matching would also remove a function that matters; give "
                                 "it __attribute__((no_instrument_function))"
                               : "it has no name; trace a program that is not stripped");
}

static int compare_words(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static bool holds_another(const GPtrArray *words, const char *word)
{
    for (guint i = 0; i < words->len; i++) {
        if (words->pdata[i] != word && strstr(word, words->pdata[i]))
            return true;
    }
    return false;
}

static void add_flag(GString *flags, const char *flag, GPtrArray *words)
{
    g_ptr_array_sort(words, compare_words);
    if (words->len)
        g_string_append_printf(flags, "%s%s", flags->len ? " " : "", flag);
    for (guint i = 0, added = 0; i < words->len; i++) {
        if (!holds_another(words, words->pdata[i]))
            g_string_append_printf(flags, "%s%s", added++ ? "," : "", (char *)words->pdata[i]);
    }
}

char *gcc_flags_choose(struct advice *advice, const struct report *report, GError **error)
{
    g_autoptr(GArray) targets = g_array_new(FALSE, FALSE, sizeof(struct target));
    g_autoptr(GPtrArray) function_words = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) file_words = g_ptr_array_new_with_free_func(g_free);
    g_array_set_clear_func(targets, clear_target);
    if (!load_targets(advice, report, targets, error))
        return NULL;

    struct choice choice = {targets, function_words, file_words};
    void (*const steps[])(struct choice *, const struct target *) = {remove_by_file, remove_by_name,
                                                                     tell_of_staying};
    for (size_t step = 0; step < G_N_ELEMENTS(steps); step++) {
        for (guint i = 0; i < advice->count; i++) {
            const struct target *target = target_at(&choice, i);
            if (is_advised(target) && !target->is_removed)
                steps[step](&choice, target);
        }
    }
    if (!report->trace_path && function_words->len)
        terminal_warn("the trace is gone, so functions that did not run were not checked");

    GString *flags = g_string_new(NULL);
    add_flag(flags, FILE_FLAG, file_words);
    add_flag(flags, FUNCTION_FLAG, function_words);
    return g_string_free(flags, FALSE);
}
