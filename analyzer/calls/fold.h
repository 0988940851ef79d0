/* Folds calls that repeat. It takes a thread's calls in the order in which they
 * began, and hands on lines in that order with a bounded delay. */
#ifndef ANALYZER_CALLS_FOLD_H
#define ANALYZER_CALLS_FOLD_H

#include "analyzer/calls/call.h"

/* Calls are alike if they, and all beneath them, are of the same functions and ended alike. */
struct folded_line {
    struct call call; /* the first of its calls, with the times of all summed */
    int64_t calls;    /* how many it stands for */
    int64_t repeats;  /* how many of those followed one another */
    /* Siblings that take turns, as in a loop's body, are a cycle. Outside one: 1, 0 and 0. */
    int64_t rounds;
    uint32_t cycle_length;
    uint32_t cycle_place; /* from 0 */
};

typedef void fold_output(void *data, const struct folded_line *line);

struct fold;

struct fold *fold_new(fold_output *output, void *data);
void fold_add(struct fold *fold, const struct call *call);
/* Hands on what is left, and frees it. */
void fold_finish(struct fold *fold);

/* Makes it the line of one call. In place, since copying a whole line costs as much as folding. */
static inline void folded_line_set(struct folded_line *line, const struct call *call)
{
    line->call = *call;
    line->calls = line->repeats = line->rounds = 1;
    line->cycle_length = line->cycle_place = 0;
}

#endif
