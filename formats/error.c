/* Makes the analyzer's GErrors. */
#include "formats/error.h"

#include <errno.h>

GQuark error_domain(void)
{
    return g_quark_from_static_string("tranalyze");
}

G_GNUC_PRINTF(3, 0)
static void set(GError **error, enum error_code code, const char *format, va_list arguments)
{
    g_propagate_error(error, g_error_new_valist(TRANALYZE_ERROR, (int)code, format, arguments));
}

bool error_fail(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set(error, ERROR_FAILED, format, arguments);
    va_end(arguments);
    return false;
}

bool error_usage(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set(error, ERROR_USAGE, format, arguments);
    va_end(arguments);
    return false;
}

bool error_system(GError **error, const char *path, const char *action)
{
    return error_fail(error, "%s: cannot %s: %s", path, action, g_strerror(errno));
}
