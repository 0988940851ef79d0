/* Matches patterns against the functions of binaries, and lays out the filter. */
#include "analyzer/control/filter_maker.h"

#include "analyzer/control/binaries.h"
#include "analyzer/select/pattern.h"
#include "formats/text.h"

#include <string.h>
#include <xxhash.h>

struct rule {
    char *pattern;
    char *origin; /* the option, or the file and line */
    enum trace_role role;
};

void filter_options_add(struct filter_options *filter, GOptionContext *options)
{
    const GOptionEntry entries[] = {
        {"skip", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &filter->skip,
         "Do not record these functions, but what they call", "GLOB"},
        {"skip-from", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &filter->skip_from,
         "The same for each line of a file, as 'advise' prints it", "FILE"},
        {"under", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &filter->under,
         "Record only these functions and what they call", "GLOB"},
        {"depth", 0, 0, G_OPTION_ARG_FILENAME, &filter->depth, "Record only the first N levels",
         "N"},
        {0},
    };
    g_option_context_add_main_entries(options, entries, NULL);
}

bool filter_options_are_empty(const struct filter_options *filter)
{
    return !filter->skip && !filter->skip_from && !filter->under && !filter->depth;
}

void filter_options_clear(struct filter_options *filter)
{
    g_strfreev(filter->skip);
    g_strfreev(filter->skip_from);
    g_strfreev(filter->under);
    g_free(filter->depth);
}

/* ---- The rules. ---- */

static void clear_rule(void *data)
{
    struct rule *rule = data;
    g_free(rule->pattern);
    g_free(rule->origin);
}

static void add_rules(GArray *rules, const char *option, char **patterns, enum trace_role role)
{
    for (; patterns && *patterns; patterns++) {
        struct rule rule = {g_strdup(*patterns), g_strdup(option), role};
        g_array_append_val(rules, rule);
    }
}

static bool add_rules_from(GArray *rules, const char *path, GError **error)
{
    g_autofree char *contents = NULL;
    size_t size_bytes = 0;
    if (!g_file_get_contents(path, &contents, &size_bytes, error))
        return false;
    bool is_text;
    g_autoptr(GString) bytes = g_string_new_len(contents, (gssize)size_bytes);
    g_autoptr(GPtrArray) lines = text_split_lines(bytes, &is_text);
    if (!is_text)
        return error_fail(error, "%s: it is not text; --skip-from takes one pattern a line", path);
    for (guint i = 0; i < lines->len; i++) {
        g_autofree char *origin = g_strdup_printf("%s:%u", path, i + 1);
        char *line = g_strstrip(lines->pdata[i]);
        if (*line && *line != '#')
            add_rules(rules, origin, (char *[]){line, NULL}, TRACE_ROLE_SKIP);
    }
    return true;
}

/* A colon that is not C++'s may follow a file's name. */
static bool asks_for_files(const GArray *rules)
{
    for (size_t i = 0; i < rules->len; i++)
        if (g_regex_match_simple("(?<!:|^module):(?!:)",
                                 g_array_index(rules, struct rule, i).pattern, G_REGEX_RAW, 0))
            return true;
    return false;
}

/* `roles` is indexed by function id. A later rule prevails. */
static bool apply_rules(const GArray *rules, const struct catalog *catalog, uint8_t *roles,
                        GError **error)
{
    for (size_t i = 0; i < rules->len; i++) {
        const struct rule *rule = &g_array_index(rules, struct rule, i);
        g_autoptr(GPtrArray) matched = pattern_find(rule->pattern, catalog, error);
        if (!matched) {
            g_prefix_error(error, "%s: ", rule->origin);
            return false;
        }
        for (size_t j = 0; j < matched->len; j++)
            roles[((const struct function *)matched->pdata[j])->id] = rule->role;
    }
    return true;
}

/* ---- The layout. ---- */

static uint64_t name_hash_of(const struct module *module)
{
    g_autofree char *name = g_path_get_basename(module->path);
    return XXH3_64bits(name, strlen(name));
}

static void add_ranges(GArray *ranges, const struct catalog *catalog, uint32_t module,
                       const uint8_t *roles)
{
    for (uint32_t id = 1; id < catalog->functions->len; id++) {
        const struct function *function = catalog_function(catalog, id);
        if (function->place.module != module || roles[id] == TRACE_ROLE_PLAIN)
            continue;
        struct trace_filter_range range = {function->place.address,
                                           (uint32_t)CLAMP(function->size_bytes, 1, UINT32_MAX),
                                           roles[id]};
        g_array_append_val(ranges, range);
    }
}

static GBytes *lay_out(struct trace_filter head, const struct filter_options *filter,
                       const struct catalog *catalog, uint32_t first_exporter, const uint8_t *roles)
{
    uint32_t module_count = 0;
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(struct trace_filter_range));
    GString *bytes = g_string_new_len((const char *)&head, sizeof head);
    for (uint32_t id = 1; id < catalog->modules->len; id++) {
        const struct module *module = catalog_module(catalog, id);
        struct trace_filter_module entry = {module->identity, name_hash_of(module), ranges->len, 0};
        add_ranges(ranges, catalog, id, roles);
        entry.end_range = ranges->len;
        /* An update of libc must not make a filter stale that says nothing of it. */
        if (id >= first_exporter && entry.first_range == entry.end_range)
            continue;
        g_string_append_len(bytes, (const char *)&entry, sizeof entry);
        module_count++;
    }
    g_string_append_len(bytes, ranges->data,
                        (gssize)(ranges->len * sizeof(struct trace_filter_range)));
    text_append_options(bytes, "--skip", filter->skip);
    text_append_options(bytes, "--skip-from", filter->skip_from);
    text_append_options(bytes, "--under", filter->under);
    text_append_options(bytes, "--depth", (char *[]){filter->depth, NULL});

    struct trace_filter *made = (struct trace_filter *)bytes->str;
    memcpy(made->magic, TRACE_FILTER_MAGIC, sizeof made->magic);
    made->module_count = module_count;
    made->range_count = ranges->len;
    size_t unchecked = offsetof(struct trace_filter, depth);
    made->checksum = XXH3_64bits(bytes->str + unchecked, bytes->len - unchecked);
    return g_string_free_to_bytes(bytes);
}

GBytes *filter_make(const struct filter_options *filter, char *const *binaries, GError **error)
{
    guint64 depth = 0;
    if (filter->depth &&
        !g_ascii_string_to_unsigned(filter->depth, 10, 1, INT32_MAX, &depth, NULL)) {
        error_usage(error, "--depth '%s': it must be a number of levels, from 1", filter->depth);
        return NULL;
    }
    g_autoptr(GArray) rules = g_array_new(false, false, sizeof(struct rule));
    g_array_set_clear_func(rules, clear_rule);
    add_rules(rules, "--skip", filter->skip, TRACE_ROLE_SKIP);
    for (char **path = filter->skip_from; path && *path; path++)
        if (!add_rules_from(rules, *path, error))
            return NULL;
    add_rules(rules, "--under", filter->under, TRACE_ROLE_UNDER);

    g_autoptr(Catalog) catalog = catalog_new();
    uint32_t first_exporter = 0;
    if (rules->len > 0 &&
        !binaries_read(binaries, asks_for_files(rules), catalog, &first_exporter, error))
        return NULL;
    g_autofree uint8_t *roles = g_malloc0(catalog->functions->len);
    if (!apply_rules(rules, catalog, roles, error))
        return NULL;
    struct trace_filter head = {.depth = (uint32_t)depth, .has_under = filter->under != NULL};
    return lay_out(head, filter, catalog, first_exporter, roles);
}

bool filter_check_builds(const struct trace_filter *filter, char *const *binaries, GError **error)
{
    g_autoptr(Catalog) catalog = catalog_new();
    uint32_t first_exporter = 0;
    if (!binaries_read(binaries, false, catalog, &first_exporter, error))
        return false;
    for (uint32_t id = 1; id < catalog->modules->len; id++) {
        const struct module *module = catalog_module(catalog, id);
        bool has_namesake = false;
        if (!trace_filter_find(filter, module->identity, name_hash_of(module), &has_namesake) &&
            has_namesake)
            return error_usage(error, "%s: " TRACE_FILTER_IS_STALE, module->path);
    }
    return true;
}
