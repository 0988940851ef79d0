/* Records that must wait their turn, however many they are: what outgrows memory waits in a
 * temporary file. They are written with put.h, and read back with a cursor. */
#ifndef FORMATS_SPOOL_H
#define FORMATS_SPOOL_H

#include "formats/cursor.h"
#include "formats/put.h"

/* Several spools share one. Starts as all zero. */
struct spool_file {
    bool is_open;
    int descriptor;
    int64_t size_bytes;
    GError *error; /* the first; from then on, records are thrown away */
};

/* Starts as all zero. */
struct spool {
    GString *bytes;
    GArray *pieces; /* those in the file */
    /* Once it is being read: */
    guint pieces_read;
    GString *piece;
};

enum {
    SPOOL_PIECE_BYTES = 1 << 16
};

void spool_make_room(struct spool *spool, struct spool_file *file);

/* Where to append the next record, which no piece's end will split. */
static inline GString *spool_record(struct spool *spool, struct spool_file *file)
{
    if (G_UNLIKELY(!spool->bytes || spool->bytes->len >= SPOOL_PIECE_BYTES))
        spool_make_room(spool, file);
    return spool->bytes;
}

/* Empty at the end, and on an error. */
struct cursor spool_next_piece(struct spool *spool, struct spool_file *file);

/* Whether `records`, which starts as all zero, is now at another record. */
static inline bool spool_read(struct spool *spool, struct spool_file *file, struct cursor *records)
{
    if (G_UNLIKELY(records->at == records->end))
        *records = spool_next_piece(spool, file);
    return records->at != records->end;
}

void spool_clear(struct spool *spool);
/* Hands its error on, unless there is one already. `error` may be NULL. */
void spool_file_close(struct spool_file *file, GError **error);

#endif
