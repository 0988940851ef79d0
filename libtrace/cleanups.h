/* Notices that pthread_exit or a cancellation has gone back to a pthread_cleanup_push. */
#ifndef LIBTRACE_CLEANUPS_H
#define LIBTRACE_CLEANUPS_H

#include "libtrace/draft.h"

/* The depth from which a function that is being entered was really called. */
uint32_t cleanups_caller_depth(const struct draft *draft, struct site site,
                               uintptr_t stack_pointer);

#endif
