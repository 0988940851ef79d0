/* Finds the value for an address among ranges that may overlap; the one added last wins. */
#ifndef ANALYZER_SYMBOLS_RANGES_H
#define ANALYZER_SYMBOLS_RANGES_H

#include <stdint.h>

struct ranges;

struct ranges *ranges_new(void);
void ranges_free(struct ranges *ranges);

/* `end` is just past the range. All ranges are added before the first is looked for. */
void ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, void *value);
/* NULL where no range holds the address. */
void *ranges_find(struct ranges *ranges, uint64_t address);

#endif
