/* Aligns rows. Widths come from the first rows, so that memory does not grow with the rest. */
#include "analyzer/report/table_text.h"

#include "analyzer/report/correction.h"
#include "analyzer/report/terminal.h"
#include "formats/text.h"

#include <stdio.h>

enum {
    MEASURED_ROWS = 2000,
    GAP = 2,
    /* Optional columns go before a text is cut below the first, and spare ones the second. */
    FAIR_TEXT_WIDTH = 32,
    LEAST_TEXT_WIDTH = 12,
    STUB_TEXT_WIDTH = 8,
    /* One long text does not push a later column this far out in every row. */
    MOST_PADDED_WIDTH = 80,
};

struct column {
    struct table_column given;
    int index, doubt_index;
    size_t width;
    bool is_text, is_shown, has_doubt;
};

struct layout {
    struct column *columns;
    size_t count;
    size_t terminal_width;
};

struct cell {
    char *text;
    bool is_doubted;
};

static int index_of(sqlite3_stmt *statement, const char *name)
{
    int index = sqlite3_column_count(statement) - 1;
    while (index >= 0 && g_strcmp0(sqlite3_column_name(statement, index), name) != 0)
        index--;
    return index;
}

static struct layout layout_new(sqlite3_stmt *statement, const struct table_column *given)
{
    size_t count = given ? 0 : (size_t)sqlite3_column_count(statement);
    while (given && given[count].name)
        count++;
    struct layout layout = {g_new0(struct column, count), count, terminal_width()};
    for (size_t i = 0; i < count; i++) {
        struct column *column = &layout.columns[i];
        if (given)
            column->given = given[i];
        column->index = given ? index_of(statement, given[i].name) : (int)i;
        column->doubt_index = index_of(statement, column->given.doubt);
        column->is_shown = !given;
        column->is_text = column->given.kind == COLUMN_TEXT;
        g_assert(column->index >= 0);
    }
    return layout;
}

char *table_cell_text(sqlite3_stmt *row, int column)
{
    if (sqlite3_column_type(row, column) != SQLITE_BLOB)
        return g_strdup(query_text(row, column));
    const void *data = sqlite3_column_blob(row, column);
    g_autoptr(GBytes) bytes = g_bytes_new_static(data, (size_t)sqlite3_column_bytes(row, column));
    return text_hexadecimal(bytes);
}

static char *cell_text(sqlite3_stmt *row, const struct column *column)
{
    if (sqlite3_column_type(row, column->index) == SQLITE_NULL)
        return g_strdup("");
    switch (column->given.kind) {
    case COLUMN_COUNT:
        return g_strdup(text_count(sqlite3_column_int64(row, column->index)).text);
    case COLUMN_TIME:
        return g_strdup(text_duration(sqlite3_column_int64(row, column->index)).text);
    case COLUMN_PERCENT:
        return g_strdup_printf("%.1f%%", sqlite3_column_double(row, column->index));
    default:
        break;
    }
    g_autofree char *text = table_cell_text(row, column->index);
    return text_inert(text);
}

static void read_row(sqlite3_stmt *row, const struct layout *layout, GArray *cells)
{
    for (size_t i = 0; i < layout->count; i++) {
        const struct column *column = &layout->columns[i];
        struct cell cell = {cell_text(row, column), false};
        cell.is_doubted =
            *cell.text && column->doubt_index >= 0 && sqlite3_column_int(row, column->doubt_index);
        g_array_append_val(cells, cell);
    }
}

static void measure(struct layout *layout, const GArray *cells)
{
    for (guint at = 0; at < cells->len; at += layout->count) {
        for (size_t i = 0; i < layout->count; i++) {
            const struct cell *cell = &g_array_index(cells, struct cell, at + i);
            struct column *column = &layout->columns[i];
            column->width = MAX(column->width, text_width(cell->text));
            column->has_doubt |= cell->is_doubted;
            column->is_shown |= at > 0 && *cell->text;
        }
    }
}

/* The width of a row, were no text wider than `text_width`. */
static size_t row_width(const struct layout *layout, size_t text_width)
{
    size_t width = 0;
    for (size_t i = 0; i < layout->count; i++) {
        const struct column *column = &layout->columns[i];
        if (column->is_shown)
            width += (width ? GAP : 0) + column->has_doubt +
                     (column->is_text ? MIN(column->width, text_width) : column->width);
    }
    return width;
}

static void fit(struct layout *layout)
{
    size_t limit = layout->terminal_width;
    for (size_t i = layout->count; i-- > 0 && row_width(layout, FAIR_TEXT_WIDTH) > limit;)
        layout->columns[i].is_shown &= !layout->columns[i].given.is_optional;
    for (size_t i = layout->count; i-- > 0 && row_width(layout, LEAST_TEXT_WIDTH) > limit;)
        layout->columns[i].is_shown &= !layout->columns[i].given.is_spare;
    size_t text_width = limit == SIZE_MAX ? MOST_PADDED_WIDTH : limit;
    while (text_width > STUB_TEXT_WIDTH && row_width(layout, text_width) > limit)
        text_width--;
    size_t spare = limit - MIN(limit, row_width(layout, text_width));
    for (size_t i = layout->count; i-- > 0;) {
        struct column *column = &layout->columns[i];
        if (column->is_text)
            column->width = MIN(column->width, text_width);
        /* Later rows may have a longer text, and the last column has room for it. */
        if (column->is_text && i + 1 == layout->count && limit != SIZE_MAX)
            column->width += spare;
    }
}

static void print_row(const struct layout *layout, const struct cell *cells, enum style style)
{
    size_t blanks = 0;
    for (size_t i = 0; i < layout->count; i++) {
        const struct column *column = &layout->columns[i];
        if (!column->is_shown)
            continue;
        bool may_cut = column->is_text && layout->terminal_width != SIZE_MAX;
        g_autofree char *text = text_shortened(cells[i].text, may_cut ? column->width : SIZE_MAX);
        size_t padding = column->width - MIN(column->width, text_width(text));
        blanks += column->is_text ? 0 : padding;
        if (*text) {
            printf("%*s", (int)blanks, "");
            terminal_put(cells[i].is_doubted ? STYLE_DIM : style, text);
            blanks = 0;
        }
        if (cells[i].is_doubted)
            terminal_put(STYLE_DIM, "?");
        blanks +=
            GAP + (column->has_doubt && !cells[i].is_doubted) + (column->is_text ? padding : 0);
    }
    putchar('\n');
}

static void clear_cell(void *cell)
{
    g_free(((struct cell *)cell)->text);
}

void table_print_text(sqlite3_stmt *statement, const struct table_column *columns, GError **error)
{
    struct layout layout = layout_new(statement, columns);
    g_autoptr(GArray) cells = g_array_new(FALSE, FALSE, sizeof(struct cell));
    g_array_set_clear_func(cells, clear_cell);
    for (size_t i = 0; i < layout.count; i++) {
        const char *heading = columns ? columns[i].heading : sqlite3_column_name(statement, (int)i);
        struct cell cell = {text_inert(heading), false};
        g_array_append_val(cells, cell);
    }

    size_t rows = 0;
    for (; rows < MEASURED_ROWS && query_next(statement, error); rows++) {
        for (size_t i = 0; i < layout.count; i++) {
            struct column *column = &layout.columns[i];
            int type = sqlite3_column_type(statement, column->index);
            column->is_text |= type == SQLITE_TEXT || type == SQLITE_BLOB;
        }
        read_row(statement, &layout, cells);
    }
    measure(&layout, cells);
    for (size_t i = 0; i < layout.count; i++)
        layout.columns[i].is_shown |= rows == MEASURED_ROWS || rows == 0;
    fit(&layout);
    for (guint at = 0; at < cells->len && (rows || !*error); at += layout.count)
        print_row(&layout, &g_array_index(cells, struct cell, at), at ? STYLE_PLAIN : STYLE_BOLD);

    while (rows == MEASURED_ROWS && !ferror(stdout) && query_next(statement, error)) {
        g_array_set_size(cells, 0);
        read_row(statement, &layout, cells);
        print_row(&layout, &g_array_index(cells, struct cell, 0), STYLE_PLAIN);
    }
    bool has_doubt = false;
    for (size_t i = 0; i < layout.count; i++)
        has_doubt |= layout.columns[i].has_doubt && layout.columns[i].is_shown;
    static bool is_explained;
    if (has_doubt && !is_explained)
        terminal_say(STYLE_DIM, CORRECTION_MARK_EXPLAINED);
    is_explained |= has_doubt;
    g_free(layout.columns);
}
