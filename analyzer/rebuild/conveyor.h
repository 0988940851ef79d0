/* Carries pages to a thread of its own, which works on them in order. The pages are
 * reused, so whoever fills them waits once all are under way. */
#ifndef ANALYZER_REBUILD_CONVEYOR_H
#define ANALYZER_REBUILD_CONVEYOR_H

#include <stddef.h>

struct conveyor;

typedef void conveyor_work(void *data, void *page);

/* `name` is the thread's. */
struct conveyor *conveyor_new(const char *name, size_t page_bytes, int most_pages,
                              conveyor_work *work, void *data);
/* Any thread may call these two. A page's contents are unset, and each page must be sent. */
void *conveyor_take(struct conveyor *conveyor);
void conveyor_send(struct conveyor *conveyor, void *page);
/* Waits for the work on all pages, and frees the conveyor. */
void conveyor_finish(struct conveyor *conveyor);

#endif
