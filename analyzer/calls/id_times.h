/* Tells from a call's id roughly when it began, so that a look-up by id can seek. */
#ifndef ANALYZER_CALLS_ID_TIMES_H
#define ANALYZER_CALLS_ID_TIMES_H

#include "analyzer/calls/scan.h"

/* Empty for a source whose ids tell nothing. */
GArray *id_times_new(struct source *source);
/* When the calls with those ids may have begun. */
struct range id_times_find(const GArray *id_times, struct range ids);

#endif
