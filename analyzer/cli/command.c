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

/* Lists with commas between, whose repeats add up. */
static const char *const list_options[] = {"--threads", "--counters", "--libcalls", NULL};

/* The long name of an option, as in "--rows" for "-n"; NULL unless it takes a value.
 * GLib has no other way to ask than its help, which shows them as "  -n, --rows=N". */
static const char *valued_option(const char *help, const char *option)
{
    bool is_long = option[1] == '-';
    g_autofree char *shown = g_strconcat(" ", option, is_long ? "=" : ", --", NULL);
    const char *found = strstr(help, shown);
    if (!found)
        return NULL;
    const char *start = strstr(found, "--");
    g_autofree char *name = g_strndup(start, strcspn(start, "= \n"));
    return start[strlen(name)] == '=' ? g_intern_string(name) : NULL;
}

/* Gives each option's value a word of its own, since GLib does not know "-n5"; and joins the
 * repeats of a list, of which it would keep only the last. */
static void tidy_words(GOptionContext *options, int *argc, char ***argv)
{
    static const char **words; /* argv points into it from here on */
    g_autofree char *help = g_option_context_get_help(options, FALSE, NULL);
    g_autoptr(GHashTable) values = g_hash_table_new(NULL, NULL); /* by name, a place in words */
    const char **next = words = g_new0(const char *, 2 * (size_t)*argc);
    char **typed = *argv, **end = typed + *argc;
    *next++ = *typed++;
    while (typed < end && strcmp(*typed, "--") != 0 &&
           (**typed == '-' || !g_option_context_get_strict_posix(options))) {
        const char *word = *typed++;
        bool is_long = g_str_has_prefix(word, "--");
        g_autofree char *option = g_strndup(word, is_long ? strcspn(word, "=") : 2);
        const char *rest = word + strlen(option);
        const char *name = *word == '-' && word[1] ? valued_option(help, option) : NULL;
        if (!name || (!*rest && typed == end)) {
            *next++ = word;
            continue;
        }
        const char *value = *rest ? rest + is_long : *typed++;
        const char **earlier = g_hash_table_lookup(values, name);
        if (earlier && g_strv_contains(list_options, name)) {
            g_autofree char *both = g_strconcat(*earlier, ",", value, NULL);
            *earlier = g_intern_string(both);
        } else {
            *next++ = g_intern_string(option);
            g_hash_table_insert(values, (char *)name, (void *)next);
            *next++ = value;
        }
    }
    while (typed < end)
        *next++ = *typed++;
    *argc = (int)(next - words);
    *argv = (char **)words;
}

bool command_parse(const struct command *command, GOptionContext *options, int *argc, char ***argv,
                   int least, int most, GError **error)
{
    g_autoptr(GError) problem = NULL;
    tidy_words(options, argc, argv);
    if (!g_option_context_parse(options, argc, argv, &problem))
        return error_usage(error, "%s; see '%s --help'", problem->message, g_get_prgname());
    drop_separator(argc, *argv);
    if (*argc - 1 < least || *argc - 1 > most)
        return error_usage(error, "%s arguments; usage: %s %s",
                           *argc - 1 < least ? "too few" : "too many", g_get_prgname(),
                           command->arguments);
    return true;
}

int command_choice(const char *option, const char *typed, const char *const *choices, size_t count,
                   GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        if (!typed || g_ascii_strcasecmp(typed, choices[i]) == 0)
            return (int)i;
        g_string_append_printf(list, "%s%s",
                               i == 0          ? ""
                               : i + 1 < count ? ", "
                                               : " or ",
                               choices[i]);
    }
    error_usage(error, "%s '%s': choose %s", option, typed, list->str);
    return 0;
}

bool command_check_rows(int rows, GError **error)
{
    return rows >= 0 || error_usage(error, "-n cannot be negative; 0 shows all");
}
