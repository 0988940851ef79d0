/* A stretch of one thread's time, such as a probe or a state. */
#ifndef ANALYZER_PROBES_STRETCH_H
#define ANALYZER_PROBES_STRETCH_H

#include "analyzer/rebuild/sink.h"

struct stretch {
    int64_t start_ns;
    int64_t gap_before_ns;
};

static inline struct stretch stretch_begin(const struct stack *stack, int64_t at_ns)
{
    return (struct stretch){at_ns, stack->gap_ns};
}

/* Its length so far, gaps aside. */
static inline int64_t stretch_busy_ns(struct stretch stretch, const struct stack *stack,
                                      int64_t at_ns)
{
    return at_ns - stretch.start_ns - (stack->gap_ns - stretch.gap_before_ns);
}

#endif
