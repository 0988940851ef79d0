/* The sink that sums calls by path, function and call site, and keeps the longest.
 * It hands its results on as rows, whose fields are all int64_t and UNKNOWN for NULL. */
#ifndef ANALYZER_REBUILD_PROFILE_H
#define ANALYZER_REBUILD_PROFILE_H

#include "analyzer/rebuild/histogram.h"
#include "analyzer/rebuild/sink.h"

/* 0 lifts a cap. */
struct caps {
    int64_t depth;
    int64_t fanout;
    int64_t calls;
    int64_t nodes;
};

#define DEFAULT_CAPS ((struct caps){200, 1000, 200000, 1000000})

/* In every row, overhead_ns and total_overhead_ns estimate the parts of self_ns and
 * total_ns that were spent in hooks. They are not held below those times. */

/* Ids rise, and a parent comes before its children. */
struct path_row {
    int64_t id, thread_id, parent_id, function_id, depth;
    int64_t calls, total_ns, self_ns, overhead_ns, total_overhead_ns;
};

struct thread_function_row {
    int64_t thread_id, function_id;
    int64_t calls, total_ns, self_ns, overhead_ns, total_overhead_ns;
};

/* A frame that was still open when its thread's record ended. */
struct open_frame_row {
    int64_t thread_id, depth, call_id, function_id, caller_id, site_id, start_ns;
};

/* Of a deeper stack, the outermost and the innermost so many. */
enum {
    PROFILE_OPEN_FRAMES_EACH_END = 100
};

/* duration_ns is by the wall clock, and gap_ns is the part of it that was gaps. */
struct kept_call_row {
    int64_t id, thread_id, parent_id, function_id, depth;
    int64_t start_ns, duration_ns, gap_ns, self_ns;
    int64_t ended; /* enum ended */
    int64_t omitted_children, omitted_ns;
};

/* One for each caller and site; several may share a source line. A root has no
 * caller. total_ns counts a call once however often the caller and callee recur. */
struct call_site_row {
    int64_t caller_id, callee_id, site_id;
    int64_t calls, total_ns, total_overhead_ns;
};

struct function_row {
    int64_t function_id;
    int64_t calls, total_ns, self_ns;
    int64_t min_ns, p50_ns, p90_ns, p99_ns, p999_ns, max_ns, max_at_ns;
    int64_t overhead_ns, total_overhead_ns;
};

/* The calls of a function that took from low_ns to high_ns, both included. Never empty. */
struct bucket_row {
    int64_t function_id, low_ns, high_ns, calls;
};

enum row_kind {
    /* These come as each thread ends. */
    ROW_PATH,
    ROW_THREAD_FUNCTION,
    ROW_OPEN_FRAME,
    /* These come from profile_finish, in this order; kept calls earlier if no cap bounds them. */
    ROW_KEPT_CALL,
    ROW_CALL_SITE,
    ROW_FUNCTION,
    ROW_BUCKET,
};

/* Gets rows of one kind in batches. They last only for the call. Paths and threads' functions
 * come from another thread, which may run beside the caller's until the profile is finished. */
typedef void profile_output(void *data, enum row_kind kind, const void *rows, size_t count);

struct profile;

struct profile *profile_new(struct catalog *catalog, struct caps caps, profile_output *output,
                            void *data);
/* The sink for its one source, whose hooks cost this much. */
struct sink *profile_sink(struct profile *profile, struct hook_cost hook_cost);
/* Passes `note` and `closing` on to another sink, which must leave the stacks' data alone. */
void profile_listen(struct profile *profile, struct sink *listener);
/* After the source: notes what the caps left out, and hands on the remaining rows. */
void profile_finish(struct profile *profile);
/* After the machine is freed. */
void profile_free(struct profile *profile);
typedef struct profile Profile;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

#endif
