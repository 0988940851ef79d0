/* The program's allocator is traced, is not re-entered, and serves nobody but the program.
 *
 * builds: gcc linked -fno-builtin, clang preload -fno-builtin
 * tree:
 *   main 1
 *     malloc 300000
 *       take 300000
 *     free 300000
 */
#include "tests/programs/program.h"

static _Alignas(16) char arena[1 << 16];
static size_t used_bytes;
static int allocations;
static int locked;

TRACED void *take(size_t bytes)
{
    void *block = arena + used_bytes;
    used_bytes += (bytes + 15) & ~(size_t)15;
    CHECK(used_bytes <= sizeof arena);
    return block;
}

void *malloc(size_t bytes)
{
    CHECK(!locked);
    locked = 1;
    allocations++;
    void *block = take(bytes);
    locked = 0;
    return block;
}

void *calloc(size_t count, size_t bytes)
{
    return memset(malloc(count * bytes), 0, count * bytes);
}

void free(void *block)
{
    if (block)
        used_bytes = (size_t)((char *)block - arena);
}

int main(void)
{
    void *(*volatile allocate)(size_t) = malloc;
    void (*volatile release)(void *) = free;
    REPEAT (MANY)
        release(allocate(24));
    CHECK(allocations == MANY);
    return 0;
}
