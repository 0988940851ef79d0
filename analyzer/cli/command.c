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

/* GLib has no other way to ask which options take a value: its help shows them as "--name=". */
static bool takes_next_word(const char *help, const char *word)
{
    bool is_long = g_str_has_prefix(word, "--");
    g_autofree char *shown = g_strconcat(" ", word, is_long ? "=" : ", --", NULL);
    const char *found = *word == '-' ? strstr(help, shown) : NULL;
    return found &&
           (is_long || found[strlen(shown) + strcspn(found + strlen(shown), "= \n")] == '=');
}

/* Parts "-n5" into "-n" and "5", as getopt would and GLib does not. */
static void part_short_options(GOptionContext *options, int *argc, char ***argv)
{
    static GPtrArray *words; /* argv points into it from here on */
    g_autofree char *help = g_option_context_get_help(options, FALSE, NULL);
    words = g_ptr_array_new();
    g_ptr_array_add(words, **argv);
    bool is_value = false, is_past_options = false;
    for (int i = 1; i < *argc; i++) {
        char *word = (*argv)[i];
        bool is_last =
            strcmp(word, "--") == 0 || (*word != '-' && g_option_context_get_strict_posix(options));
        is_past_options |= !is_value && is_last;
        bool is_option = !is_value && !is_past_options && *word == '-';
        is_value = is_option && takes_next_word(help, word);
        if (is_option && strlen(word) > 2 && word[1] != '-' &&
            takes_next_word(help, (char[]){'-', word[1], '\0'})) {
            g_ptr_array_add(words, (char *)g_intern_string((char[]){'-', word[1], '\0'}));
            word += 2;
        }
        g_ptr_array_add(words, word);
    }
    *argc = (int)words->len;
    g_ptr_array_add(words, NULL);
    *argv = (char **)words->pdata;
}

bool command_parse(const struct command *command, GOptionContext *options, int *argc, char ***argv,
                   int least, int most, GError **error)
{
    g_autoptr(GError) problem = NULL;
    part_short_options(options, argc, argv);
    if (!g_option_context_parse(options, argc, argv, &problem))
        return error_usage(error, "%s; see '%s --help'", problem->message, g_get_prgname());
    drop_separator(argc, *argv);
    if (*argc - 1 < least || *argc - 1 > most)
        return error_usage(error, "%s arguments; usage: %s %s",
                           *argc - 1 < least ? "too few" : "too many", g_get_prgname(),
                           command->arguments);
    return true;
}
