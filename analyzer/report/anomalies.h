/* The anomalies as the summary and the page tell them. */
#ifndef ANALYZER_REPORT_ANOMALIES_H
#define ANALYZER_REPORT_ANOMALIES_H

#include "analyzer/store/query.h"

/* Gives the connection the view told_anomalies: see anomalies.sql. Errors stick. */
void anomalies_define(sqlite3 *database, GError **error);

#endif
