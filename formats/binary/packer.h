/* Writes a binary trace again with its blocks compressed, each on its own. */
#ifndef FORMATS_BINARY_PACKER_H
#define FORMATS_BINARY_PACKER_H

#include "formats/binary/index.h"

struct packer;

/* Starts a thread that copies the trace to `descriptor`, while the caller may read it too.
 * `name` is for messages. */
struct packer *packer_start(const struct trace_index *index, int descriptor, const char *name);

/* Waits for that, adds the names block unless `names` is NULL, and frees the packer. */
bool packer_finish(struct packer *packer, GBytes *names, GError **error);

#endif
