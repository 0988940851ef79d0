/* Reads sizes and times as users type them. The runtime and the analyzer share it, so it calls
 * nothing and uses no floating point. What is too large for an int64_t gives the largest. */
#ifndef LIBTRACE_QUANTITY_H
#define LIBTRACE_QUANTITY_H

#include <stdbool.h>
#include <stdint.h>

/* "4096", "64M", "1.5 GiB" and the like; K is 1024. */
bool quantity_parse_size(const char *text, uint64_t *bytes);

/* "1.5s", "20 ms", "3us", "0" and the like. False if it has no unit. */
bool quantity_parse_duration(const char *text, uint64_t *duration_ns);

#endif
