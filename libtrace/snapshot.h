/* Copies a trace that is being written, and even overwritten, into one that reads consistently.
 * Safe in a signal handler. Each returns 0, or minus an error number. */
#ifndef LIBTRACE_SNAPSHOT_H
#define LIBTRACE_SNAPSHOT_H

/* Into an empty file. It needs nothing else of the runtime, so the reader links it too. */
long snapshot_copy(int trace, int copy);

/* In snapshot_save.c. The file appears whole or not at all. -EEXIST if the path holds something
 * that is not a trace, and -EBUSY for a trace that is being written. */
long snapshot_save(int trace, const char *path);

#endif
