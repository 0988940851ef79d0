/* Checks a list of threads, and matches it against a catalog's. */
#include "analyzer/select/thread_list.h"

#include "formats/text.h"
#include "libtrace/thread_list.h"

bool thread_list_parse(const char *list, GError **error)
{
    struct thread_item item;
    return !thread_item_find_mistake(list, &item) ||
           error_usage(error, "--threads '%s': at character %zu ('%.*s'), %s; write it like %s",
                       list, item.column, (int)item.bytes, item.text, item.mistake,
                       THREAD_LIST_EXAMPLE);
}

/* A name that is not UTF-8 matches as it is, or as reports show it. */
static bool item_matches(const struct thread_item *item, const struct thread *thread)
{
    g_autofree char *shown = thread->name ? text_valid(thread->name) : NULL;
    return thread_item_matches(item, thread->tid, thread->name) ||
           thread_item_matches(item, thread->tid, shown);
}

bool thread_list_matches(const char *list, const struct thread *thread)
{
    for (struct thread_item item = {0}; thread_item_next(list, &item);) {
        if (item_matches(&item, thread))
            return true;
    }
    return false;
}

bool thread_list_check(const char *list, const struct catalog *catalog, GError **error)
{
    for (struct thread_item item = {0}; thread_item_next(list, &item);) {
        uint32_t id = 1;
        while (id < catalog->threads->len && !item_matches(&item, catalog_thread(catalog, id)))
            id++;
        if (id == catalog->threads->len)
            return error_fail(
                error, "no thread has the tid or name '%.*s'; 'tranalyze threads' lists them",
                (int)item.bytes, item.text);
    }
    return true;
}
