/* Finds every name and line that a later reading of a trace may ask for. */
#ifndef ANALYZER_SYMBOLS_NAME_PACKING_H
#define ANALYZER_SYMBOLS_NAME_PACKING_H

#include "formats/source.h"

/* Reads the whole source, and gives the body of a names block. What lacks its name or
 * its line is left out, and noted in the catalog. `folders` are as for symbols_new. */
GBytes *name_packing_run(struct source *source, const char *const *folders, GError **error);

#endif
