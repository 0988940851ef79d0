/* Guards against a database, and the folder around it, that a stranger made. */
#ifndef ANALYZER_STORE_FOREIGN_H
#define ANALYZER_STORE_FOREIGN_H

#include "analyzer/store/query.h"

/* For an output whose name the user did not type: refuses a link, a pipe and a device. */
bool foreign_check_output(const char *path, GError **error);

/* Before SQLite opens the database: refuses files beside it that would make SQLite wait,
 * or delete some other file. */
bool foreign_check_journals(const char *path, GError **error);

/* Refuses a view or virtual table that has the name of a table in `schema`. */
bool foreign_check_tables(sqlite3 *database, const char *path, const char *schema, GError **error);

/* Makes this connection read each view of `schema` as it is defined there. */
bool foreign_restore_views(sqlite3 *database, const char *schema, GError **error);

#endif
