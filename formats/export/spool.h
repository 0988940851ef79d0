/* Text that must wait its turn, because a format wants a thread or a column in one
 * piece while the calls come interleaved. What outgrows memory waits in a temporary file. */
#ifndef FORMATS_EXPORT_SPOOL_H
#define FORMATS_EXPORT_SPOOL_H

#include "formats/export/export.h"

/* One for all spools of an export. Starts as all zero. */
struct spool_file {
    bool is_open;
    int descriptor;
    int64_t size_bytes;
};

/* Starts as all zero. */
struct spool {
    GString *text;
    GArray *pieces;
};

enum {
    SPOOL_PIECE_BYTES = 1 << 16
};

void spool_make_room(struct spool *spool, struct spool_file *file, struct export *export);

/* Where to append the next element of a list. The comma before it is there. */
static inline GString *spool_element(struct spool *spool, struct spool_file *file,
                                     struct export *export)
{
    bool is_first = !spool->text;
    if (G_UNLIKELY(is_first || spool->text->len >= SPOOL_PIECE_BYTES))
        spool_make_room(spool, file, export);
    if (!is_first)
        put(spool->text, ",");
    return spool->text;
}

/* Gives back its memory, while it waits to be poured. */
void spool_park(struct spool *spool, struct spool_file *file, struct export *export);
/* Appends it to the export, and frees it. */
void spool_pour(struct spool *spool, const struct spool_file *file, struct export *export);
void spool_file_close(struct spool_file *file);

#endif
