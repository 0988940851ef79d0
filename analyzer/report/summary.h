/* The one screen that the main command prints. */
#ifndef ANALYZER_REPORT_SUMMARY_H
#define ANALYZER_REPORT_SUMMARY_H

#include "analyzer/store/query.h"

/* `typed_path` is what the suggested commands should be given as their FILE. */
bool summary_print(sqlite3 *database, const char *database_path, const char *typed_path,
                   GError **error);

#endif
