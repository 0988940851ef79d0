/* Turns the narrowing options into a narrowing, and back into words. */
#include "analyzer/select/selection.h"

#include "analyzer/select/pattern.h"
#include "formats/text.h"

void selection_add_options(struct selection *selection, GOptionContext *options)
{
    /* As file names, GLib passes the bytes on whatever the locale. */
    const GOptionEntry entries[] = {
        {"from", 0, 0, G_OPTION_ARG_FILENAME, &selection->from,
         "Only from this time on, such as 1.5s", "TIME"},
        {"to", 0, 0, G_OPTION_ARG_FILENAME, &selection->to, "Only up to this time", "TIME"},
        {"threads", 0, 0, G_OPTION_ARG_FILENAME, &selection->threads,
         "Only these threads, such as 120-127,132,pool-*", "LIST"},
        {"under", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &selection->under,
         "Only calls of F and what they call", "F"},
        {"depth", 0, 0, G_OPTION_ARG_INT, &selection->depth, "Only the first N levels", "N"},
        {"skip", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &selection->skip,
         "Hide these functions; their callers get their time", "GLOB"},
        {"no-system", 0, 0, G_OPTION_ARG_NONE, &selection->no_system,
         "Hide functions from the compiler's headers", NULL},
        {0},
    };
    g_option_context_add_main_entries(options, entries, NULL);
}

static void inherit_text(char **own, char **inherited)
{
    if (!*own)
        *own = g_steal_pointer(inherited);
}

bool selection_inherit(struct selection *selection, const char *options, GError **error)
{
    g_auto(Selection) inherited = {0};
    g_autoptr(GOptionContext) parser = g_option_context_new(NULL);
    g_option_context_set_help_enabled(parser, FALSE);
    selection_add_options(&inherited, parser);
    g_autofree char *line = g_strconcat("tranalyze ", options, NULL);
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(line, NULL, &words, NULL) ||
        !g_option_context_parse_strv(parser, &words, NULL))
        return error_fail(error, "the database's narrowing, '%s', is unreadable", options);

    inherit_text(&selection->from, &inherited.from);
    inherit_text(&selection->to, &inherited.to);
    inherit_text(&selection->threads, &inherited.threads);
    if (!selection->under)
        selection->under = g_steal_pointer(&inherited.under);
    if (!selection->depth)
        selection->depth = inherited.depth;
    selection->no_system |= inherited.no_system;
    if (inherited.skip) {
        g_autoptr(GStrvBuilder) both = g_strv_builder_new();
        g_strv_builder_addv(both, (const char **)inherited.skip);
        if (selection->skip)
            g_strv_builder_addv(both, (const char **)selection->skip);
        g_strfreev(selection->skip);
        selection->skip = g_strv_builder_end(both);
    }
    return selection_parse(selection, error);
}

static void clear_parsed(struct selection *selection)
{
    g_clear_pointer(&selection->under_patterns, g_ptr_array_unref);
    g_clear_pointer(&selection->skip_patterns, g_ptr_array_unref);
}

static GPtrArray *compile(char **texts)
{
    GPtrArray *patterns = g_ptr_array_new_with_free_func((GDestroyNotify)pattern_free);
    for (; texts && *texts; texts++)
        g_ptr_array_add(patterns, pattern_new(*texts));
    return patterns;
}

static bool parse_time(const char *option, const char *text, int64_t *at_ns, GError **error)
{
    return !text || text_parse_duration(text, at_ns) ||
           error_usage(error, "%s '%s': not a time; give a number and a unit, as in 1.5s or 20ms",
                       option, text);
}

bool selection_parse(struct selection *selection, GError **error)
{
    clear_parsed(selection);
    selection->from_ns = 0;
    selection->to_ns = INT64_MAX;
    selection->under_patterns = compile(selection->under);
    selection->skip_patterns = compile(selection->skip);
    if (!parse_time("--from", selection->from, &selection->from_ns, error) ||
        !parse_time("--to", selection->to, &selection->to_ns, error))
        return false;
    if (selection->from_ns > selection->to_ns)
        return error_usage(error, "--from %s is later than --to %s", selection->from,
                           selection->to);
    if (selection->depth < 0)
        return error_usage(error, "--depth %d: a number of levels cannot be negative",
                           selection->depth);
    return !selection->threads || thread_list_parse(selection->threads, error);
}

bool selection_is_empty(const struct selection *selection)
{
    return !selection->from && !selection->to && !selection->threads && !selection->under &&
           !selection->skip && !selection->depth && !selection->no_system;
}

char *selection_options(const struct selection *selection)
{
    g_autoptr(GString) line = g_string_new(NULL);
    text_append_options(line, "--from", (char *[]){selection->from, NULL});
    text_append_options(line, "--to", (char *[]){selection->to, NULL});
    text_append_options(line, "--threads", (char *[]){selection->threads, NULL});
    text_append_options(line, "--under", selection->under);
    text_append_options(line, "--skip", selection->skip);
    if (selection->depth)
        g_string_append_printf(line, " --depth %d", selection->depth);
    if (selection->no_system)
        g_string_append(line, " --no-system");
    return line->len ? g_strdup(line->str + 1) : NULL;
}

static bool thread_passes(void *data, const struct thread *thread)
{
    const struct selection *selection = data;
    return thread_list_matches(selection->threads, thread);
}

static bool any_matches(const GPtrArray *patterns, const struct catalog *catalog,
                        const struct function *function)
{
    for (guint i = 0; i < patterns->len; i++) {
        if (pattern_matches(patterns->pdata[i], catalog, function))
            return true;
    }
    return false;
}

static unsigned function_roles(void *data, struct function *function)
{
    const struct selection *selection = data;
    if (selection->symbols)
        symbols_describe(selection->symbols, function);
    if (!function->name)
        return 0;
    bool is_hidden = (selection->no_system && function->is_system) ||
                     any_matches(selection->skip_patterns, selection->catalog, function);
    bool is_under = any_matches(selection->under_patterns, selection->catalog, function);
    return (is_hidden ? ROLE_HIDDEN : 0) | (is_under ? ROLE_UNDER : 0);
}

struct narrowing selection_narrowing(struct selection *selection, const struct catalog *catalog,
                                     struct symbols *symbols)
{
    selection->catalog = catalog;
    selection->symbols = symbols;
    bool by_function = selection->under || selection->skip || selection->no_system;
    return (struct narrowing){
        .from_ns = selection->from_ns,
        .to_ns = selection->to_ns,
        .depth = (uint32_t)selection->depth,
        .only_under = selection->under != NULL,
        .thread_passes = selection->threads ? thread_passes : NULL,
        .function_roles = by_function ? function_roles : NULL,
        .data = selection,
    };
}

static bool check_patterns(char **texts, const struct catalog *catalog, GError **error)
{
    for (; texts && *texts; texts++) {
        g_autoptr(GPtrArray) found = pattern_find(*texts, catalog, error);
        if (!found)
            return false;
    }
    return true;
}

bool selection_check(const struct selection *selection, const struct catalog *catalog,
                     GError **error)
{
    return check_patterns(selection->under, catalog, error) &&
           check_patterns(selection->skip, catalog, error) &&
           (!selection->threads || thread_list_check(selection->threads, catalog, error));
}

void selection_clear(struct selection *selection)
{
    clear_parsed(selection);
    g_free(selection->from);
    g_free(selection->to);
    g_free(selection->threads);
    g_strfreev(selection->under);
    g_strfreev(selection->skip);
}
