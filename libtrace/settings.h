/* The recording settings, read from the environment by the runtime and by `record`. */
#ifndef LIBTRACE_SETTINGS_H
#define LIBTRACE_SETTINGS_H

#include "libtrace/line.h"

#define SETTINGS_OUTPUT "LIBTRACE_OUTPUT"
#define SETTINGS_OFF_CPU "LIBTRACE_OFF_CPU"
#define SETTINGS_PAUSED "LIBTRACE_PAUSED"
#define SETTINGS_MAX_SIZE "LIBTRACE_MAX_SIZE"
#define SETTINGS_RING "LIBTRACE_RING"
#define SETTINGS_MIN_TIME "LIBTRACE_MIN_TIME"
#define SETTINGS_THREADS "LIBTRACE_THREADS"
#define SETTINGS_FILTER "LIBTRACE_FILTER"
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

    /* Whoever starts a run puts these in its file, for all who join it. */
    bool paused;
    uint64_t max_bytes;
    uint64_t ring_bytes; /* or 0 */
    uint64_t min_ns;
    const char *threads;     /* or NULL */
    const char *filter_path; /* or NULL */
    const struct trace_filter *filter;
    uint64_t filter_bytes;
};

/* On a bad value, says which in `problem`. */
bool settings_read(struct settings *settings, char *const *environment, struct line *problem);

/* Maps the file at filter_path, unless there is a filter already. */
bool settings_load_filter(struct settings *settings, struct line *problem);

/* Unless it is a list of threads that a header can hold, says why after "WHAT 'LIST': ". */
bool settings_check_threads(const char *what, const char *list, struct line *problem);

/* The "NAME=value" by which descendants join a run. */
void settings_describe_run(const struct settings *settings, uint64_t run_id, const char *path,
                           struct line *variable);

#endif
