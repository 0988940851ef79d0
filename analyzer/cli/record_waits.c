/* Turns --libcalls, --off-cpu and --counters into their variables. */
#include "analyzer/cli/record_waits.h"

#include "libtrace/name_lists.h"
#include "libtrace/settings.h"

#define DEFAULT_GROUPS "locks,io,sleep"

static gboolean set(const char *option, const char *value, void *data G_GNUC_UNUSED, GError **error)
{
    if (g_str_equal(option, "--off-cpu"))
        return g_setenv(SETTINGS_OFF_CPU, "1", true);
    if (*value)
        return g_setenv(g_str_equal(option, "--counters") ? SETTINGS_COUNTERS : SETTINGS_LIBCALLS,
                        value, true);
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "%s: the list is empty", option);
    return false;
}

const GOptionEntry record_waits_entries[] = {
    {"libcalls", 0, 0, G_OPTION_ARG_CALLBACK, set,
     "Show calls into libc as frames; alone, it means " DEFAULT_GROUPS "; alloc is the other group",
     "GROUPS"},
    {"off-cpu", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, set,
     "Record when each thread ran, blocked or was preempted", NULL},
    {"counters", 0, 0, G_OPTION_ARG_CALLBACK, set,
     "The perf events that probes read, as in instructions,page-faults", "LIST"},
    {0},
};

void record_waits_complete(char **arguments)
{
    static char whole[] = "--libcalls=" DEFAULT_GROUPS;
    for (; *arguments; arguments++)
        if (g_str_equal(*arguments, "--libcalls"))
            *arguments = whole;
}
