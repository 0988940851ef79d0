/* The file in which a new database is built, before it takes its name. */
#ifndef ANALYZER_STORE_DRAFT_H
#define ANALYZER_STORE_DRAFT_H

#include "formats/error.h"

/* What ends a process from outside. Whoever writes a draft of any kind removes it first. */
#define DRAFT_ENDING_SIGNALS \
    SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGALRM, SIGXCPU, SIGUSR1, SIGUSR2

struct draft {
    char *path;
    const char *target;
    int descriptor; /* holds the lock, or is -1 */
};

/* Waits for another run's draft of the same target, and clears away a dead run's. */
bool draft_begin(struct draft *draft, const char *target, GError **error);
bool draft_publish(struct draft *draft, GError **error);
/* Deletes it unless it was published. */
void draft_end(struct draft *draft);

/* Names the one file, of any kind, that goes if a signal or a lack of memory ends the
 * process; or NULL. */
void draft_doom(const char *path);
/* Safe in a signal handler. */
void draft_remove_doomed(void);
/* Handles a signal once, unless it is ignored or handled already. */
void draft_catch(int number, void (*handler)(int));

#endif
