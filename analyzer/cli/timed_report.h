/* What the commands share that print corrected times from the database. */
#ifndef ANALYZER_CLI_TIMED_REPORT_H
#define ANALYZER_CLI_TIMED_REPORT_H

#include "analyzer/cli/command.h"
#include "analyzer/report/report.h"

struct timed_report {
    const GOptionEntry *entries; /* the command's own options, or NULL */
    int arguments;               /* how many come before FILE */
    /* Before the input is opened. May be NULL. */
    bool (*check_options)(void *data, GError **error);
    bool (*print)(struct report *report, char **arguments, void *data, GError **error);
    void *data;
    bool reads_only_paths; /* as in struct report */
};

/* The whole of such a command's `run`: also --raw, --csv, --json, narrowing and footnotes. */
int timed_report_run(const struct timed_report *timed, const struct command *command, int argc,
                     char **argv, GError **error);

#endif
