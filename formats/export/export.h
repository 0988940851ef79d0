/* What an exporter is, and what it is given. docs/exports.md describes the formats. */
#ifndef FORMATS_EXPORT_EXPORT_H
#define FORMATS_EXPORT_EXPORT_H

#include "formats/put.h"
#include "formats/source.h"

#include <zlib.h>

/* ---- A timeline ---- */

enum export_mark_kind {
    EXPORT_POINT,
    EXPORT_PROBE, /* an interval of a probe; these nest */
    EXPORT_WAIT,  /* a stretch off the CPU, labelled with the thread's state */
    EXPORT_MARK_KINDS,
};

struct export_mark {
    uint32_t thread;
    enum export_mark_kind kind;
    int64_t at_ns, end_ns;
    const char *label;
    bool has_value;
    int64_t value;
};

/* A thread or fiber, from its begin to its end. Lanes interleave. */
struct lane {
    const struct thread *thread;
    /* The system's where that is unique, and else a number above any of the system's. */
    int64_t pid, tid;
    bool is_first_of_process;
    int64_t gap_ns;                  /* all of its gaps so far */
    const struct export_mark *marks; /* in order */
    size_t mark_count;
    void *state; /* format.lane_bytes of the exporter's own, zero at first */
};

/* A call that has ended. */
struct slice {
    const struct function *function;
    int64_t start_ns, end_ns, gap_ns;
    enum ended ended;
    int64_t omitted_children, omitted_ns; /* its direct callees that the timeline lacks */
};

/* ---- Sums ---- */

struct export_path {
    uint32_t parent; /* an earlier index, or 0 */
    uint32_t thread, function;
    int64_t calls, self_ns;
};

struct export_node {
    bool has_run;
    int64_t calls, total_ns, self_ns;
};

struct export_arc {
    uint32_t caller, callee; /* the caller of a thread's root is 0 */
    const char *file;        /* or NULL */
    uint32_t line;
    int64_t calls, total_ns;
};

/* ---- The export ---- */

enum export_input {
    EXPORT_TIMELINE,
    EXPORT_PATHS,
    EXPORT_GRAPH,
};

struct export
{
    const struct catalog *catalog;
    const char *title;
    GPtrArray *notes;          /* sentences for whoever opens it: what it holds and what it lacks */
    int64_t start_realtime_ns; /* or 0 */
    int64_t duration_ns;
    bool uses_signatures;
    int most_nodes; /* of a drawn graph; 0: all */

    GArray *paths; /* EXPORT_PATHS: from index 1 */
    GArray *nodes; /* EXPORT_GRAPH: by function id */
    GArray *arcs;  /* EXPORT_GRAPH: by caller, and then by callee */

    GString *out; /* the exporter appends to this, and calls export_drain now and then */
    gzFile file;
    const char *file_name;
    GError *error; /* the first; from then on, output is thrown away */
    void *state;   /* format.state_bytes of the exporter's own, zero at first */
};

/* `start`, `begin` and `enter` may be NULL. Only a timeline has lanes. */
struct export_format {
    const char *name;
    enum export_input input;
    bool is_binary, is_gzipped;
    size_t state_bytes, lane_bytes;
    void (*start)(struct export *export);
    void (*begin)(struct export *export, struct lane *lane);
    void (*enter)(struct export *export, struct lane *lane, const struct function *function,
                  int64_t at_ns);
    void (*leave)(struct export *export, struct lane *lane, const struct slice *slice);
    void (*end)(struct export *export, struct lane *lane);
    void (*finish)(struct export *export);
};

/* NULL if there is none of that name. */
const struct export_format *export_format_find(const char *name);
/* "chrome, perfetto, ..." */
char *export_format_names(void);

void export_flush(struct export *export);

enum {
    EXPORT_BUFFER_BYTES = 1 << 17
};

static inline void export_drain(struct export *export)
{
    if (G_UNLIKELY(export->out->len >= EXPORT_BUFFER_BYTES))
        export_flush(export);
}

void export_note(struct export *export, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* None of these is empty. */
const char *export_function_name(const struct export *export, const struct function *function);
char *export_thread_name(const struct thread *thread);
char *export_process_name(const struct export *export, const struct thread *thread);

/* An element of an array by id, which grows with NULLs. */
static inline void **export_slot(GPtrArray *array, uint32_t id)
{
    if (G_UNLIKELY(id >= array->len))
        g_ptr_array_set_size(array, (int)id + 1);
    return &array->pdata[id];
}

#endif
