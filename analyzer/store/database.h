/* Opens a database file, and replaces the product's part of one: wholly or not at all. */
#ifndef ANALYZER_STORE_DATABASE_H
#define ANALYZER_STORE_DATABASE_H

#include "analyzer/store/draft.h"
#include "analyzer/store/query.h"

enum {
    DATABASE_APPLICATION_ID = 0x54525a44, /* "TRZD" */
    DATABASE_VERSION = 1,
};

/* NAME.db beside the trace: trace.bin gives trace.db, and trace.bin.old trace.old.db. */
char *database_path_for(const char *trace_path);

/* Whether it is a regular file that begins as any SQLite database does. */
bool database_is_sqlite(const char *path);

/* Refuses what is not one of the product's databases, in this version. */
sqlite3 *database_open(const char *path, GError **error);

/* Fills the product's tables, which are there and empty. */
typedef bool database_filler(sqlite3 *database, void *data, GError **error);

/* Keeps what the user has added. Nobody may read the result who may not read all of
 * `traces` (NULL-ended). A signal that would end the process undoes the work first,
 * for which the filler heeds interruption_is_pending. */
bool database_replace(const char *path, const char *const *traces, database_filler *fill,
                      void *data, GError **error);

/* Adds a database to the end of a draft that is never published, and gives the URI to attach. */
char *database_scratch(const struct draft *draft, database_filler *fill, void *data,
                       GError **error);

/* A database in memory. */
sqlite3 *database_temporary(database_filler *fill, void *data, GError **error);

#endif
