/* Fills the catalog with a trace's processes, threads and modules. */
#include "formats/binary/layout.h"

#include "formats/cursor.h"
#include "formats/text.h"

#include <string.h>

static void *find(GHashTable *table, uint32_t number)
{
    return g_hash_table_lookup(table, GUINT_TO_POINTER(number));
}

static void put(GHashTable *table, uint32_t number, void *thing)
{
    g_hash_table_insert(table, GUINT_TO_POINTER(number), thing);
}

static void image_free(void *data)
{
    struct image *image = data;
    g_ptr_array_unref(image->streams);
    g_free(image);
}

static struct image *add_image(struct layout *layout, uint32_t number)
{
    struct image *image = find(layout->images_by_number, number);
    if (image)
        return image;
    image = g_new0(struct image, 1);
    image->process =
        catalog_add_process(layout->source->catalog, layout->index->file.header.run_id, number);
    image->streams = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(layout->images, image);
    put(layout->images_by_number, number, image);
    return image;
}

static uint32_t thread_of_stream(const struct layout *layout, uint32_t number)
{
    const struct stream *stream = find(layout->streams_by_number, number);
    return stream ? stream->thread->id : 0;
}

static GBytes *read_body(const struct layout *layout, const struct block *block)
{
    const struct block_file *file = &layout->index->file;
    GBytes *body = block_read_body(file, block);
    if (!body && !block_is_cut_off(file, block) && file->header.open_writes == 0)
        index_note_damaged_block(layout->index, block->offset,
                                 "the description of a process or module fails its checksum");
    return body;
}

static void append_argument(GString *command, const char *argument)
{
    g_autofree char *word = text_shell_word(argument);
    g_string_append_printf(command, command->len > 0 ? " %s" : "%s", word);
}

static void describe_command(struct catalog *catalog, struct process *process, GBytes *body)
{
    size_t size_bytes = 0;
    const char *host = g_bytes_get_data(body, &size_bytes);
    if (size_bytes == 0)
        return;
    g_autoptr(GString) command = g_string_new(NULL);
    for (size_t at = strlen(host) + 1; at < size_bytes; at += strlen(host + at) + 1)
        append_argument(command, host + at);
    process->host = catalog_text(catalog, host);
    process->command = catalog_text(catalog, command->len > 0 ? command->str : NULL);
}

static bool has_exited(const struct image *image)
{
    return image->outer_end.kind != 0 ||
           (image->own_end.kind != 0 && image->own_end.kind != TRACE_END_EXEC);
}

/* `latest` maps each process id to the last image that had it. */
static void describe_image(struct layout *layout, const struct block *block, GHashTable *latest)
{
    const struct trace_image *head = &block->head.image;
    struct image *image = add_image(layout, head->image);
    struct process *process = image->process;
    process->pid = head->pid;
    process->rank = head->rank < 0 ? UNKNOWN : head->rank;
    process->start_ns = index_ns(layout->index, head->start.ticks);
    g_autoptr(GBytes) body = read_body(layout, block);
    if (body)
        describe_command(layout->source->catalog, process, body);

    /* Only a fork tells its parent. An exec keeps the process id, and a spawn names its parent's.
     */
    struct image *parent = find(layout->images_by_number, head->parent_image);
    struct image *previous = find(latest, (uint32_t)head->pid);
    if (!parent && previous && !has_exited(previous)) {
        parent = previous;
        previous->has_successor = true;
    }
    if (!parent)
        parent = find(latest, (uint32_t)head->parent_pid);
    for (size_t i = 0; !parent && i < G_N_ELEMENTS(head->ancestor_pids); i++) {
        struct image *ancestor = find(latest, (uint32_t)head->ancestor_pids[i]);
        parent = ancestor && !has_exited(ancestor) ? ancestor : NULL;
    }
    if (parent && parent->process->id < process->id)
        process->parent = parent->process->id;
    /* A stream's number for now, since its thread is not in the catalog yet. */
    process->creator_thread = head->creator_stream;
    put(latest, (uint32_t)head->pid, image);
}

static void note_end(struct layout *layout, const struct trace_end *end, GHashTable *latest)
{
    if (end->image != 0) {
        add_image(layout, end->image)->own_end = *end;
        return;
    }
    struct image *image = find(latest, (uint32_t)end->pid);
    if (image)
        image->outer_end = *end;
}

static void describe_module(struct layout *layout, const struct block *block)
{
    const struct trace_module *head = &block->head.module;
    struct catalog *catalog = layout->source->catalog;
    struct module *module = catalog_add_module(catalog, head->identity);
    put(layout->modules_by_number, head->module, module);
    g_autoptr(GBytes) body = read_body(layout, block);
    if (module->path || !body || head->build_id_bytes >= g_bytes_get_size(body))
        return;
    const char *bytes = g_bytes_get_data(body, NULL);
    module->path = catalog_text(catalog, bytes + head->build_id_bytes);
    if (head->build_id_bytes > 0 && !module->build_id)
        module->build_id = g_bytes_new(bytes, head->build_id_bytes);
    module->file_bytes = head->file_bytes;
    module->file_mtime_ns = head->file_mtime_ns;
}

/* A writer notes a copy as made only once it is whole, so of several the last is best. */
static void note_symbols(struct layout *layout, const struct block *block)
{
    struct module *module =
        catalog_add_module(layout->source->catalog, block->head.symbols.identity);
    if (block_is_cut_off(&layout->index->file, block))
        return;
    module->symbols_source = layout->source;
    module->symbols_offset = block->offset;
}

static void describe_tests(struct layout *layout, const struct block *block)
{
    struct catalog *catalog = layout->source->catalog;
    g_autoptr(GBytes) body = read_body(layout, block);
    if (!body)
        return;
    const uint8_t *bytes = g_bytes_get_data(body, NULL);
    struct cursor cursor = {bytes, bytes + g_bytes_get_size(body), false};
    struct announced_test test = {
        .process = add_image(layout, block->head.tests.image)->process->id,
        .at_ns = index_ns(layout->index, block->head.tests.ticks),
        .is_group = true,
    };
    for (; cursor_left(&cursor) > 0; test.is_group = false) {
        test.name = catalog_text(catalog, (const char *)cursor.at);
        cursor_take(&cursor, strlen(test.name) + 1);
        for (size_t phase = 0; phase < G_N_ELEMENTS(test.phases); phase++) {
            test.phases[phase].module = layout_module(layout, cursor_varint(&cursor));
            test.phases[phase].address = cursor_varint(&cursor);
        }
        if (cursor.failed)
            return;
        g_array_append_val(catalog->announced_tests, test);
    }
}

static void read_names(const struct layout *layout, const struct block *block)
{
    g_autoptr(GBytes) names = block_read_body(&layout->index->file, block);
    if (names)
        catalog_add_packed_names(layout->source->catalog, names);
    else
        index_note_damaged_block(layout->index, block->offset,
                                 "the names and source lines fail their checksum");
}

static void read_descriptions(struct layout *layout, GArray *thread_blocks)
{
    const struct trace_index *index = layout->index;
    g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < index->descriptions->len; i++) {
        struct block block;
        if (!block_read(&index->file, g_array_index(index->descriptions, uint64_t, i), &block))
            continue;
        switch (block.prefix.kind) {
        case TRACE_BLOCK_IMAGE:
            describe_image(layout, &block, latest);
            break;
        case TRACE_BLOCK_END:
            note_end(layout, &block.head.end, latest);
            break;
        case TRACE_BLOCK_MODULE:
            describe_module(layout, &block);
            break;
        case TRACE_BLOCK_THREAD:
            g_array_append_val(thread_blocks, block.offset);
            break;
        case TRACE_BLOCK_NAMES:
            read_names(layout, &block);
            break;
        case TRACE_BLOCK_SYMBOLS:
            note_symbols(layout, &block);
            break;
        case TRACE_BLOCK_TESTS:
            describe_tests(layout, &block);
            break;
        default:
            break;
        }
    }
}

/* Each chunk's head describes its thread, and the last one is the most up to date. */
static void describe_thread(const struct layout *layout, const struct stream *stream)
{
    const struct trace_index *index = layout->index;
    struct thread *thread = stream->thread;
    struct trace_chunk head;
    thread->start_ns = index_ns(index, index_chunk(index, stream->first_chunk)->start_ticks);
    if (!index_read_chunk_head(index, index_chunk(index, stream->end_chunk - 1), &head))
        return;
    g_autofree char *name = g_strndup(head.name, sizeof head.name);
    thread->name = catalog_text(layout->source->catalog, *name ? name : NULL);
    thread->tid = head.tid;
    thread->creator = thread_of_stream(layout, head.creator_stream);
    thread->created_ns = index_ns(index, head.created_ticks);
    if (head.cpu_ns > 0 && head.cpu_ns < SOURCE_MAX_NS)
        thread->cpu_ns = (int64_t)head.cpu_ns;
}

static struct stream *add_stream(struct layout *layout, struct image *image, uint32_t number,
                                 size_t first_chunk)
{
    struct stream *stream = g_new(struct stream, 1);
    *stream = (struct stream){
        .number = number,
        .thread = catalog_add_thread(layout->source->catalog, image->process->id,
                                     trace_thread_stack(number)),
        .first_chunk = first_chunk,
    };
    g_ptr_array_add(image->streams, stream);
    put(layout->streams_by_number, number, stream);
    return stream;
}

static void list_streams(struct layout *layout)
{
    struct stream *stream = NULL;
    for (size_t i = 0; i < layout->index->chunks->len; i++) {
        const struct chunk_entry *entry = index_chunk(layout->index, i);
        struct image *image = add_image(layout, entry->image);
        if (!stream || image->streams->len == 0 || stream->number != entry->stream)
            stream = add_stream(layout, image, entry->stream, i);
        stream->end_chunk = i + 1;
        stream->has_ended |= (entry->flags & TRACE_CHUNK_THREAD_ENDED) != 0;
        image->has_switches |= (entry->flags & TRACE_CHUNK_SWITCHES) != 0;
        layout->source->may_underflow |= (entry->flags & TRACE_CHUNK_UNDERFLOW) != 0;
    }
}

static void read_last_words(const struct layout *layout, const struct block *block)
{
    const struct trace_thread *head = &block->head.thread;
    struct stream *stream = find(layout->streams_by_number, head->stream);
    if (!stream)
        return;
    stream->last_offset = block->offset;
    if (head->cpu_ns > 0 && head->cpu_ns < SOURCE_MAX_NS)
        stream->thread->cpu_ns = MAX(stream->thread->cpu_ns, (int64_t)head->cpu_ns);
}

void layout_build(struct layout *layout)
{
    layout->images = g_ptr_array_new_with_free_func(image_free);
    layout->images_by_number = g_hash_table_new(NULL, NULL);
    layout->streams_by_number = g_hash_table_new(NULL, NULL);
    layout->modules_by_number = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) thread_blocks = g_array_new(false, false, sizeof(uint64_t));
    read_descriptions(layout, thread_blocks);
    list_streams(layout);
    for (size_t i = 0; i < layout->images->len; i++) {
        const struct image *image = layout->images->pdata[i];
        image->process->creator_thread = thread_of_stream(layout, image->process->creator_thread);
        for (size_t j = 0; j < image->streams->len; j++)
            describe_thread(layout, image->streams->pdata[j]);
    }
    for (size_t i = 0; i < thread_blocks->len; i++) {
        struct block block;
        if (block_read(&layout->index->file, g_array_index(thread_blocks, uint64_t, i), &block))
            read_last_words(layout, &block);
    }
}

void layout_clear(struct layout *layout)
{
    g_clear_pointer(&layout->images, g_ptr_array_unref);
    g_clear_pointer(&layout->images_by_number, g_hash_table_unref);
    g_clear_pointer(&layout->streams_by_number, g_hash_table_unref);
    g_clear_pointer(&layout->modules_by_number, g_hash_table_unref);
}

uint32_t layout_module(struct layout *layout, uint64_t number)
{
    if (number == 0)
        return 0;
    struct module *module = find(layout->modules_by_number, (uint32_t)number);
    if (!module) { /* Its description is damaged; its functions still stay apart. */
        module = catalog_add_module(layout->source->catalog,
                                    layout->index->file.header.run_id + (uint32_t)number);
        put(layout->modules_by_number, (uint32_t)number, module);
    }
    return module->id;
}

char *layout_describe_loss(const char *what, uint32_t error_number)
{
    const char *cause = trace_loss_text(error_number);
    return g_strdup_printf("%s were not recorded, as the trace could not be written (%s)", what,
                           cause ? cause : g_strerror((int)error_number));
}

void layout_end_image(const struct layout *layout, const struct image *image, int64_t last_ns)
{
    struct process *process = image->process;
    static const struct trace_end untold;
    const struct trace_end *own = &image->own_end;
    const struct trace_end *outer = &image->outer_end;
    bool announced_exec = own->kind == TRACE_END_EXEC;
    process->ended_by_exec = image->has_successor ||
                             (announced_exec && last_ns <= index_ns(layout->index, own->at.ticks));
    if (announced_exec && !process->ended_by_exec)
        own = &untold;

    /* The outside sees the end late, and after an exec sees another program's. */
    const struct trace_end *timely = own->kind != 0 ? own : outer;
    process->end_ns = MAX(MAX(process->end_ns, process->start_ns), last_ns);
    if (timely->kind != 0)
        process->end_ns = MAX(process->end_ns, index_ns(layout->index, timely->at.ticks));
    if (process->ended_by_exec)
        return;
    const struct trace_end *final = outer->kind != 0 ? outer : own;
    if (final->kind == TRACE_END_EXIT)
        process->exit_code = final->value;
    if (final->kind == TRACE_END_SIGNAL)
        process->signal = final->value;
    if (own->kind == TRACE_END_SIGNAL && own->value == process->signal)
        process->signal_thread = thread_of_stream(layout, own->stream);
}
