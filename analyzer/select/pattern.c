/* Matches functions against a pattern, and explains a miss. */
#include "analyzer/select/pattern.h"

#include "analyzer/select/nearest.h"
#include "formats/text.h"

#include <fnmatch.h>
#include <string.h>

enum {
    MOST_LISTED = 12
};

enum subject {
    SUBJECT_NAME,
    SUBJECT_SIGNATURE,
    SUBJECT_FILE,
    SUBJECT_MODULE,
};

static const char *const prefixes[] = {"", "", "file:", "module:"};

/* GLib's globs have no sets such as [0-9], and fnmatch would not find "operator[](int[2])". */
struct glob {
    char *text;
    GPatternSpec *plain; /* NULL if only that very text matches */
    bool has_sets;
};

static struct glob *glob_new(const char *text)
{
    struct glob glob = {g_strdup(text), strpbrk(text, "*?[\\") ? g_pattern_spec_new(text) : NULL,
                        strchr(text, '[')};
    return g_memdup2(&glob, sizeof glob);
}

static void glob_free(struct glob *glob)
{
    g_clear_pointer(&glob->plain, g_pattern_spec_free);
    g_free(glob->text);
    g_free(glob);
}

struct pattern {
    enum subject subject;
    char *text;
    struct glob *glob;
    struct glob *path_end; /* for a path: the glob after any folder */
    struct glob *in_file;  /* of "file.c:name", which tells static functions apart */
    struct glob *in_file_name;
};

static struct glob *glob_after_folder(const char *glob, size_t length)
{
    g_autofree char *text = g_strdup_printf("*/%.*s", (int)length, glob);
    return glob_new(text);
}

/* In "util.c:helper" the colon; "::" is C++'s. */
static const char *file_separator(const char *text)
{
    const char *colon = strchr(text, ':');
    return colon && colon[1] != ':' ? colon : NULL;
}

struct pattern *pattern_new(const char *text)
{
    struct pattern *pattern = g_new0(struct pattern, 1);
    pattern->subject = strchr(text, '(') ? SUBJECT_SIGNATURE : SUBJECT_NAME;
    for (enum subject subject = SUBJECT_FILE; subject <= SUBJECT_MODULE; subject++) {
        size_t length = strlen(prefixes[subject]);
        if (strncmp(text, prefixes[subject], length) == 0 && text[length] != ':')
            pattern->subject = subject;
    }
    pattern->text = text_valid(text + strlen(prefixes[pattern->subject]));
    pattern->glob = glob_new(pattern->text);
    const char *colon = file_separator(pattern->text);
    if (pattern->subject >= SUBJECT_FILE) {
        pattern->path_end = glob_after_folder(pattern->text, strlen(pattern->text));
    } else if (colon) {
        pattern->in_file = glob_after_folder(pattern->text, (size_t)(colon - pattern->text));
        pattern->in_file_name = glob_new(colon + 1);
    }
    return pattern;
}

void pattern_free(struct pattern *pattern)
{
    g_clear_pointer(&pattern->path_end, glob_free);
    g_clear_pointer(&pattern->in_file, glob_free);
    g_clear_pointer(&pattern->in_file_name, glob_free);
    glob_free(pattern->glob);
    g_free(pattern->text);
    g_free(pattern);
}

static const char *subject_of(enum subject subject, const struct catalog *catalog,
                              const struct function *function)
{
    switch (subject) {
    case SUBJECT_NAME:
        return function->name;
    case SUBJECT_SIGNATURE:
        return function->signature;
    case SUBJECT_FILE:
        return function->file;
    default:
        return function->place.module ? catalog_module(catalog, function->place.module)->path
                                      : NULL;
    }
}

static bool glob_matches(const struct glob *glob, const char *text)
{
    if (!glob || !text)
        return false;
    if (!glob->plain)
        return strcmp(glob->text, text) == 0;
    g_autofree char *escaped = g_utf8_validate(text, -1, NULL) ? NULL : text_valid(text);
    const char *valid = escaped ? escaped : text;
    return g_pattern_spec_match_string(glob->plain, valid) ||
           (glob->has_sets && fnmatch(glob->text, valid, FNM_NOESCAPE) == 0);
}

/* Where a function is from, as far as that is known. */
static const char *origin_of(const struct catalog *catalog, const struct function *function)
{
    return function->file ? function->file : subject_of(SUBJECT_MODULE, catalog, function);
}

static bool is_in_file(const struct pattern *pattern, const struct catalog *catalog,
                       const struct function *function)
{
    g_autofree char *path = g_strconcat("/", origin_of(catalog, function), NULL);
    return glob_matches(pattern->in_file, path);
}

bool pattern_matches(const struct pattern *pattern, const struct catalog *catalog,
                     const struct function *function)
{
    const char *subject = subject_of(pattern->subject, catalog, function);
    if (glob_matches(pattern->glob, subject) || glob_matches(pattern->path_end, subject))
        return true;
    /* Names such as "Task::operator()" hold a parenthesis too. */
    if (pattern->subject == SUBJECT_SIGNATURE && glob_matches(pattern->glob, function->name))
        return true;
    return glob_matches(pattern->in_file_name, subject) && is_in_file(pattern, catalog, function);
}

static void fail_unmatched(const char *text, const struct pattern *pattern,
                           const struct catalog *catalog, GError **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (uint32_t id = 1; id < catalog->functions->len; id++) {
        const char *subject = subject_of(pattern->subject, catalog, catalog_function(catalog, id));
        const char *slash = subject && pattern->path_end ? strrchr(subject, '/') : NULL;
        if (subject)
            g_ptr_array_add(known, (char *)(slash ? slash + 1 : subject));
    }
    g_autofree char *nearest = nearest_list(pattern->text, known, prefixes[pattern->subject]);
    const char *remedy = "'tranalyze top -n 0' lists those that ran";
    if (known->len == 0 && pattern->subject == SUBJECT_FILE)
        remedy = "no source file is known, so build with -g";
    error_fail(error, "no traced function matches '%s'; %s%s", text, nearest ? "nearest: " : remedy,
               nearest ? nearest : "");
}

GPtrArray *pattern_find(const char *text, const struct catalog *catalog, GError **error)
{
    g_autoptr(Pattern) pattern = pattern_new(text);
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    for (uint32_t id = 1; id < catalog->functions->len; id++) {
        if (pattern_matches(pattern, catalog, catalog_function(catalog, id)))
            g_ptr_array_add(found, catalog_function(catalog, id));
    }
    if (found->len == 0) {
        fail_unmatched(text, pattern, catalog, error);
        return NULL;
    }
    return g_steal_pointer(&found);
}

/* The stars of "operator*" and "parse(char*)" are not meant as wildcards. */
static void prefer_exact(GPtrArray **found, const char *text)
{
    g_autoptr(GPtrArray) exact = g_ptr_array_new();
    for (guint i = 0; i < (*found)->len; i++) {
        struct function *function = (*found)->pdata[i];
        if (strcmp(function->name, text) == 0 || strcmp(function->signature, text) == 0)
            g_ptr_array_add(exact, function);
    }
    if (exact->len) {
        g_ptr_array_unref(*found);
        *found = g_steal_pointer(&exact);
    }
}

/* Whether two have one signature and come from different files. */
static bool has_namesakes(const GPtrArray *found, const struct catalog *catalog)
{
    g_autoptr(GHashTable) origins = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < found->len; i++) {
        const struct function *function = found->pdata[i];
        const char *origin = origin_of(catalog, function);
        const char *other = g_hash_table_lookup(origins, function->signature);
        if (origin && other && strcmp(origin, other) != 0)
            return true;
        if (origin)
            g_hash_table_insert(origins, (char *)function->signature, (char *)origin);
    }
    return false;
}

/* The shortest end of a function's origin that none of the others shares. */
static const char *telling_origin(const struct function *function, const GPtrArray *found,
                                  const struct catalog *catalog)
{
    const char *origin = origin_of(catalog, function);
    const char *end = origin + strlen(origin);
    for (bool shared = true; shared;) {
        end = g_strrstr_len(origin, end - origin, "/");
        if (!end)
            return origin;
        shared = false;
        for (guint i = 0; i < found->len && !shared; i++) {
            const char *other = origin_of(catalog, found->pdata[i]);
            shared = other && strcmp(other, origin) != 0 && g_str_has_suffix(other, end);
        }
    }
    return end + 1;
}

GPtrArray *pattern_find_one(const char *text, const struct catalog *catalog, GError **error)
{
    g_autoptr(GPtrArray) found = pattern_find(text, catalog, error);
    if (!found)
        return NULL;
    prefer_exact(&found, text);

    bool by_file = has_namesakes(found, catalog);
    g_autoptr(GHashTable) choices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < found->len && g_hash_table_size(choices) <= MOST_LISTED; i++) {
        const struct function *function = found->pdata[i];
        char *choice =
            by_file && origin_of(catalog, function)
                ? g_strconcat(telling_origin(function, found, catalog), ":", function->name, NULL)
                : g_strdup(function->name);
        if (g_hash_table_add(choices, choice))
            g_string_append_printf(list, "%s%s", list->len ? ", " : "",
                                   g_hash_table_size(choices) > MOST_LISTED ? "..." : choice);
    }
    if (g_hash_table_size(choices) > 1) {
        error_fail(error, "'%s' matches %u functions; name one of: %s", text, found->len,
                   list->str);
        return NULL;
    }
    return g_steal_pointer(&found);
}

char *pattern_ids(const GPtrArray *functions)
{
    GString *ids = g_string_new("[");
    for (guint i = 0; i < functions->len; i++)
        g_string_append_printf(ids, "%s%u", i ? "," : "",
                               ((const struct function *)functions->pdata[i])->id);
    return g_string_free(g_string_append_c(ids, ']'), FALSE);
}
