/* Option parsing that all commands share. */
#include "analyzer/cli/command.h"

#include <string.h>

GOptionContext *command_options(const struct command *command, const GOptionEntry *entries)
{
    GOptionContext *options = g_option_context_new(command->arguments);
    g_autofree char *example = g_strdup_printf("Example:\n  %s\n", command->example);
    g_option_context_set_summary(options, command->summary);
    g_option_context_set_description(options, example);
    if (entries)
        g_option_context_add_main_entries(options, entries, NULL);
    return options;
}

/* GLib leaves "--" in argv when something after it looks like an option. */
static void drop_separator(int *argc, char **argv)
{
    for (int i = 1; i < *argc; i++) {
        if (strcmp(argv[i], "--") == 0) {
            memmove(argv + i, argv + i + 1, (size_t)(*argc - i) * sizeof *argv);
            --*argc;
            return;
        }
    }
}

bool command_parse(const struct command *command, GOptionContext *options, int *argc, char ***argv,
                   int least, int most, GError **error)
{
    g_autoptr(GError) problem = NULL;
    if (!g_option_context_parse(options, argc, argv, &problem))
        return error_usage(error, "%s; see '%s --help'", problem->message, g_get_prgname());
    drop_separator(argc, *argv);
    if (*argc - 1 < least || *argc - 1 > most)
        return error_usage(error, "%s arguments; usage: %s %s",
                           *argc - 1 < least ? "too few" : "too many", g_get_prgname(),
                           command->arguments);
    return true;
}
