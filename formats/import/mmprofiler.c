/* Turns an MMProfiler log into events. The log matches a leave by method id, and
 * several ids may be one function, so the matching is done here. */
#include "formats/import/mmprofiler.h"

#include "formats/binary/format.h"
#include "formats/import/mmprofiler_record.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

struct method {
    uint64_t id;
    const struct site *site; /* NULL until it is named */
    char *name;              /* as the log last spelled it */
    size_t name_bytes;
    uint64_t open_frames; /* in all threads; spares the search for one that is not open */
};

struct open_method {
    struct method *method;
    unsigned hop;
};

struct log_thread {
    struct imported_thread imported;
    GArray *stack;   /* of open_method; the frames that the machine has open */
    bool hands_over; /* its last record was a tail call */
};

struct log_reader {
    struct importer importer;
    enum mmprofiler_layout layout;
    double origin_seconds;
    GHashTable *methods, *threads; /* by the log's ids */
    struct log_thread *latest_thread;
    uint64_t records;
    int64_t last_ns;
    bool is_finished;
    bool has_queued;
    struct event queued;
};

static void free_method(gpointer data)
{
    struct method *method = data;
    g_free(method->name);
    g_free(method);
}

static void note_unreadable_end(struct log_reader *reader, enum mmprofiler_status status)
{
    const struct source *source = &reader->importer.source;
    uint64_t offset = importer_offset(&reader->importer);
    if (offset == source->total_bytes)
        return;
    g_autofree char *detail = g_strdup_printf(
        "the log %s at byte %" PRIu64 "; its last %" PRIu64 " bytes were not read",
        status == MMPROFILER_CUT_OFF ? "ends within the record" : "has no valid record", offset,
        source->total_bytes - offset);
    catalog_note(source->catalog, ANOMALY_DAMAGED, 0, 1, reader->last_ns, detail);
}

/* False at the end of what is readable, and on an error. */
static bool take_record(struct log_reader *reader, struct mmprofiler_record *record,
                        enum mmprofiler_status *status, GError **error)
{
    struct importer *input = &reader->importer;
    do {
        *status = mmprofiler_parse(reader->layout, input->at, importer_available(input), record);
    } while (*status == MMPROFILER_CUT_OFF && importer_refill(input, error));
    if (*status != MMPROFILER_WHOLE)
        return false;
    input->at += record->size_bytes;
    return true;
}

static bool is_spelled(const struct method *method, const struct mmprofiler_record *record)
{
    return method->name_bytes == record->name_bytes &&
           (record->name_bytes == 0 || memcmp(method->name, record->name, record->name_bytes) == 0);
}

static void name_method(struct log_reader *reader, struct method *method,
                        const struct mmprofiler_record *record)
{
    g_free(method->name);
    method->name = g_memdup2(record->name, record->name_bytes);
    method->name_bytes = record->name_bytes;
    g_autofree char *name = mmprofiler_name(reader->layout, record);
    struct function *function =
        catalog_add_labelled_function(reader->importer.source.catalog, name);
    function->name = function->signature = function->label;
    method->site = importer_site(&reader->importer, function);
}

static struct log_thread *find_thread(struct log_reader *reader, uint32_t tid)
{
    struct log_thread *thread = reader->latest_thread;
    if (thread && thread->imported.thread->tid == tid)
        return thread;
    thread = g_hash_table_lookup(reader->threads, GUINT_TO_POINTER(tid));
    if (!thread) {
        thread = importer_add_thread(&reader->importer, importer_process(&reader->importer, 0),
                                     sizeof *thread);
        thread->imported.thread->tid = tid;
        thread->stack = g_array_new(FALSE, FALSE, sizeof(struct open_method));
        g_hash_table_insert(reader->threads, GUINT_TO_POINTER(tid), thread);
    }
    reader->latest_thread = thread;
    return thread;
}

static struct open_method *top_of(const struct log_thread *thread)
{
    return &g_array_index(thread->stack, struct open_method, thread->stack->len - 1);
}

static struct method *find_method(struct log_reader *reader, const struct log_thread *thread,
                                  uint64_t id)
{
    if (thread->stack->len > 0 && top_of(thread)->method->id == id)
        return top_of(thread)->method;
    struct method *method = g_hash_table_lookup(reader->methods, &id);
    if (!method) {
        method = g_new(struct method, 1);
        *method = (struct method){.id = id};
        g_hash_table_insert(reader->methods, &method->id, method);
    }
    return method;
}

static void pop(struct log_thread *thread, guint count)
{
    for (; count > 0 && thread->stack->len > 0; count--) {
        top_of(thread)->method->open_frames--;
        thread->stack->len--;
    }
}

static void pop_chain(struct log_thread *thread)
{
    pop(thread, 1 + trace_frames_chained(top_of(thread)->hop));
}

static void push(struct log_thread *thread, struct method *method)
{
    struct open_method frame = {method, 0};
    if (thread->hands_over) {
        unsigned hop = top_of(thread)->hop;
        frame.hop = trace_next_hop(hop);
        pop(thread, trace_frames_replaced(hop));
    }
    thread->hands_over = false;
    method->open_frames++;
    g_array_append_val(thread->stack, frame);
}

/* How many frames lie above the method's topmost. False if it has none. */
static bool find_frame(const struct log_thread *thread, const struct method *method, guint *above)
{
    for (*above = 0; method->open_frames > 0 && *above < thread->stack->len; ++*above) {
        if ((top_of(thread) - *above)->method == method)
            return true;
    }
    return false;
}

enum match {
    MATCH_OPEN,
    MATCH_ADOPTED, /* no frame is open, so the method is taken to have been from the start */
    MATCH_STRAY,
};

/* Takes a leave or a tail call off the stack, as the machine will off its own. */
static enum match leave(struct log_thread *thread, struct method *method, bool is_tail_call,
                        guint *above)
{
    if (thread->hands_over)
        pop_chain(thread);
    thread->hands_over = false;
    bool is_adopted = thread->stack->len == 0;
    if (is_adopted)
        push(thread, method);
    if (!find_frame(thread, method, above))
        return MATCH_STRAY;
    pop(thread, *above);
    thread->hands_over = is_tail_call;
    if (!is_tail_call)
        pop_chain(thread);
    return is_adopted ? MATCH_ADOPTED : MATCH_OPEN;
}

static void read_exit(struct log_reader *reader, struct log_thread *thread, struct method *method,
                      struct event *event)
{
    guint above = 0;
    if (leave(thread, method, event->kind == EVENT_TAIL_CALL, &above) == MATCH_STRAY) {
        catalog_note(reader->importer.source.catalog, ANOMALY_UNDERFLOW, event->thread, 1,
                     event->at_ns, "a leave matched none of the open frames, which stayed");
        /* Unlike EVENT_TIME, it ends a tail call that waits for its target, as `leave` did. */
        event->kind = EVENT_UNWIND;
        event->count = 0;
    } else if (above > 0) {
        reader->queued = *event;
        reader->has_queued = true;
        event->kind = EVENT_UNWIND;
        event->count = above;
    }
}

static int64_t time_of(struct log_reader *reader, const struct log_thread *thread, double seconds)
{
    int64_t at_ns = llround((seconds - reader->origin_seconds) * 1e9);
    if (at_ns >= thread->imported.last_ns && at_ns <= SOURCE_MAX_NS)
        return at_ns;
    at_ns = MAX(thread->imported.last_ns, 0);
    catalog_note(reader->importer.source.catalog, ANOMALY_DAMAGED, thread->imported.thread->id, 1,
                 at_ns, "a record's time went back or years ahead; it got that of the one before");
    return at_ns;
}

static void read_record(struct log_reader *reader, const struct mmprofiler_record *record,
                        struct event *event)
{
    struct log_thread *thread = find_thread(reader, record->thread);
    struct method *method = find_method(reader, thread, record->method);
    /* An id may come to stand for another method, once the first one's code is unloaded. */
    if (!method->site || (record->type == MMPROFILER_ENTER && !is_spelled(method, record)))
        name_method(reader, method, record);
    reader->last_ns = time_of(reader, thread, record->seconds);
    importer_stamp(&reader->importer, &thread->imported, reader->last_ns, event);
    event->site = method->site->id;
    event->function = method->site->function;
    event->call_id = ++reader->records;
    if (record->type == MMPROFILER_ENTER) {
        event->kind = EVENT_ENTER;
        push(thread, method);
    } else {
        event->kind = record->type == MMPROFILER_LEAVE ? EVENT_LEAVE : EVENT_TAIL_CALL;
        read_exit(reader, thread, method, event);
    }
}

static bool next(struct source *source, struct event *event, GError **error)
{
    struct log_reader *reader = (struct log_reader *)source;
    if (reader->has_queued) {
        reader->has_queued = false;
        *event = reader->queued;
        return true;
    }
    if (!reader->is_finished) {
        struct mmprofiler_record record;
        enum mmprofiler_status status = MMPROFILER_WHOLE;
        GError *problem = NULL;
        if (take_record(reader, &record, &status, &problem)) {
            read_record(reader, &record, event);
            return true;
        }
        if (problem) {
            g_propagate_error(error, problem);
            return false;
        }
        note_unreadable_end(reader, status);
        reader->is_finished = true;
    }
    return importer_end_next_thread(&reader->importer, event);
}

static void start(struct source *source, const struct source_scope *scope G_GNUC_UNUSED)
{
    struct log_reader *reader = (struct log_reader *)source;
    importer_rewind(&reader->importer);
    for (guint i = 0; i < reader->importer.threads->len; i++) {
        struct log_thread *thread = reader->importer.threads->pdata[i];
        pop(thread, thread->stack->len);
        thread->hands_over = false;
    }
    reader->records = 0;
    reader->last_ns = UNKNOWN;
    reader->is_finished = reader->has_queued = false;
}

static void close_reader(struct source *source)
{
    struct log_reader *reader = (struct log_reader *)source;
    for (guint i = 0; i < reader->importer.threads->len; i++)
        g_array_unref(((struct log_thread *)reader->importer.threads->pdata[i])->stack);
    g_hash_table_unref(reader->methods);
    g_hash_table_unref(reader->threads);
    importer_clear(&reader->importer);
    g_free(reader);
}

/* A method that is left before it is entered counts by its id until then. */
static void count_record(const struct log_reader *reader, const struct mmprofiler_record *record,
                         struct census *census)
{
    census_add(census->threads, &record->thread, sizeof record->thread);
    void *id = GSIZE_TO_POINTER(record->method);
    void *known = g_hash_table_lookup(census->meanings, id);
    void *spelling = GSIZE_TO_POINTER(XXH3_64bits(record->name, record->name_bytes));
    if (record->type != MMPROFILER_ENTER && !known) {
        g_hash_table_add(census->functions, id);
    } else if (record->type == MMPROFILER_ENTER && known != spelling) {
        g_autofree char *name = mmprofiler_name(reader->layout, record);
        g_hash_table_remove(census->functions, id);
        census_add(census->functions, name, strlen(name));
        g_hash_table_insert(census->meanings, id, spelling);
    }
}

static bool count(const struct source *source, struct census *census)
{
    const struct log_reader *reader = (const struct log_reader *)source;
    struct log_reader ahead = {.layout = reader->layout};
    g_autofree char *window G_GNUC_UNUSED =
        importer_look_ahead(&reader->importer, census->offset, &ahead.importer);
    struct mmprofiler_record record;
    enum mmprofiler_status status = MMPROFILER_WHOLE;
    while (census->offset < census->pause_offset && take_record(&ahead, &record, &status, NULL)) {
        census->offset += record.size_bytes;
        count_record(reader, &record, census);
    }
    return census->offset >= census->pause_offset;
}

static void survey_record(struct log_reader *reader, const struct mmprofiler_record *record)
{
    struct log_thread *thread = find_thread(reader, record->thread);
    struct method *method = find_method(reader, thread, record->method);
    guint above = 0;
    if (record->type == MMPROFILER_ENTER) {
        if (!method->site)
            name_method(reader, method, record);
        push(thread, method);
    } else if (leave(thread, method, record->type == MMPROFILER_TAIL_CALL, &above) ==
               MATCH_ADOPTED) {
        reader->importer.source.may_underflow = true;
    }
}

/* Only an enter has the name, and a method's leave may come before its first enter. This reading
 * also spares the machine one of its own, if it finds no underflow. */
static bool survey(struct log_reader *reader, GError **error)
{
    struct mmprofiler_record record;
    enum mmprofiler_status status = MMPROFILER_WHOLE;
    GError *problem = NULL;
    double earliest_seconds = INFINITY;
    struct source *source = &reader->importer.source;
    source->may_underflow = false;
    while (take_record(reader, &record, &status, &problem)) {
        earliest_seconds = MIN(earliest_seconds, record.seconds);
        survey_record(reader, &record);
        if (census_is_due(source, 0) && !census_finish(source, error))
            return false;
    }
    if (earliest_seconds * 1e9 > (double)SOURCE_MAX_NS)
        reader->origin_seconds = earliest_seconds;
    if (problem)
        g_propagate_error(error, problem);
    return !problem;
}

bool mmprofiler_recognize(const struct importer *importer)
{
    enum mmprofiler_layout layout = MMPROFILER_CURRENT;
    return mmprofiler_find_layout(importer->at, importer_available(importer), &layout);
}

struct source *mmprofiler_open(const struct importer *importer, GError **error)
{
    struct log_reader *reader = g_new(struct log_reader, 1);
    *reader = (struct log_reader){
        .importer = *importer,
        .methods = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_method),
        .threads = g_hash_table_new(NULL, NULL),
    };
    mmprofiler_find_layout(importer->at, importer_available(importer), &reader->layout);
    struct source *source = &reader->importer.source;
    source->format = "mmprofiler";
    source->start = start;
    source->next = next;
    source->count = count;
    source->close = close_reader;
    if (survey(reader, error))
        return source;
    close_reader(source);
    return NULL;
}
