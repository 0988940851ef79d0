/* The sink behind a listing: it puts each thread's calls in the order of their starts. */
#ifndef ANALYZER_CALLS_LISTER_H
#define ANALYZER_CALLS_LISTER_H

#include "analyzer/calls/listing.h"

enum thread_task {
    THREAD_IGNORED,
    THREAD_COUNTED, /* and its large calls are noted */
    THREAD_HELD,    /* the same, and its calls are held */
    /* Its calls go out as they come, which takes its large ones from an earlier reading. */
    THREAD_STREAMED,
};

struct listed_thread {
    enum thread_task task;
    uint64_t count; /* of its calls that have ended and are long enough */
    GArray *calls;  /* those held, or NULL */
    size_t room;    /* the greatest length that `calls` has had */
    size_t trim_at;
};

/* How many calls are held at once, over all threads. */
enum {
    LISTER_HELD_CALLS = 1 << 18
};

struct lister {
    struct sink sink;
    const struct trace_input *input;
    const struct listing_request *request;
    GPtrArray *threads;      /* struct listed_thread, by id */
    GHashTable *large_calls; /* by id: those with too many calls beneath to wait for their end */
    /* While it is set, a reading that holds too many calls drops them and only counts. */
    bool may_drop;
    uint64_t held;
    bool is_stopped; /* the output wants no more */
};

typedef struct lister Lister;
void lister_init(struct lister *lister, const struct trace_input *input,
                 const struct listing_request *request);
void lister_clear(struct lister *lister);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lister, lister_clear)

struct listed_thread *lister_thread(struct lister *lister, uint32_t id);
/* Forgets the thread's calls, and gives it that task for the next reading. */
void lister_assign(struct lister *lister, uint32_t id, enum thread_task task);
/* Afterwards every thread is ignored until it is assigned anew. */
bool lister_read(struct lister *lister, int64_t from_ns, GError **error);
/* Outputs the calls that are held of the thread, and forgets them. */
void lister_output(struct lister *lister, struct listed_thread *thread);

#endif
