/* A progress bar on standard error: only on a terminal, and once the work has passed a second. */
#ifndef ANALYZER_STORE_PROGRESS_H
#define ANALYZER_STORE_PROGRESS_H

#include "analyzer/rebuild/machine.h"

typedef struct progress {
    int64_t start_us;
    int64_t due_us;
    bool is_quiet; /* it is never shown */
    bool is_shown;
} Progress;

struct progress progress_begin(void);
/* Cheap; true some twenty times a second. */
bool progress_is_due(struct progress *progress);
void progress_show(struct progress *progress, double fraction);
/* Takes a step of the machine that reads `path`, and shows how far it is. False at the end, and
 * on an error or an interruption, which it then sets. */
bool progress_step(struct progress *progress, struct machine *machine, const char *path,
                   GError **error);
/* Wipes the bar. */
void progress_end(struct progress *progress);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Progress, progress_end)

#endif
