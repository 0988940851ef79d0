/* Asks the dynamic linker which module an address lies in. Unlike dl_iterate_phdr this takes no
 * lock, which a signal handler or a forked child could wait on for ever. */
#ifndef LIBTRACE_LOADER_H
#define LIBTRACE_LOADER_H

#include "libtrace/modules.h"

/* May leave the segments out. */
bool loader_locate(uintptr_t address, struct loaded *loaded);

/* For an unusual library this does take the linker's lock, so the process's must not be held. */
void loader_find_segments(struct loaded *loaded);

#endif
