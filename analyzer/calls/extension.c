/* The entry point of tranalyze-sqlite.so, which gives any SQLite client all_calls. */
#include "analyzer/calls/host_sqlite.h"

#include "analyzer/calls/all_calls.h"

SQLITE_EXTENSION_INIT1

/* The first with sqlite3_vtab_in. */
enum {
    LEAST_SQLITE_VERSION = 3038000
};

__attribute__((visibility("default"))) int
sqlite3_extension_init(sqlite3 *database, char **message, const sqlite3_api_routines *routines);

int sqlite3_extension_init(sqlite3 *database, char **message, const sqlite3_api_routines *routines)
{
    SQLITE_EXTENSION_INIT2(routines);
    if (sqlite3_libversion_number() >= LEAST_SQLITE_VERSION)
        return all_calls_register(database, NULL);
    *message = sqlite3_mprintf("all_calls needs SQLite 3.38 or later, and this is %s; "
                               "use 'tranalyze sql'",
                               sqlite3_libversion());
    return SQLITE_ERROR;
}
