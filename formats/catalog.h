/* The things that a trace speaks of: modules, functions, call sites, processes,
 * threads and anomalies. Sources add them as they are met; each has an id that
 * counts from 1 and is its row in the database. Adding a thing again finds the
 * first, so several sources can share a catalog, and one filled from a database
 * keeps the database's ids. */
#ifndef FORMATS_CATALOG_H
#define FORMATS_CATALOG_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* For a time, count or code that the trace does not tell; NULL in the database. */
#define UNKNOWN INT64_MIN

struct source;

/* One build of an executable or library, however often it was loaded. */
struct module {
    uint32_t id;
    uint64_t identity;
    const char *path; /* NULL where the trace's description of it is damaged */
    GBytes *build_id; /* or NULL */
    uint64_t file_bytes;
    uint64_t file_mtime_ns;
    /* Where source_read_symbols finds its names; NULL if no trace carries them. */
    struct source *symbols_source;
    uint64_t symbols_offset;
};

/* With no module, `address` is a run-time address: generated code. */
struct place {
    uint32_t module;
    uint64_t address;
};

#define NOWHERE ((struct place){0})

struct function {
    uint32_t id;
    /* Its identity: a place, with the process for generated code; or a label. */
    uint32_t process;
    struct place place;
    const char *label; /* what a text trace calls it */

    /* NULL or 0 until a source or analyzer/symbols fills them. */
    const char *name;
    const char *signature;
    const char *symbol;
    const char *file;
    uint64_t size_bytes;
    uint32_t line;
    bool is_system; /* it comes from the compiler's or the system's headers */
};

/* One way into a function. Both places are zero where the source has no addresses. */
struct site {
    uint32_t id;
    uint32_t function;
    struct place return_place; /* where the function, or the host it is inlined in, returns to */
    struct place hook_place;   /* where its enter hook returned to */
};

/* One program image. */
struct process {
    uint32_t id;
    uint64_t run_id; /* with `image`, its identity */
    uint32_t image;
    uint32_t parent;         /* the image that forked, spawned or exec'd it, or 0 */
    uint32_t creator_thread; /* the thread that did, or 0 */
    const char *host;
    const char *command; /* quoted as a shell would take it */
    int64_t pid;
    int64_t rank;
    int64_t start_ns;
    int64_t end_ns; /* the last time known of it */
    int64_t exit_code;
    int64_t signal;
    uint32_t signal_thread;
    bool ended_by_exec;
};

/* A thread or a fiber: whatever has a stack of its own. */
struct thread {
    uint32_t id;
    uint32_t process; /* with `stack`, its identity */
    uint64_t stack;
    bool is_fiber;
    const char *name;
    int64_t tid;
    uint32_t creator; /* the thread that created it, or 0 */
    int64_t created_ns;
    int64_t start_ns;
    int64_t end_ns;
    int64_t cpu_ns;
};

/* A test that a framework was about to run, or the group of those that follow it. */
struct announced_test {
    uint32_t process;
    bool is_group;
    int64_t at_ns;
    const char *name;
    struct place phases[3]; /* its set-up, body and tear-down; NOWHERE for none */
};

enum anomaly_kind {
    ANOMALY_UNDERFLOW,
    ANOMALY_UNWOUND,
    ANOMALY_UNFINISHED,
    ANOMALY_LOST,
    ANOMALY_DAMAGED,
    ANOMALY_NO_SYMBOLS,
    ANOMALY_LOST_NOTES,
    ANOMALY_UNMATCHED_PROBE,
    ANOMALY_UNMEASURED,
    ANOMALY_SPAN_CAP,
    ANOMALY_PARTIAL,
    ANOMALY_SAMPLED,
    ANOMALY_LATE_TICKS,
    ANOMALY_DEPTH_CAP,
    ANOMALY_FANOUT_CAP,
    ANOMALY_CALL_CAP,
    ANOMALY_NODE_CAP,
};

struct anomaly {
    enum anomaly_kind kind;
    uint32_t thread; /* or 0 */
    int64_t count;
    int64_t first_at_ns;
    const char *detail; /* plain words that stand without the count */
};

/* What the hooks add to one call, as the runtime measured it during the run. */
struct hook_cost {
    uint64_t samples;  /* 0: not measured, and the rest is 0 */
    double inside_ns;  /* lands in the call's own time */
    double outside_ns; /* lands in its caller's self time */
    double spread_ns;  /* how far one sample of their sum is typically off */
};

struct catalog {
    /* Indexed by id; element 0 is NULL. */
    GPtrArray *modules, *functions, *sites, *processes, *threads;
    GPtrArray *anomalies; /* from 0, in the order first noted */
    GArray *announced_tests;
    int64_t tick_ns;         /* of the coarsest sampled clock among the sources, or 0 */
    GPtrArray *packed_names; /* the body of each packed trace's names block */
    bool muted;              /* set while a source is read ahead: anomalies are not noted */

    GHashTable *module_index, *function_index, *site_index, *process_index, *thread_index;
    GHashTable *anomaly_index;
    GStringChunk *texts;
};

struct catalog *catalog_new(void);
void catalog_free(struct catalog *catalog);
typedef struct catalog Catalog;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalog, catalog_free)

/* A copy that lives as long as the catalog. Equal texts share one. */
const char *catalog_text(struct catalog *catalog, const char *text);

/* Each finds the thing with that identity, or adds it with all else unknown.
 * The fields of an identity must not change afterwards. */
struct module *catalog_add_module(struct catalog *catalog, uint64_t identity);
struct function *catalog_add_function(struct catalog *catalog, struct place place,
                                      uint32_t process);
struct function *catalog_add_labelled_function(struct catalog *catalog, const char *label);
struct site *catalog_add_site(struct catalog *catalog, uint32_t function, struct place return_place,
                              struct place hook_place);
struct process *catalog_add_process(struct catalog *catalog, uint64_t run_id, uint32_t image);
struct thread *catalog_add_thread(struct catalog *catalog, uint32_t process, uint64_t stack);

void catalog_add_packed_names(struct catalog *catalog, GBytes *names);

/* Adds `count` to the anomaly of that kind, thread and detail. */
void catalog_note(struct catalog *catalog, enum anomaly_kind kind, uint32_t thread, int64_t count,
                  int64_t at_ns, const char *detail);
const char *anomaly_kind_name(enum anomaly_kind kind);

static inline struct module *catalog_module(const struct catalog *catalog, uint32_t id)
{
    return catalog->modules->pdata[id];
}

static inline struct function *catalog_function(const struct catalog *catalog, uint32_t id)
{
    return catalog->functions->pdata[id];
}

static inline struct site *catalog_site(const struct catalog *catalog, uint32_t id)
{
    return catalog->sites->pdata[id];
}

static inline struct process *catalog_process(const struct catalog *catalog, uint32_t id)
{
    return catalog->processes->pdata[id];
}

static inline struct thread *catalog_thread(const struct catalog *catalog, uint32_t id)
{
    return catalog->threads->pdata[id];
}

#endif
