/* Finds the command that was asked for, runs it, and reports its error. */
#include "analyzer/cli/command.h"
#include "analyzer/cli/no_memory.h"
#include "analyzer/report/terminal.h"
#include "analyzer/select/nearest.h"
#include "config.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

/* A row for each command, in the order of --help. Each is defined in NAME.c. */
#define COMMANDS(ROW) \
    ROW(analyze) \
    ROW(top) \
    ROW(tree) \
    ROW(callers) \
    ROW(callees) \
    ROW(slow) \
    ROW(replay) \
    ROW(threads) \
    ROW(ranks) \
    ROW(modules) \
    ROW(probes) \
    ROW(advise) \
    ROW(diff) \
    ROW(tests) \
    ROW(sql) \
    ROW(html) \
    ROW(export) \
    ROW(record) \
    ROW(filter) \
    ROW(control) \
    ROW(pack) \
    ROW(dump) \
    ROW(check) \
    /* end */

#define DECLARE(name) extern const struct command name##_command;
#define ADDRESS(name) &name##_command,

COMMANDS(DECLARE)
static const struct command *const commands[] = {COMMANDS(ADDRESS)};

static void print_help(FILE *stream)
{
    fputs("Usage: tranalyze FILE... [-o DB]     analyze or merge traces, and print a summary\n"
          "       tranalyze COMMAND [ARGUMENT] [FILE]\n\nCommands:\n",
          stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (commands[i]->name)
            fprintf(stream, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n'tranalyze help COMMAND' shows a command's options and an example, and\n"
          "'tranalyze help FILE' those of the analysis.\n",
          stream);
}

/* The command of that name, or else the main one. */
static const struct command *find_command(const char *word)
{
    const struct command *found = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (!commands[i]->name)
            found = commands[i];
        else if (strcmp(commands[i]->name, word) == 0)
            return commands[i];
    }
    return found;
}

/* The main command would take a mistyped command for a trace that is missing. */
static bool check_spelling(const char *word, GError **error)
{
    /* FILE is how the help names the main command. */
    if (*word == '-' || strcmp(word, "FILE") == 0 || strpbrk(word, "./") ||
        g_file_test(word, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (commands[i]->name)
            g_ptr_array_add(names, (char *)commands[i]->name);
    }
    g_autofree char *nearest = *word ? nearest_list(word, names, "") : NULL;
    return !nearest ||
           error_usage(error, "%s: no such file or command; nearest: %s", word, nearest);
}

static int run(int argc, char **argv, GError **error)
{
    if (argc < 2) {
        print_help(stderr);
        return ERROR_USAGE;
    }
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[1])) {
        if (argc == 2 || *argv[2] == '-' || strcmp(argv[2], "help") == 0) {
            print_help(stdout);
            return 0;
        }
        argv[1] = argv[2];
        argv[2] = "--help";
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts(PACKAGE_STRING);
        return 0;
    }
    const struct command *command = find_command(argv[1]);
    if (!command->name && !check_spelling(argv[1], error))
        return ERROR_USAGE;
    g_autofree char *program = g_strjoin(" ", "tranalyze", command->name, NULL);
    int words = command->name ? 1 : 0;
    g_set_prgname(program);
    return command->run(command, argc - words, argv + words, error);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    no_memory_install();
    g_autoptr(GError) error = NULL;
    int status = run(argc, argv, &error);
    if (!error && (fflush(stdout) != 0 || ferror(stdout))) {
        /* A reader that has had enough, where SIGPIPE is ignored. */
        if (errno == EPIPE)
            return ERROR_FAILED;
        error_system(&error, "standard output", "write");
    }
    if (!error)
        return status;
    terminal_warn("%s", error->message);
    return g_error_matches(error, TRANALYZE_ERROR, ERROR_USAGE) ? ERROR_USAGE : ERROR_FAILED;
}
