/* What a command is, and the option parsing that all of them share. */
#ifndef ANALYZER_CLI_COMMAND_H
#define ANALYZER_CLI_COMMAND_H

#include "formats/error.h"

struct command {
    const char *name;      /* NULL for the main command */
    const char *arguments; /* as the usage line shows them */
    const char *summary;   /* one line */
    const char *example;
    /* argv[0] is the command's name. Returns the exit status; where it sets
     * *error instead, that is printed and gives the status. */
    int (*run)(const struct command *command, int argc, char **argv, GError **error);
};

/* A parser with the command's usage, summary and example in its --help. */
GOptionContext *command_options(const struct command *command, const GOptionEntry *entries);

/* Takes the options out of argv, and leaves between `least` and `most`
 * arguments after argv[0], and then NULL. An option with a value may come again only if
 * command.c lists it as one that adds up. */
bool command_parse(const struct command *command, GOptionContext *options, int *argc, char ***argv,
                   int least, int most, GError **error);

/* Which of the choices was typed, in either case; the first for NULL, and on an error. */
int command_choice(const char *option, const char *typed, const char *const *choices, size_t count,
                   GError **error);

bool command_check_rows(int rows, GError **error);

#endif
