/* Writes rows to a spool, and reads them back into a table. */
#include "analyzer/probes/row_spool.h"

#include "analyzer/store/rows.h"
#include "formats/catalog.h"

struct row_head {
    int64_t numbers[SPOOLED_NUMBERS];
    uint32_t text_bytes;
    uint32_t last_is_null;
};

void row_spool_add(struct row_spool *spool, const int64_t numbers[SPOOLED_NUMBERS],
                   bool last_is_null, const char *text)
{
    struct row_head head = {.text_bytes = (uint32_t)strlen(text) + 1, .last_is_null = last_is_null};
    memcpy(head.numbers, numbers, sizeof head.numbers);
    GString *record = spool_record(&spool->rows, &spool->file);
    put_bytes(record, &head, sizeof head);
    put_bytes(record, text, head.text_bytes);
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

void row_spool_store(struct row_spool *spool, sqlite3 *database, const char *table,
                     size_t text_column, GError **error)
{
    if (!spool->rows.bytes || *error)
        return;
    struct rows *rows = rows_begin(database, table, error);
    for (struct cursor records = {0}; spool_read(&spool->rows, &spool->file, &records);) {
        struct row_head head;
        memcpy(&head, cursor_take(&records, sizeof head).at, sizeof head);
        put_row(rows, &head, (const char *)cursor_take(&records, head.text_bytes).at, text_column);
    }
    rows_end(rows);
    spool_file_close(&spool->file, error);
}

void row_spool_clear(struct row_spool *spool)
{
    spool_clear(&spool->rows);
    spool_file_close(&spool->file, NULL);
}
