/* Whether a program is still recording to a trace. */
#ifndef FORMATS_BINARY_WRITERS_H
#define FORMATS_BINARY_WRITERS_H

#include <stdbool.h>

/* The descriptor may be read-only. False on a file system that has no locks. */
bool writers_are_present(int descriptor);

#endif
