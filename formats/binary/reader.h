/* The source for the traces that libtrace writes. */
#ifndef FORMATS_BINARY_READER_H
#define FORMATS_BINARY_READER_H

#include "formats/binary/index.h"
#include "formats/source.h"

/* Takes over the descriptor. `path` lives as long as the catalog. */
struct source *reader_open(const char *path, int descriptor, struct catalog *catalog,
                           GError **error);

/* NULL for a source of another format. Its damage is complete after a whole reading. */
struct trace_index *reader_index(struct source *source);

#endif
