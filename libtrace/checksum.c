/* The one file of the runtime that is compiled with vector registers. */
#include "libtrace/checksum.h"

#define XXH_INLINE_ALL
#define XXH_FORCE_MEMORY_ACCESS 1 /* unaligned loads in place of calls to memcpy */
#include <xxhash.h>

uint64_t checksum_with_vectors(const void *data, size_t bytes)
{
    return XXH3_64bits(data, bytes);
}
