/* Reads a binary trace image by image and stream by stream. A stream that
 * switches to a fiber waits until the fiber's earlier turns have been read. */
#include "formats/binary/reader.h"

#include "formats/binary/decoder.h"
#include "formats/binary/omissions.h"
#include "formats/binary/skim.h"

#include <unistd.h>

struct reader {
    struct source source;
    struct trace_index index;
    struct layout layout;
    struct sites sites;
    struct source_scope scope;
    struct event_queue queue;

    size_t image;       /* being read; one past the last while the file's own faults are noted */
    size_t next_stream; /* of that image, not yet begun */
    struct decoder *running;
    GQueue ready;        /* decoders whose wait is over */
    GHashTable *waiting; /* the set of decoders that wait, by stack and turn */
    GHashTable *lanes_by_stack;
    GPtrArray *lanes;
    size_t lanes_closed;
    uint64_t last_ticks;
};

static guint hash_wish(gconstpointer key)
{
    const struct decoder *decoder = key;
    return (guint)(decoder->wanted_stack * 1000003 + decoder->turn);
}

static gboolean wishes_equal(gconstpointer left_key, gconstpointer right_key)
{
    const struct decoder *left = left_key;
    const struct decoder *right = right_key;
    return left->wanted_stack == right->wanted_stack && left->turn == right->turn;
}

static void free_decoder(void *decoder)
{
    decoder_free(decoder);
}

static const struct image *current_image(const struct reader *reader)
{
    return reader->layout.images->pdata[reader->image];
}

static int64_t to_ns(const struct reader *reader, uint64_t ticks)
{
    return tick_scale_ns(&reader->index.scale, ticks);
}

static struct lane *add_lane(struct reader *reader, uint64_t stack)
{
    struct lane *lane = g_hash_table_lookup(reader->lanes_by_stack, &stack);
    if (lane)
        return lane;
    lane = g_new(struct lane, 1);
    *lane = (struct lane){
        .stack = stack,
        .thread =
            catalog_add_thread(reader->source.catalog, current_image(reader)->process->id, stack),
        .is_known = true,
    };
    lane->thread->is_fiber = stack % 2 == 1;
    g_hash_table_insert(reader->lanes_by_stack, &lane->stack, lane);
    g_ptr_array_add(reader->lanes, lane);
    return lane;
}

static void end_lane(struct reader *reader, struct lane *lane, enum ended ended, int64_t at_ns)
{
    if (lane->has_ended)
        return;
    event_queue_add(&reader->queue, EVENT_END, lane, at_ns)->ended = ended;
    lane->thread->end_ns = MAX(lane->thread->end_ns, at_ns);
    lane->has_ended = true;
    lane->is_known = false;
}

/* Takes its lane from the running decoder, and wakes the one whose turn is next. */
static void release_lane(struct reader *reader)
{
    struct decoder *decoder = reader->running;
    struct lane *lane = g_steal_pointer(&decoder->lane);
    reader->last_ticks = MAX(reader->last_ticks, decoder->run.ticks);
    if (!lane)
        return;
    lane->ticks = decoder->run.ticks;
    struct decoder wish = {.wanted_stack = lane->stack, .turn = lane->next_turn};
    void *next = NULL;
    if (g_hash_table_steal_extended(reader->waiting, &wish, &next, NULL))
        g_queue_push_tail(&reader->ready, next);
}

static void change_lane(struct reader *reader)
{
    struct decoder *decoder = reader->running;
    release_lane(reader);
    struct lane *lane = add_lane(reader, decoder->wanted_stack);
    if (!lane->thread->creator && lane->thread->is_fiber)
        lane->thread->creator = decoder->stream->thread->id;
    if (lane->next_turn < decoder->turn && !g_hash_table_contains(reader->waiting, decoder))
        g_hash_table_add(reader->waiting, g_steal_pointer(&reader->running));
    else
        decoder_take_lane(decoder, lane);
}

/* Since when a process that ended paused had been so, or 0. A thread that slept never said. */
static uint64_t stopped_ticks(const struct reader *reader)
{
    const struct trace_orders *orders = &reader->index.file.header.control.orders;
    const struct trace_end *end = &current_image(reader)->own_end;
    if (end->kind != 0)
        return end->stopped_ticks;
    return trace_orders_pause(orders) ? orders->stopped_ticks : 0;
}

static void suspend_sleeper(struct reader *reader, struct lane *lane, int64_t last_ns)
{
    uint64_t ticks = index_ticks(&reader->index, stopped_ticks(reader));
    reader->last_ticks = MAX(reader->last_ticks, ticks);
    lane->ticks = MAX(lane->ticks, ticks);
    event_queue_add(&reader->queue, EVENT_SUSPEND, lane, MAX(last_ns, to_ns(reader, ticks)));
}

/* What was open when its recording broke off may well have returned since. */
static void end_exited_thread(struct reader *reader, struct lane *lane, int64_t at_ns)
{
    if (!lane->is_known && !lane->has_ended)
        event_queue_add(&reader->queue, EVENT_DEPTH, lane, at_ns)->count = 0;
    end_lane(reader, lane, ENDED_UNWOUND, at_ns);
}

static void end_stream(struct reader *reader)
{
    struct decoder *decoder = reader->running;
    const struct stream *stream = decoder->stream;
    struct lane *own = add_lane(reader, trace_thread_stack(stream->number));
    struct lane *last = decoder->lane;
    int64_t end_ns = to_ns(reader, decoder->run.ticks);
    release_lane(reader);
    if (decoder->was_cut_short)
        end_lane(reader, own, ENDED_UNFINISHED, end_ns);
    else if (stream->has_ended && (last == own || !current_image(reader)->has_switches))
        end_exited_thread(reader, own, end_ns);
    else if (stream->has_ended && last && last->is_known)
        event_queue_add(&reader->queue, EVENT_SUSPEND, last, end_ns);
    else if (last && last->is_known && stopped_ticks(reader) &&
             current_image(reader)->own_end.kind != TRACE_END_EXEC)
        suspend_sleeper(reader, last, end_ns);
    g_clear_pointer(&reader->running, decoder_free);
}

/* When every stream waits, a turn is missing; the earliest goes on without it. */
static struct decoder *stop_waiting(struct reader *reader)
{
    struct decoder *earliest = NULL;
    GHashTableIter waiting;
    g_hash_table_iter_init(&waiting, reader->waiting);
    for (void *key; g_hash_table_iter_next(&waiting, &key, NULL);) {
        struct decoder *decoder = key;
        if (!earliest || decoder->run.ticks < earliest->run.ticks)
            earliest = decoder;
    }
    if (earliest)
        g_hash_table_steal(reader->waiting, earliest);
    return earliest;
}

/* False once the image's streams are all read. */
static bool choose_stream(struct reader *reader)
{
    const struct image *image = current_image(reader);
    if (g_queue_is_empty(&reader->ready) && reader->next_stream < image->streams->len) {
        /* Any stream may hold a turn of a fiber, so with fibers nothing is skipped. */
        reader->running = decoder_new(&reader->sites, image->streams->pdata[reader->next_stream++],
                                      &reader->queue, image->has_switches ? NULL : &reader->scope);
        return true;
    }
    reader->running = g_queue_pop_head(&reader->ready);
    if (!reader->running)
        reader->running = stop_waiting(reader);
    if (reader->running)
        decoder_take_lane(reader->running, add_lane(reader, reader->running->wanted_stack));
    return reader->running != NULL;
}

static void forget_image(struct reader *reader)
{
    g_hash_table_remove_all(reader->lanes_by_stack);
    g_ptr_array_set_size(reader->lanes, 0);
    reader->next_stream = reader->lanes_closed = 0;
    reader->last_ticks = 0;
}

/* Ends one of the stacks that are left, or goes on to the next image. */
static void close_image(struct reader *reader)
{
    const struct image *image = current_image(reader);
    if (reader->lanes_closed == 0)
        layout_end_image(&reader->layout, image, to_ns(reader, reader->last_ticks));
    if (reader->lanes_closed < reader->lanes->len) {
        end_lane(reader, reader->lanes->pdata[reader->lanes_closed++], ENDED_UNFINISHED,
                 image->process->end_ns);
        return;
    }
    forget_image(reader);
    reader->image++;
}

static void note_loss(const struct reader *reader, enum anomaly_kind kind, const char *what,
                      uint64_t count)
{
    if (count == 0)
        return;
    g_autofree char *detail = layout_describe_loss(what, reader->index.file.header.lost_errno);
    catalog_note(reader->source.catalog, kind, 0, (int64_t)MIN(count, INT64_MAX), UNKNOWN, detail);
}

static void note_faults_of_file(const struct reader *reader)
{
    const struct trace_header *header = &reader->index.file.header;
    struct catalog *catalog = reader->source.catalog;
    for (size_t i = 0; i < reader->index.damages->len; i++) {
        g_autofree char *detail =
            g_strdup_printf("the trace is damaged: %s; 'tranalyze check' says where",
                            g_array_index(reader->index.damages, struct damage, i).what);
        catalog_note(catalog, ANOMALY_DAMAGED, 0, 1, UNKNOWN, detail);
    }
    if (reader->index.file.header_is_sound)
        omissions_note(&reader->index, catalog);
    note_loss(reader, ANOMALY_LOST, "calls", header->lost_calls);
    note_loss(reader, ANOMALY_LOST_NOTES, "marks, values, counts and probes", header->lost_notes);
}

/* False at the end of the trace. */
static bool step(struct reader *reader)
{
    if (reader->running) {
        enum decoder_state state = decoder_step(reader->running);
        if (state == DECODER_WANTS_LANE)
            change_lane(reader);
        else if (state == DECODER_DONE)
            end_stream(reader);
    } else if (reader->image < reader->layout.images->len) {
        if (!choose_stream(reader))
            close_image(reader);
    } else if (reader->image == reader->layout.images->len) {
        note_faults_of_file(reader);
        reader->image++;
    } else {
        return false;
    }
    return true;
}

static bool reader_next(struct source *source, struct event *event, G_GNUC_UNUSED GError **error)
{
    struct reader *reader = (struct reader *)source;
    struct event_queue *queue = &reader->queue;
    if (queue->taken < queue->count) {
        *event = queue->events[queue->taken++];
        return true;
    }
    queue->first = event;
    queue->taken = 1;
    for (queue->count = 0; queue->count == 0;)
        if (!step(reader))
            return false;
    return true;
}

static void stop_reading(struct reader *reader)
{
    g_clear_pointer(&reader->running, decoder_free);
    g_queue_clear_full(&reader->ready, free_decoder);
    g_hash_table_remove_all(reader->waiting);
    forget_image(reader);
}

static void reader_start(struct source *source, const struct source_scope *scope)
{
    struct reader *reader = (struct reader *)source;
    stop_reading(reader);
    reader->scope = scope ? *scope : (struct source_scope){0};
    reader->queue.taken = reader->queue.count = 0;
    reader->image = 0;
    source->done_bytes = 0;
}

static bool reader_read_symbols(const struct source *source, const struct module *module,
                                GBytes **table, GBytes **strings)
{
    const struct block_file *file = &((const struct reader *)source)->index.file;
    struct block block;
    if (!block_read(file, module->symbols_offset, &block))
        return false;
    g_autoptr(GBytes) body = block_read_body(file, &block);
    uint64_t table_bytes = block.head.symbols.table_bytes;
    if (!body || table_bytes > g_bytes_get_size(body))
        return false;
    *table = g_bytes_new_from_bytes(body, 0, table_bytes);
    *strings = g_bytes_new_from_bytes(body, table_bytes, g_bytes_get_size(body) - table_bytes);
    return true;
}

static bool reader_count(const struct source *source, struct census *census)
{
    return skim_count(&((const struct reader *)source)->index, census);
}

static void reader_close(struct source *source)
{
    struct reader *reader = (struct reader *)source;
    for (uint32_t id = 1; id < source->catalog->modules->len; id++)
        if (catalog_module(source->catalog, id)->symbols_source == source)
            catalog_module(source->catalog, id)->symbols_source = NULL;
    stop_reading(reader);
    g_hash_table_unref(reader->waiting);
    g_hash_table_unref(reader->lanes_by_stack);
    g_ptr_array_unref(reader->lanes);
    sites_clear(&reader->sites);
    layout_clear(&reader->layout);
    index_clear(&reader->index);
    close(reader->index.file.descriptor);
    g_free(reader);
}

struct source *reader_open(const char *path, int descriptor, struct catalog *catalog,
                           GError **error)
{
    struct reader *reader = g_new(struct reader, 1);
    *reader = (struct reader){
        .source = {.path = path,
                   .catalog = catalog,
                   .format = "binary",
                   .start = reader_start,
                   .next = reader_next,
                   .read_symbols = reader_read_symbols,
                   .count = reader_count,
                   .close = reader_close},
        .index = {.source = &reader->source, .file = {.path = path, .descriptor = descriptor}},
        .layout = {.source = &reader->source, .index = &reader->index},
        .sites = {.layout = &reader->layout},
        .waiting = g_hash_table_new_full(hash_wish, wishes_equal, free_decoder, NULL),
        .lanes_by_stack = g_hash_table_new(g_int64_hash, g_int64_equal),
        .lanes = g_ptr_array_new_with_free_func(g_free),
    };
    g_autoptr(Source) source = &reader->source;
    if (!index_build(&reader->index, error))
        return NULL;
    layout_build(&reader->layout);

    const struct block_file *file = &reader->index.file;
    source->start_realtime_ns = UNKNOWN;
    if (file->header_is_sound) {
        source->clock = file->header.clock == TRACE_CLOCK_MONOTONIC ? "monotonic" : "cycles";
        if (file->header.control.tick_ns) {
            source->clock = "sampled";
            catalog->tick_ns = MAX(catalog->tick_ns, (int64_t)file->header.control.tick_ns);
        }
        source->start_realtime_ns = (int64_t)file->header.start_realtime_ns;
    }
    source->hook_cost = reader->index.hook_cost;
    source->is_growing = file->is_growing || reader->index.is_own_snapshot;
    source->total_bytes = file->size_bytes;
    return g_steal_pointer(&source);
}

struct trace_index *reader_index(struct source *source)
{
    return source->next == reader_next ? &((struct reader *)source)->index : NULL;
}
