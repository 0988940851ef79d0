/* Comes first in each file of the extension, and sends its calls to the SQLite that loaded it. */
#ifndef ANALYZER_CALLS_HOST_SQLITE_H
#define ANALYZER_CALLS_HOST_SQLITE_H

#include <sqlite3ext.h>

SQLITE_EXTENSION_INIT3

#endif
