/* Picks the greatest so many of some numbers, in linear time. */
#ifndef ANALYZER_REBUILD_CUTOFF_H
#define ANALYZER_REBUILD_CUTOFF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Every number above `value` is picked, and so many of those equal to it. */
struct cutoff {
    uint64_t value;
    size_t ties;
};

/* `wanted` is from 1 to `count`. Overwrites the numbers. */
struct cutoff cutoff_find(uint64_t *numbers, size_t count, size_t wanted);

/* Asked once about each number, says yes `wanted` times. */
static inline bool cutoff_admits(struct cutoff *cutoff, uint64_t number)
{
    if (number != cutoff->value || cutoff->ties == 0)
        return number > cutoff->value;
    cutoff->ties--;
    return true;
}

#endif
