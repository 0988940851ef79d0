/* Which functions the run's filter skips, and which it records under. Safe in a signal handler. */
#ifndef LIBTRACE_FILTER_H
#define LIBTRACE_FILTER_H

#include "libtrace/modules.h"
#include "libtrace/process.h"

enum {
    FILTER_REMEMBERED = 32768,
    FILTER_ROLE_BITS = 2
};

/* A direct-mapped cache: addresses, each with its role in the low bits. */
extern INTERNAL uintptr_t filter_roles[FILTER_REMEMBERED];

static inline uintptr_t *filter_place(uintptr_t address)
{
    return &filter_roles[(address >> 2) % FILTER_REMEMBERED];
}

/* An enum trace_role, or some greater number if the cache does not know. */
static inline uintptr_t filter_cached_role(uintptr_t address)
{
    return __atomic_load_n(filter_place(address), __ATOMIC_RELAXED) ^ address << FILTER_ROLE_BITS;
}

/* With a filter, from the slow path while no draft is open. `address` is in the function. */
enum trace_role filter_role(uintptr_t address);

/* Reads the filter that the trace holds, if any. Returns 0, or minus an error number. */
long filter_load(void);

/* The filter's entry for a module, or NULL. Stops recording if it is for another build. Under the
 * process's lock. */
const struct trace_filter_module *filter_find_module(uint64_t build, const char *path);

void filter_forget(void);

#endif
