/* Passes over all but the escapes that name a function or a stack. What is damaged is left out. */
#include "formats/binary/skim.h"

static void count_stack(struct census *census, uint32_t image, uint64_t stack)
{
    uint64_t identity[] = {image, stack};
    census_add(census->threads, identity, sizeof identity);
}

static void count_thread(struct census *census, const struct trace_chunk *head)
{
    count_stack(census, head->image, trace_thread_stack(head->stream));
}

/* Each process has its own number for a module, so a function goes by the module's identity. */
static void count_function(struct census *census, uint32_t image, struct cursor *payload)
{
    uint64_t module = cursor_varint(payload);
    void *meaning = g_hash_table_lookup(census->meanings, GSIZE_TO_POINTER(module));
    uint64_t identity[] = {GPOINTER_TO_SIZE(meaning), module ? 0 : image, cursor_varint(payload)};
    if (!payload->failed)
        census_add(census->functions, identity, sizeof identity);
}

static void count_escape(struct census *census, uint32_t image, struct cursor *records)
{
    enum trace_escape type = cursor_byte(records);
    cursor_varint(records);
    struct cursor payload = cursor_take(records, cursor_varint(records));
    for (int before_site = type == TRACE_ESCAPE_FRAME ? 3 : 0; before_site > 0; before_site--)
        cursor_varint(&payload);
    if (type == TRACE_ESCAPE_SLOT || type == TRACE_ESCAPE_FRAME || type == TRACE_ESCAPE_STRAY_LEAVE)
        count_function(census, image, &payload);
    else if (type == TRACE_ESCAPE_SWITCH && !payload.failed)
        count_stack(census, image, cursor_varint(&payload));
}

static void count_chunk(struct census *census, const struct chunk *chunk)
{
    count_thread(census, &chunk->head);
    struct cursor records = {chunk->records, chunk->records + chunk->size_bytes, false};
    while (cursor_left(&records) > 0 && !records.failed) {
        uint8_t first = cursor_byte(&records);
        if (first == TRACE_ESCAPE) {
            count_escape(census, chunk->head.image, &records);
        } else if (first != TRACE_TAIL_CALL) {
            if (first >= TRACE_LONG_LEAVE)
                cursor_varint(&records);
            if (first & TRACE_ENTER_BIT && cursor_byte(&records) >= TRACE_SHORT_SLOTS)
                cursor_byte(&records);
        }
    }
}

static void count_head(struct census *census, const struct block *block)
{
    if (block->prefix.kind == TRACE_BLOCK_MODULE)
        g_hash_table_insert(census->meanings, GSIZE_TO_POINTER(block->head.module.module),
                            GSIZE_TO_POINTER(block->head.module.identity));
    else if (block->prefix.kind == TRACE_BLOCK_CHUNK)
        count_thread(census, &block->head.chunk);
}

static void count_body(struct census *census, const struct trace_index *index,
                       const struct block *block, struct chunk *chunk)
{
    bool is_live = block->prefix.kind == TRACE_BLOCK_LIVE;
    bool is_whole =
        block->prefix.kind == TRACE_BLOCK_CHUNK && !block_is_cut_off(&index->file, block);
    struct chunk_entry entry = {.offset = block->offset,
                                .copy = is_live ? CHUNK_LIVE : CHUNK_WHOLE};
    if ((is_live || is_whole) && index_load_chunk(index, &entry, chunk))
        count_chunk(census, chunk);
}

/* The heads come first, since they alone tell of too many threads, at a third of the reads. */
bool skim_count(const struct trace_index *index, struct census *census)
{
    struct chunk chunk = {0};
    struct block block;
    while (census->offset < census->pause_offset &&
           block_find(&index->file, MAX(census->offset, TRACE_HEADER_BYTES), &block)) {
        if (census->is_second_pass)
            count_body(census, index, &block, &chunk);
        else
            count_head(census, &block);
        census->offset = block_end_offset(&block);
    }
    g_free(chunk.records);
    if (census->offset >= census->pause_offset)
        return true;
    census->offset = 0;
    census->is_second_pass = !census->is_second_pass;
    return census->is_second_pass;
}
