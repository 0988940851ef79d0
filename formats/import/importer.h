/* What the imported formats share: a file read through a window, and threads
 * whose times follow from their events. */
#ifndef FORMATS_IMPORT_IMPORTER_H
#define FORMATS_IMPORT_IMPORTER_H

#include "formats/census.h"

/* The longest line or record. */
enum {
    IMPORTER_WINDOW_BYTES = 16 << 20
};

struct imported_thread {
    struct thread *thread;
    int64_t last_ns; /* UNKNOWN before its first event of this reading */
    bool ended;
};

/* The first member of each format's own state. */
struct importer {
    struct source source;
    int descriptor;
    uint64_t run_id;
    char *window;
    char *at, *end;     /* the bytes not yet taken; a NUL follows them */
    GPtrArray *threads; /* of imported_thread, in the order met */
    guint next_to_end;
};

/* Leaves the file's first bytes in the window. Needs importer_clear even if it fails. */
bool importer_init(struct importer *importer, const char *path, int descriptor,
                   struct catalog *catalog, GError **error);
void importer_clear(struct importer *importer);
void importer_rewind(struct importer *importer);

/* Reads on, and may move the bytes not yet taken. False at the end of the file,
 * when the window is full, and on an error, which it then sets. */
bool importer_refill(struct importer *importer, GError **error);

static inline size_t importer_available(const struct importer *importer)
{
    return (size_t)(importer->end - importer->at);
}

/* In the file, of the first byte not yet taken. */
static inline uint64_t importer_offset(const struct importer *importer)
{
    return importer->source.done_bytes - importer_available(importer);
}

/* Sets up `ahead` to read the same file from that offset. Returns its window, to be freed. */
char *importer_look_ahead(const struct importer *importer, uint64_t offset, struct importer *ahead);

/* Process 0 has the threads of which the file does not say otherwise. */
struct process *importer_process(struct importer *importer, uint32_t number);
/* `size_bytes` is that of a struct that begins with an imported_thread; the rest is zeroed. */
void *importer_add_thread(struct importer *importer, const struct process *process,
                          size_t size_bytes);

/* UNKNOWN is below every time, so the end needs no test for it. */
static inline void importer_widen(int64_t *start_ns, int64_t *end_ns, int64_t at_ns)
{
    if (*start_ns == UNKNOWN || at_ns < *start_ns)
        *start_ns = at_ns;
    *end_ns = MAX(*end_ns, at_ns);
}

/* Begins an event of that thread. The caller sets its kind, and what else that kind has:
 * clearing all of an event would cost a tenth of an import. */
static inline void importer_stamp(struct importer *importer, struct imported_thread *thread,
                                  int64_t at_ns, struct event *event)
{
    struct process *process = catalog_process(importer->source.catalog, thread->thread->process);
    importer_widen(&thread->thread->start_ns, &thread->thread->end_ns, at_ns);
    importer_widen(&process->start_ns, &process->end_ns, at_ns);
    thread->last_ns = at_ns;
    event->thread = thread->thread->id;
    event->at_ns = at_ns;
    event->site = event->function = 0;
    event->ended = ENDED_RETURN;
}

/* After the last record, gives the EVENT_END of one more thread; false when all have theirs. */
bool importer_end_next_thread(struct importer *importer, struct event *event);

/* The site of a function that has no addresses. */
const struct site *importer_site(struct importer *importer, const struct function *function);

#endif
