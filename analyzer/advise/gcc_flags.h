/* The advice as gcc's exclude flags. */
#ifndef ANALYZER_ADVISE_GCC_FLAGS_H
#define ANALYZER_ADVISE_GCC_FLAGS_H

#include "analyzer/advise/advice.h"

/* Sets `removed_by` to gcc's words, and returns the flags, which may be empty. Tells on stderr
 * what else they remove, and what they cannot. */
char *gcc_flags_choose(struct advice *advice, const struct report *report, GError **error);

#endif
