/* The memory in which a run's processes share the trace's header: a mapping of the file, or else a
 * segment from which the file is kept up to date. Safe in a signal handler. */
#ifndef LIBTRACE_HEADER_H
#define LIBTRACE_HEADER_H

#include "libtrace/output.h"

/* 0 if the file is a trace, `otherwise` if it is not, or minus an error number. */
long header_check_magic(long descriptor, long otherwise);

/* Each sets output->header and takes the writers' lock, or returns minus an error number. The
 * first is for who made the file, and holds the exclusive lock. */
long header_share(struct output *output, int descriptor);
long header_join(struct output *output, int descriptor);

/* Brings the file's header up to date, if it is not mapped. */
long header_save(const struct output *output, int descriptor);

/* False once the mapping shows something else than this run's header. */
static inline bool header_is_intact(const struct output *output)
{
    return __atomic_load_n(&output->header->run_id, __ATOMIC_ACQUIRE) == output->first.run_id;
}

static inline bool header_holds(const struct output *output, const void *address)
{
    return (uintptr_t)address - (uintptr_t)output->header < TRACE_HEADER_BYTES;
}

/* Gives up a ruined file: the header becomes private zeros, and nothing more is written. */
bool header_abandon(struct output *output);

#endif
