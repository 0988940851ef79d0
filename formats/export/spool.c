/* Moves a spool's text to the temporary file and back. */
#include "formats/export/spool.h"

#include <errno.h>
#include <unistd.h>

struct piece {
    int64_t offset;
    size_t size_bytes;
};

static void fail(struct export *export)
{
    error_fail(&export->error, "%s: cannot use a temporary file there: %s; set TMPDIR",
               g_get_tmp_dir(), g_strerror(errno));
}

static void store(struct spool *spool, struct spool_file *file, struct export *export)
{
    if (!file->is_open) {
        g_autofree char *path = g_build_filename(g_get_tmp_dir(), "tranalyze-XXXXXX", NULL);
        file->descriptor = g_mkstemp(path);
        file->is_open = file->descriptor >= 0;
        if (!file->is_open || unlink(path) != 0) {
            fail(export);
            return;
        }
    }
    struct piece piece = {file->size_bytes, spool->text->len};
    for (size_t done = 0; done < piece.size_bytes;) {
        ssize_t count = write(file->descriptor, spool->text->str + done, piece.size_bytes - done);
        if (count < 0) {
            fail(export);
            return;
        }
        done += (size_t)count;
    }
    file->size_bytes += (int64_t)piece.size_bytes;
    g_array_append_val(spool->pieces, piece);
}

void spool_make_room(struct spool *spool, struct spool_file *file, struct export *export)
{
    if (!spool->text)
        *spool =
            (struct spool){g_string_new(NULL), g_array_new(FALSE, FALSE, sizeof(struct piece))};
    else if (!export->error)
        store(spool, file, export);
    spool->text->len = 0;
}

void spool_park(struct spool *spool, struct spool_file *file, struct export *export)
{
    spool_make_room(spool, file, export);
    g_string_free(spool->text, TRUE);
    spool->text = g_string_new(NULL);
}

void spool_pour(struct spool *spool, const struct spool_file *file, struct export *export)
{
    if (!spool->text)
        return;
    for (guint i = 0; i < spool->pieces->len && !export->error; i++) {
        struct piece piece = g_array_index(spool->pieces, struct piece, i);
        char *room = put_room(export->out, piece.size_bytes);
        if (pread(file->descriptor, room, piece.size_bytes, piece.offset) !=
            (ssize_t)piece.size_bytes)
            fail(export);
        export->out->len += piece.size_bytes;
        export_drain(export);
    }
    put_bytes(export->out, spool->text->str, spool->text->len);
    export_drain(export);
    g_string_free(spool->text, TRUE);
    g_array_unref(spool->pieces);
}

void spool_file_close(struct spool_file *file)
{
    if (file->is_open)
        close(file->descriptor);
}
