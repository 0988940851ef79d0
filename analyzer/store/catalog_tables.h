/* The catalog's way into a database, and back out. */
#ifndef ANALYZER_STORE_CATALOG_TABLES_H
#define ANALYZER_STORE_CATALOG_TABLES_H

#include "analyzer/store/query.h"
#include "formats/catalog.h"

/* Fills modules, functions, processes, threads and anomalies. */
bool store_save_catalog(sqlite3 *database, const struct catalog *catalog, GError **error);

/* Refills an empty catalog with all of those but the anomalies, under the same ids. */
bool store_load_catalog(sqlite3 *database, struct catalog *catalog, GError **error);

#endif
