/* Runs SQL. Errors stick: each function here does nothing once *error is set, and
 * takes a NULL statement, so a run of them needs one check at its end.
 * `error` is never NULL. */
#ifndef ANALYZER_STORE_QUERY_H
#define ANALYZER_STORE_QUERY_H

#include "formats/error.h"

#include <sqlite3.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close_v2)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* Sets *error to what the connection last complained of, and returns false. */
bool query_fail(sqlite3 *database, GError **error);

/* Prepares the first statement of `sql`. */
sqlite3_stmt *query_prepare(sqlite3 *database, const char *sql, GError **error);

/* Prepares the statement that follows the line "-- query: NAME" of an embedded script. */
sqlite3_stmt *query_named(sqlite3 *database, const char *script, const char *name, GError **error);

/* Runs every statement of `sql`. */
bool query_execute(sqlite3 *database, const char *sql, GError **error);

/* Runs every statement from the line "-- query: NAME" to the next such line. */
bool query_execute_named(sqlite3 *database, const char *script, const char *name, GError **error);

/* Runs each statement that the rows of a named query spell out. */
bool query_execute_results(sqlite3 *database, const char *script, const char *name, GError **error);

bool query_has_named(const char *script, const char *name);

/* `parameter` includes its colon; one that the statement lacks is passed over.
 * UNKNOWN and NULL bind as NULL. Text is copied. */
void query_bind_integer(sqlite3_stmt *statement, const char *parameter, int64_t value);
void query_bind_real(sqlite3_stmt *statement, const char *parameter, double value);
void query_bind_text(sqlite3_stmt *statement, const char *parameter, const char *value);

/* True at a row. At the end it resets the statement, which keeps its bindings. */
bool query_next(sqlite3_stmt *statement, GError **error);

/* A column of the present row; NULL reads as UNKNOWN and as NULL. */
int64_t query_integer(sqlite3_stmt *statement, int column);
const char *query_text(sqlite3_stmt *statement, int column);

/* The first column of the first row of `sql`, or UNKNOWN. */
int64_t query_value(sqlite3 *database, const char *sql, GError **error);

#endif
