/* XXH3. Safe in a signal handler, and keeps the vector registers when hooks need that. */
#ifndef LIBTRACE_CHECKSUM_H
#define LIBTRACE_CHECKSUM_H

#include "libtrace/kernel.h"

uint64_t checksum_with_vectors(const void *data, size_t bytes);

static inline uint64_t checksum_of(const void *data, size_t bytes)
{
    uint64_t sum;
    KEEPING_VECTORS(sum = checksum_with_vectors(data, bytes));
    return sum;
}

#endif
