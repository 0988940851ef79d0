/* The aligned form of table_print. */
#ifndef ANALYZER_REPORT_TABLE_TEXT_H
#define ANALYZER_REPORT_TABLE_TEXT_H

#include "analyzer/report/table.h"

void table_print_text(sqlite3_stmt *statement, const struct table_column *columns, GError **error);

/* A cell as text in any format: a blob is in hexadecimal, and NULL stays NULL. */
char *table_cell_text(sqlite3_stmt *row, int column);

#endif
