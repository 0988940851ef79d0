/* The two functions that a compiler calls unasked, for large structs. These hidden ones keep such
 * calls from libc's, which use vector registers, and from the program's, which may have hooks. */
#include "libtrace/arch/machine.h"

#include <stddef.h>

void *memcpy(void *to, const void *from, size_t bytes);
void *memset(void *to, int byte, size_t bytes);

__attribute__((visibility("hidden"))) void *memcpy(void *to, const void *from, size_t bytes)
{
    arch_copy(to, from, bytes);
    return to;
}

__attribute__((visibility("hidden"))) void *memset(void *to, int byte, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        ((volatile char *)to)[i] = (char)byte;
    return to;
}
