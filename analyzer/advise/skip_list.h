/* The advice as a file of function patterns. */
#ifndef ANALYZER_ADVISE_SKIP_LIST_H
#define ANALYZER_ADVISE_SKIP_LIST_H

#include "analyzer/advise/advice.h"

/* Sets `removed_by` to patterns. */
void skip_list_choose(struct advice *advice);

/* A comment has a line to itself, since the name of a lambda holds a "#". */
void skip_list_print(const struct advice *advice);

#endif
