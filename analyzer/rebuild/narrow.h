/* A sink that passes on only part of the calls to another. */
#ifndef ANALYZER_REBUILD_NARROW_H
#define ANALYZER_REBUILD_NARROW_H

#include "analyzer/rebuild/sink.h"

enum function_role {
    ROLE_HIDDEN = 1, /* its time goes to its caller, which also gets its children */
    ROLE_UNDER = 2,  /* its outermost calls are the roots, if `only_under` */
};

struct narrowing {
    /* Calls that overlap this window pass, cut to it. Whole: 0 and INT64_MAX. */
    int64_t from_ns;
    int64_t to_ns;
    uint32_t depth; /* how many levels pass, counted after hiding; 0: all */
    bool only_under;
    uint64_t under_call; /* if not 0, the call with this id is under, and no function is */
    /* Each is asked once for each thread or function, and may be NULL. */
    bool (*thread_passes)(void *data, const struct thread *thread);
    unsigned (*function_roles)(void *data, struct function *function);
    void *data;
};

struct narrow;

struct narrow *narrow_new(const struct narrowing *narrowing, struct catalog *catalog,
                          struct sink *inner);
/* What to give the machine. With the scope, a source seeks and skips; the
 * catalog's anomalies and end times then cover only what was read. */
struct sink *narrow_sink(struct narrow *narrow);
struct source_scope narrow_scope(struct narrow *narrow);
/* After the machine is freed. */
void narrow_free(struct narrow *narrow);
typedef struct narrow Narrow;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Narrow, narrow_free)

#endif
