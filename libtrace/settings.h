/* The recording settings, read from the environment by the runtime and by `record`. */
#ifndef LIBTRACE_SETTINGS_H
#define LIBTRACE_SETTINGS_H

#include "libtrace/line.h"

#define SETTINGS_OUTPUT "LIBTRACE_OUTPUT"
#define SETTINGS_OFF_CPU "LIBTRACE_OFF_CPU"
#define SETTINGS_RUN "LIBTRACE_RUN"

struct settings {
    bool disabled;
    bool monotonic;
    bool off_cpu;
    uint32_t counters, libcalls; /* see name_lists.h */
    int32_t rank;                /* -1 outside a launcher */
    /* A descendant joins the run only while it asks for the same output. */
    uint64_t output_hash;
    struct line output;   /* with the placeholders filled in */
    bool is_launched;     /* as a rank, by a process of another rank's run or of no rank's */
    uint64_t run_id;      /* of the run to join, or 0 */
    const char *run_path; /* its file */
};

/* On a bad value, says which in `problem`. */
bool settings_read(struct settings *settings, char *const *environment, struct line *problem);

/* The "NAME=value" by which descendants join a run. */
void settings_describe_run(const struct settings *settings, uint64_t run_id, const char *path,
                           struct line *variable);

#endif
