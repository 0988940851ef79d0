/* Moves a spool's pieces to the temporary file and back. */
#include "formats/spool.h"

#include "formats/error.h"
#include "formats/unnamed_file.h"

#include <errno.h>
#include <unistd.h>

struct piece {
    int64_t offset;
    size_t size_bytes;
};

static bool fail(struct spool_file *file)
{
    return error_fail(&file->error, "%s: cannot use a temporary file there: %s; set TMPDIR",
                      g_get_tmp_dir(), g_strerror(errno));
}

static bool open_file(struct spool_file *file)
{
    file->descriptor = unnamed_file_open(g_get_tmp_dir(), 0600);
    file->is_open = file->descriptor >= 0;
    return file->is_open || fail(file);
}

static void store(struct spool *spool, struct spool_file *file)
{
    struct piece piece = {file->size_bytes, spool->bytes->len};
    for (size_t done = 0; done < piece.size_bytes;) {
        ssize_t count = write(file->descriptor, spool->bytes->str + done, piece.size_bytes - done);
        if (count < 0) {
            fail(file);
            return;
        }
        done += (size_t)count;
    }
    file->size_bytes += (int64_t)piece.size_bytes;
    g_array_append_val(spool->pieces, piece);
}

void spool_make_room(struct spool *spool, struct spool_file *file)
{
    if (!spool->bytes)
        *spool = (struct spool){.bytes = g_string_new(NULL),
                                .pieces = g_array_new(FALSE, FALSE, sizeof(struct piece))};
    else if (!file->error && (file->is_open || open_file(file)))
        store(spool, file);
    spool->bytes->len = 0;
}

static struct cursor cursor_over(const GString *bytes)
{
    return (struct cursor){(uint8_t *)bytes->str, (uint8_t *)bytes->str + bytes->len, false};
}

struct cursor spool_next_piece(struct spool *spool, struct spool_file *file)
{
    if (!spool->bytes || file->error || spool->pieces_read > spool->pieces->len)
        return (struct cursor){0};
    guint number = spool->pieces_read++;
    if (number == spool->pieces->len)
        return cursor_over(spool->bytes);
    struct piece piece = g_array_index(spool->pieces, struct piece, number);
    spool->piece =
        g_string_set_size(spool->piece ? spool->piece : g_string_new(NULL), piece.size_bytes);
    if (pread(file->descriptor, spool->piece->str, piece.size_bytes, piece.offset) ==
        (ssize_t)piece.size_bytes)
        return cursor_over(spool->piece);
    fail(file);
    return (struct cursor){0};
}

void spool_clear(struct spool *spool)
{
    put_free(spool->bytes);
    put_free(spool->piece);
    g_clear_pointer(&spool->pieces, g_array_unref);
    *spool = (struct spool){0};
}

void spool_file_close(struct spool_file *file, GError **error)
{
    if (file->is_open)
        close(file->descriptor);
    if (error && !*error)
        *error = g_steal_pointer(&file->error);
    g_clear_error(&file->error);
    *file = (struct spool_file){0};
}
