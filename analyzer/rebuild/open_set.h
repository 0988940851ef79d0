/* Tells in constant time, on average, whether a function is on a stack. It
 * counts the frames only when asked, so enters and leaves pay nothing for it. */
#ifndef ANALYZER_REBUILD_OPEN_SET_H
#define ANALYZER_REBUILD_OPEN_SET_H

#include "analyzer/rebuild/sink.h"

/* A frame counts under one small number, such as its function's id. */
typedef uint32_t open_set_key(const void *data, const struct frame *frame);

/* All zero at first. */
struct open_set {
    const struct thread *thread;
    struct counted_frame *frames;
    size_t height, frames_capacity;
    uint32_t *counts;
    size_t counts_capacity;
};

/* Whether a frame with that key is among the `height` lowest of the stack. */
bool open_set_has(struct open_set *set, const struct stack *stack, size_t height, uint32_t key,
                  open_set_key *key_of, const void *data);
void open_set_clear(struct open_set *set);

#endif
