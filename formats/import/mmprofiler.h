/* The logs of the ContinuousTests profiler as a source. */
#ifndef FORMATS_IMPORT_MMPROFILER_H
#define FORMATS_IMPORT_MMPROFILER_H

#include "formats/import/importer.h"

/* Judges by the bytes in the window, since these logs have no header. */
bool mmprofiler_recognize(const struct importer *importer);
/* Takes the importer over, even if it fails. */
struct source *mmprofiler_open(const struct importer *importer, GError **error);

#endif
