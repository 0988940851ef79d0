/* With --min-time, takes short calls back out of the buffer where the fast path cannot. */
#ifndef LIBTRACE_TAKEBACK_H
#define LIBTRACE_TAKEBACK_H

#include "libtrace/draft.h"

/* The frames above `depth` end at `ticks`. Takes back and pops the short ones, in a commit of its
 * own, unless something that must stay was recorded within them. The draft must be empty. */
void takeback_short_calls(struct draft *draft, uint32_t depth, uint64_t ticks);

#endif
