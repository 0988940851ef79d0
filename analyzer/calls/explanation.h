/* Why a call was slow: where it took the time that the median call did not, and
 * what the other threads ran meanwhile. */
#ifndef ANALYZER_CALLS_EXPLANATION_H
#define ANALYZER_CALLS_EXPLANATION_H

#include "analyzer/calls/call_paths.h"
#include "analyzer/calls/circumstances.h"

/* A path within the call that holds a good part of its extra time. */
struct cause {
    const struct call_path *path;
    const struct call_path *usual; /* the same in the median call, or NULL */
    const struct call_path
        *above;     /* the previous cause on the way to it; NULL for the call itself */
    unsigned level; /* how many causes lie on that way */
};

/* Threads that spent most of the time in the same path. */
struct bystander {
    const struct call_path *path; /* of the first */
    size_t threads;
    bool is_holder; /* of the lock that the call waited for */
    bool has_moved; /* it came or went meanwhile, as the holder of a lock would */
};

typedef struct explanation {
    GArray *causes;     /* as a tree from the call itself, the greatest branch first */
    GArray *bystanders; /* the likeliest to matter first */
    struct circumstances circumstances;
    uint32_t holder; /* the thread whose lock made up a good part of the time, or 0 */
    GArray *paths_within, *paths_beside, *paths_beside_wait;
} Explanation;

/* `usual` is from call_paths_within for the median call. With NULL, all time is extra. */
bool explanation_find(struct explanation *explanation, const struct trace_input *input,
                      const struct correction *correction, const struct call *call,
                      const GArray *usual, GError **error);
void explanation_clear(struct explanation *explanation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Explanation, explanation_clear)

/* The deepest cause that holds most of the extra time. */
const struct cause *explanation_main_cause(const struct explanation *explanation);

static inline int64_t cause_extra_ns(const struct cause *cause)
{
    return cause->path->total_ns - (cause->usual ? cause->usual->total_ns : 0);
}

static inline int64_t cause_own_extra_ns(const struct cause *cause)
{
    return cause->path->self_ns - (cause->usual ? cause->usual->self_ns : 0);
}

#endif
