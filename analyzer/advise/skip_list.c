/* Finds for each advised function the plainest pattern that spares those that must stay. */
#include "analyzer/advise/skip_list.h"

#include "analyzer/select/pattern.h"
#include "formats/text.h"

#include <stdio.h>
#include <string.h>

/* Sets `removed_by` of all that the pattern matches, unless one of them must stay. */
static bool try_pattern(struct advice *advice, const struct function *meant, const char *text)
{
    g_autoptr(Pattern) pattern = pattern_new(text);
    g_autofree char *inert = text_inert(text);
    if (strcmp(inert, text) != 0 || *text == '#' ||
        !pattern_matches(pattern, advice->catalog, meant))
        return false;
    bool has_wildcard = strpbrk(text, "*?");
    g_autoptr(GPtrArray) matched = g_ptr_array_new();
    for (size_t i = 0; i < advice->count; i++) {
        struct candidate *other = &advice->candidates[i];
        if (other->removed_by ||
            (!has_wildcard && strcmp(other->function->name, meant->name) != 0) ||
            !pattern_matches(pattern, advice->catalog, other->function))
            continue;
        if (!other->is_advised && (other->is_weighty || !other->is_tiny))
            return false;
        g_ptr_array_add(matched, other);
    }
    for (guint i = 0; i < matched->len; i++)
        ((struct candidate *)matched->pdata[i])->removed_by = g_strdup(text);
    return true;
}

static void find_pattern(struct advice *advice, const struct function *function)
{
    if (try_pattern(advice, function, function->name) ||
        try_pattern(advice, function, function->signature))
        return;
    /* Static functions may share both. Ever more of the path tells them apart. */
    const char *file = function->file;
    for (const char *at = file ? file + strlen(file) : NULL; at != file;) {
        if (--at != file && at[-1] != '/')
            continue;
        g_autofree char *text = g_strconcat(at, ":", function->signature, NULL);
        if (try_pattern(advice, function, text))
            return;
    }
}

void skip_list_choose(struct advice *advice)
{
    for (size_t i = 0; i < advice->count; i++) {
        const struct candidate *candidate = &advice->candidates[i];
        if (candidate->is_advised && !candidate->removed_by)
            find_pattern(advice, candidate->function);
    }
}

struct line {
    const char *pattern;
    int64_t functions, calls, self_ns;
};

static void print_comment(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        printf("# %s\n", *line);
}

static void print_line(void *item, void *data)
{
    const struct line *line = item;
    const struct advice *advice = data;
    printf("# %s calls", text_count(line->calls).text);
    if (line->functions > 1)
        printf(" of %s functions", text_count(line->functions).text);
    printf(": %s in hooks, about %s of work a call\n%s\n",
           text_duration((int64_t)((double)line->calls * advice->call_ns)).text,
           text_duration(line->self_ns / MAX(line->calls, 1)).text, line->pattern);
}

void skip_list_print(const struct advice *advice)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_pattern = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < advice->count; i++) {
        const struct candidate *candidate = &advice->candidates[i];
        if (!candidate->removed_by && candidate->is_advised) {
            g_autofree char *name = text_inert(candidate->function->signature);
            printf("# %s stays: no pattern tells it from a function that matters.\n", name);
        }
        if (!candidate->removed_by)
            continue;
        struct line *line = g_hash_table_lookup(by_pattern, candidate->removed_by);
        if (!line) {
            line = g_memdup2(&(struct line){.pattern = candidate->removed_by}, sizeof *line);
            g_hash_table_insert(by_pattern, candidate->removed_by, line);
            g_ptr_array_add(lines, line);
        }
        line->functions++;
        line->calls += candidate->calls;
        line->self_ns += candidate->self_ns;
    }
    if (lines->len)
        printf("# Tiny hot functions, for --skip-from. The hooks cost %.0f ns a call.\n",
               advice->call_ns);
    g_ptr_array_foreach(lines, print_line, (void *)advice);

    g_autofree char *prediction = advice_prediction(advice);
    if (lines->len)
        putchar('\n');
    print_comment(prediction);
    if (lines->len)
        print_comment("That is for a build with $(tranalyze advise --flags), which has no hooks "
                      "in them.");
}
