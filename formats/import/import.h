/* Sources for the formats that libtrace does not write. */
#ifndef FORMATS_IMPORT_IMPORT_H
#define FORMATS_IMPORT_IMPORT_H

#include "formats/source.h"

/* `descriptor` is a regular file, not empty and not a binary trace, and is this
 * function's to close. `path` lives as long as the catalog. A file of no known
 * format is an error that says what it seems to be. */
struct source *import_open(const char *path, int descriptor, struct catalog *catalog,
                           GError **error);

#endif
