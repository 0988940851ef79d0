/* Parses and matches a list of threads. */
#include "libtrace/thread_list.h"

#include "libtrace/words.h"

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static const char *skip_blanks(const char *at, const char *end)
{
    while (at < end && words_is_blank(*at))
        at++;
    return at;
}

/* Returns where it ends. Leaves *tid negative if there is none, or it is too large. */
static const char *read_tid(const char *at, const char *end, int64_t *tid)
{
    *tid = at < end && words_is_digit(*at) ? 0 : -1;
    for (; at < end && words_is_digit(*at); at++)
        *tid = *tid < 0 || *tid >= INT64_MAX / 10 ? -1 : *tid * 10 + (*at - '0');
    return skip_blanks(at, end);
}

static const char *parse(struct thread_item *item)
{
    const char *end = item->text + item->bytes;
    if (item->bytes == 0)
        return "an item is missing";
    for (const char *at = item->text; at < end; at++)
        if (!words_is_digit(*at) && !words_is_blank(*at) && *at != '-')
            return NULL;
    if (*item->text == '-' || end[-1] == '-')
        return "a range needs both of its ends";
    const char *at = read_tid(item->text, end, &item->first_tid);
    item->last_tid = item->first_tid;
    if (at < end && *at == '-')
        at = read_tid(skip_blanks(at + 1, end), end, &item->last_tid);
    if (at < end || item->first_tid < 0 || item->last_tid < 0)
        return "this is neither a thread id nor a range of them";
    return item->first_tid > item->last_tid ? "a range runs backwards" : NULL;
}

bool thread_item_next(const char *list, struct thread_item *item)
{
    const char *start = item->text ? item->next : list;
    if (!start)
        return false;
    item->column = item->text ? item->next_column : 1;
    item->next_column = item->column + 1;
    const char *end = start;
    for (; *end && *end != ','; end++)
        item->next_column += !continues_character(*end);
    item->next = *end ? end + 1 : NULL;
    item->text = skip_blanks(start, end);
    while (end > item->text && words_is_blank(end[-1]))
        end--;
    item->bytes = (size_t)(end - item->text);
    item->first_tid = 0;
    item->last_tid = -1;
    item->mistake = parse(item);
    return true;
}

bool thread_item_find_mistake(const char *list, struct thread_item *item)
{
    item->text = NULL;
    while (thread_item_next(list, item))
        if (item->mistake)
            return true;
    return false;
}

static const char *after_character(const char *name)
{
    while (continues_character(*++name))
        continue;
    return name;
}

static bool glob_matches(const char *glob, const char *end, const char *name)
{
    const char *after_star = NULL;
    const char *starred = NULL; /* where the part of the name that the last star took ends */
    while (*name) {
        if (glob < end && *glob == '*') {
            after_star = ++glob;
            starred = name;
        } else if (glob < end && (*glob == '?' || *glob == *name)) {
            name = *glob++ == '?' ? after_character(name) : name + 1;
        } else if (after_star) {
            glob = after_star;
            name = starred = after_character(starred);
        } else {
            return false;
        }
    }
    while (glob < end && *glob == '*')
        glob++;
    return glob == end;
}

bool thread_item_matches(const struct thread_item *item, int64_t tid, const char *name)
{
    return (tid >= item->first_tid && tid <= item->last_tid) ||
           (name && glob_matches(item->text, item->text + item->bytes, name));
}

bool thread_items_match(const char *list, int64_t tid, const char *name)
{
    struct thread_item item;
    for (item.text = NULL; thread_item_next(list, &item);)
        if (thread_item_matches(&item, tid, name))
            return true;
    return false;
}
