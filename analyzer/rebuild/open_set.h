/* Tells in constant time, on average, whether a function is on a stack. It
 * counts the frames only when asked, so enters and leaves pay nothing for it. */
#ifndef ANALYZER_REBUILD_OPEN_SET_H
#define ANALYZER_REBUILD_OPEN_SET_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct open_frame {
    uint64_t id;  /* that no other frame of its thread has */
    uint32_t key; /* the small number that it counts under, such as its function's id */
};

/* The outermost frame has height 1. */
typedef struct open_frame open_frame_at(const void *stack, size_t height);

/* All zero at first. */
struct open_set {
    uint32_t thread;
    struct open_frame *frames;
    size_t height, frames_capacity;
    uint32_t *counts;
    size_t counts_capacity;
};

/* Whether a frame with that key is among the `height` lowest of the stack. */
bool open_set_has(struct open_set *set, uint32_t thread, size_t height, uint32_t key,
                  open_frame_at *frame_of, const void *stack);
void open_set_clear(struct open_set *set);

#endif
