/* Lets SQLite use a draft. Its own file system takes only a path, and follows /proc's links to
 * a name that is not there. */
#ifndef ANALYZER_STORE_DRAFT_VFS_H
#define ANALYZER_STORE_DRAFT_VFS_H

#include "analyzer/store/draft.h"

/* The URI of the database that begins at that offset. Several may lie end to end, of which only
 * the last can be written. It has no locks, and its journal must be kept in memory. */
char *draft_vfs_uri(const struct draft *draft, off_t offset);

#endif
