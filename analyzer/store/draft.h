/* An output while it is written: a file in its target's folder that has no name until it is whole.
 */
#ifndef ANALYZER_STORE_DRAFT_H
#define ANALYZER_STORE_DRAFT_H

#include "formats/error.h"

#include <sys/types.h>

/* Starts as all zero. */
typedef struct draft {
    char *target;
    int descriptor;
} Draft;

enum draft_publishing {
    DRAFT_REPLACE = 1, /* a file that has the name already */
    DRAFT_SYNC = 2,    /* it is on the disk before it has the name */
};

/* These two fail with errno. */
bool draft_begin(struct draft *draft, const char *target, mode_t mode);
/* Call it with interruptions deferred. EEXIST: the name is taken, and the draft is as it was. */
bool draft_publish(const struct draft *draft, unsigned publishing);

void draft_end(struct draft *draft);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Draft, draft_end)

#endif
