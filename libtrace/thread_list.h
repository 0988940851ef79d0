/* What users type to mean threads: tids, ranges of them and name globs, as "120-127,132,pool-*".
 * The runtime and the analyzer share it, so it calls nothing and is safe in a signal handler. */
#ifndef LIBTRACE_THREAD_LIST_H
#define LIBTRACE_THREAD_LIST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define THREAD_LIST_EXAMPLE "120-127,132,pool-*"

struct thread_item {
    const char *text; /* without the blanks around it, and not ended by a NUL */
    size_t bytes;
    size_t column;               /* in characters, from 1 */
    int64_t first_tid, last_tid; /* an empty range for a glob */
    const char *mistake;         /* or NULL */
    const char *next;            /* NULL after the last item */
    size_t next_column;
};

/* Reads the next item of `list`, or the first if `item` is zeroed. False after the last. */
bool thread_item_next(const char *list, struct thread_item *item);

/* Whether the list has a mistake; `item` is then the first with one. */
bool thread_item_find_mistake(const char *list, struct thread_item *item);

/* `name` may be NULL. */
bool thread_item_matches(const struct thread_item *item, int64_t tid, const char *name);
bool thread_items_match(const char *list, int64_t tid, const char *name);

#endif
