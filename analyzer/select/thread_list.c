/* Parses and matches a list of threads. */
#include "analyzer/select/thread_list.h"

#include "formats/text.h"

#include <string.h>

struct item {
    const char *text;
    int64_t first_tid, last_tid; /* UNKNOWN for a glob */
};

struct thread_list {
    char **texts;
    size_t count;
    struct item items[];
};

static bool parse_tid(const char *text, int64_t *tid)
{
    gint64 value = 0;
    bool parsed = g_ascii_string_to_signed(text, 10, 0, INT64_MAX, &value, NULL);
    *tid = value;
    return parsed;
}

/* Returns what is wrong with it, or NULL. */
static const char *parse_item(const char *text, struct item *item)
{
    *item = (struct item){text, UNKNOWN, UNKNOWN};
    if (!*text)
        return "an item is missing";
    if (text[strspn(text, G_CSET_DIGITS "- ")])
        return NULL;
    g_auto(GStrv) ends = g_strsplit(text, "-", 2);
    const char *first = g_strstrip(ends[0]);
    const char *last = ends[1] ? g_strstrip(ends[1]) : first;
    if (!*first || !*last)
        return "a range needs both of its ends";
    if (!parse_tid(first, &item->first_tid) || !parse_tid(last, &item->last_tid))
        return "this is neither a thread id nor a range of them";
    return item->first_tid > item->last_tid ? "a range runs backwards" : NULL;
}

struct thread_list *thread_list_parse(const char *text, GError **error)
{
    g_autofree char *valid = text_valid(*text ? text : " ");
    char **texts = g_strsplit(valid, ",", -1);
    size_t count = g_strv_length(texts);
    struct thread_list *list = g_malloc(sizeof *list + count * sizeof(struct item));
    list->texts = texts;
    list->count = count;
    long column = 1;
    for (size_t i = 0; i < count; i++) {
        long length = g_utf8_strlen(texts[i], -1);
        const char *mistake = parse_item(g_strstrip(texts[i]), &list->items[i]);
        if (mistake) {
            error_usage(error, "--threads '%s': at character %ld ('%s'), %s; write it like %s",
                        text, column, texts[i], mistake, "120-127,132,pool-*");
            thread_list_free(list);
            return NULL;
        }
        column += length + 1;
    }
    return list;
}

void thread_list_free(struct thread_list *list)
{
    g_strfreev(list->texts);
    g_free(list);
}

static bool item_matches(const struct item *item, const struct thread *thread)
{
    if (thread->tid != UNKNOWN && thread->tid >= item->first_tid && thread->tid <= item->last_tid)
        return true;
    g_autofree char *name = thread->name ? text_valid(thread->name) : NULL;
    return name && g_pattern_match_simple(item->text, name);
}

bool thread_list_matches(const struct thread_list *list, const struct thread *thread)
{
    for (size_t i = 0; i < list->count; i++) {
        if (item_matches(&list->items[i], thread))
            return true;
    }
    return false;
}

bool thread_list_check(const struct thread_list *list, const struct catalog *catalog,
                       GError **error)
{
    for (size_t i = 0; i < list->count; i++) {
        uint32_t id = 1;
        while (id < catalog->threads->len &&
               !item_matches(&list->items[i], catalog_thread(catalog, id)))
            id++;
        if (id == catalog->threads->len)
            return error_fail(error,
                              "no thread has the tid or name '%s'; 'tranalyze threads' lists them",
                              list->items[i].text);
    }
    return true;
}
