/* Packs the results of queries for the page to carry. browser/data.js unpacks them.
 *
 * A table is its name, its numbers of rows and of columns, the columns' names, and then the
 * cells column by column, which compresses best. A column named "+NAME" holds the differences
 * between integers that mostly rise. Numbers are LEB128, and a text is its length and bytes. */
#ifndef ANALYZER_PAGE_PACK_H
#define ANALYZER_PAGE_PACK_H

#include "analyzer/store/query.h"

/* Returns the number of rows. Errors stick. */
int64_t pack_table(GString *pack, const char *name, sqlite3_stmt *rows, GError **error);

/* Appends it compressed and in base64, in which no name can be taken for markup. */
void pack_encode(const GString *pack, GString *page, GError **error);

#endif
