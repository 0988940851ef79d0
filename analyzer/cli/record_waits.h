/* The options of `record` that show waiting: --libcalls, --off-cpu and --counters. */
#ifndef ANALYZER_CLI_RECORD_WAITS_H
#define ANALYZER_CLI_RECORD_WAITS_H

#include <glib.h>

/* Each sets its variable as it is parsed. */
extern const GOptionEntry record_waits_entries[];

/* The parser would take the word after a bare --libcalls for its value; this gives it its own.
 * The program must get its arguments from a copy made before. */
void record_waits_complete(char **arguments);

#endif
