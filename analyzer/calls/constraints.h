/* Turns the WHERE terms that SQLite offers all_calls into a filter for its scan. */
#ifndef ANALYZER_CALLS_CONSTRAINTS_H
#define ANALYZER_CALLS_CONSTRAINTS_H

#include "analyzer/calls/scan.h"
#include "analyzer/store/query.h"

/* The table's columns are those of a call, with the function's name at this place. */
enum {
    NAME_COLUMN = CALL_FUNCTION + 1
};

/* Not for the name's. SQLite's column -1, the rowid, is the id. */
static inline enum call_column call_column_at(int column)
{
    return (enum call_column)(column > NAME_COLUMN ? column - 1 : MAX(column, CALL_ID));
}

/* The table's xBestIndex. SQLite checks every term again, so a filter may pass too much. */
int constraints_choose(sqlite3_vtab *table, sqlite3_index_info *info);
/* From the arguments of xFilter. */
struct call_filter constraints_filter(const char *plan, int count, sqlite3_value **values,
                                      const struct catalog *catalog);

#endif
