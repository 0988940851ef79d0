/* The errors that the analyzer reports. A message reads "FILE: what is wrong; what to do". */
#ifndef FORMATS_ERROR_H
#define FORMATS_ERROR_H

#include <glib.h>
#include <stdbool.h>

#define TRANALYZE_ERROR (error_domain())

enum error_code {
    ERROR_FAILED = 1, /* the values are the command's exit statuses */
    ERROR_USAGE = 2,
};

GQuark error_domain(void);

/* Each sets *error and returns false. */
bool error_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool error_usage(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* "PATH: cannot ACTION: " and what errno says. */
bool error_system(GError **error, const char *path, const char *action);

#endif
