/* Writes rows to a temporary file, and reads them back into a table. */
#include "analyzer/probes/row_spool.h"

#include "analyzer/store/rows.h"
#include "formats/catalog.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

struct row_head {
    int64_t numbers[SPOOLED_NUMBERS];
    uint32_t text_bytes;
    uint32_t last_is_null;
};

static void fail(struct row_spool *spool)
{
    if (!spool->error)
        error_fail(&spool->error, "%s: cannot keep a temporary file there: %s; set TMPDIR",
                   g_get_tmp_dir(), g_strerror(errno));
}

static FILE *open_temporary(void)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "tranalyze-XXXXXX", NULL);
    int descriptor = g_mkstemp(path);
    if (descriptor < 0)
        return NULL;
    unlink(path);
    return fdopen(descriptor, "w+");
}

void row_spool_add(struct row_spool *spool, const int64_t numbers[SPOOLED_NUMBERS],
                   bool last_is_null, const char *text)
{
    if (!spool->file && !spool->error)
        spool->file = open_temporary();
    struct row_head head = {.text_bytes = (uint32_t)strlen(text), .last_is_null = last_is_null};
    memcpy(head.numbers, numbers, sizeof head.numbers);
    if (!spool->file || fwrite_unlocked(&head, sizeof head, 1, spool->file) != 1 ||
        fwrite_unlocked(text, 1, head.text_bytes, spool->file) != head.text_bytes)
        fail(spool);
}

static void put_row(struct rows *rows, const struct row_head *head, const char *text,
                    size_t text_column)
{
    for (size_t i = 0; i < SPOOLED_NUMBERS; i++) {
        if (i == text_column)
            rows_text(rows, text);
        if (head->last_is_null && i + 1 == SPOOLED_NUMBERS)
            rows_text(rows, NULL);
        else if (head->numbers[i] == UNKNOWN) /* The column makes a number of it. */
            rows_text(rows, "-9223372036854775808");
        else
            rows_integers(rows, &head->numbers[i], 1);
    }
    if (text_column == SPOOLED_NUMBERS)
        rows_text(rows, text);
}

static void pour(struct row_spool *spool, struct rows *rows, size_t text_column)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (struct row_head head; fread_unlocked(&head, sizeof head, 1, spool->file) == 1;) {
        g_string_set_size(text, head.text_bytes);
        if (fread_unlocked(text->str, 1, text->len, spool->file) == text->len)
            put_row(rows, &head, text->str, text_column);
    }
    if (ferror(spool->file))
        fail(spool);
}

void row_spool_store(struct row_spool *spool, sqlite3 *database, const char *table,
                     size_t text_column, GError **error)
{
    if (spool->file && fseek(spool->file, 0, SEEK_SET) != 0)
        fail(spool);
    if (spool->file && !spool->error && !*error) {
        struct rows *rows = rows_begin(database, table, error);
        pour(spool, rows, text_column);
        rows_end(rows);
    }
    if (spool->error && !*error)
        g_propagate_error(error, g_steal_pointer(&spool->error));
}

void row_spool_clear(struct row_spool *spool)
{
    if (spool->file)
        (void)fclose(spool->file);
    g_clear_error(&spool->error);
}
