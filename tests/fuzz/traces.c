/* The targets for traces: each goes through the machine, a profile and the names. */
#include "tests/fuzz/targets.h"

#include "analyzer/analysis/analysis.h"
#include "analyzer/probes/ledger.h"
#include "analyzer/rebuild/machine.h"
#include "formats/census.h"

#include <string.h>
#include <xxhash.h>

enum {
    /* A database costs as much as a hundred readings, so only one input in so many gets one. */
    INPUTS_PER_DATABASE = 256,
    /* An input leaves out the rest of the header, which no reader looks at. */
    HEADER_USED_BYTES = 512,
};

static void check_rows(void *data G_GNUC_UNUSED, enum row_kind kind, const void *rows, size_t count)
{
    for (size_t i = 0; kind == ROW_PATH && i < count; i++) {
        const struct path_row *path = (const struct path_row *)rows + i;
        g_assert_cmpint(path->parent_id, <, path->id);
        g_assert_cmpint(path->self_ns, >=, 0);
        g_assert_cmpint(path->self_ns, <=, path->total_ns);
    }
}

static void rebuild(const struct analysis *analysis)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Catalog) catalog = catalog_new();
    g_autoptr(Source) source = source_open(analysis->trace_path, catalog, &error);
    g_assert_true(!source != !error);
    if (!source || !census_finish(source, &error))
        return;
    g_autoptr(Symbols) symbols = symbols_new(catalog, NULL);
    g_autoptr(Profile) profile = profile_new(catalog, analysis->caps, check_rows, NULL);
    g_autoptr(Ledger) ledger = ledger_new(catalog, (size_t)analysis->caps.calls);
    profile_listen(profile, ledger_sink(ledger));
    if (!machine_run(source, NULL, profile_sink(profile, source->hook_cost), &error))
        return;
    profile_finish(profile);
    for (guint id = 1; id < catalog->functions->len; id++)
        symbols_describe(symbols, catalog_function(catalog, id));
    for (guint id = 1; id < catalog->sites->len; id++) {
        uint32_t caller = 1 + id % (catalog->functions->len - 1);
        symbols_call_line(symbols, catalog_site(catalog, id), catalog_function(catalog, caller));
    }
}

/* The second analysis seeks and narrows, as a report with --from does. */
static void store(struct analysis analysis)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(sqlite3) whole = analysis_to_memory(&analysis, &error);
    if (!whole)
        return;
    g_auto(Selection) selection = {.from = g_strdup("2us")};
    g_assert_true(selection_parse(&selection, &error));
    analysis.earlier = whole;
    analysis.selection = &selection;
    sqlite3_close_v2(analysis_to_memory(&analysis, &error));
}

static void analyze(const void *trace, size_t size_bytes)
{
    const char *path = fuzz_file(trace, size_bytes);
    const struct caps caps[] = {DEFAULT_CAPS, {0, 0, 0, 0}, {3, 2, 5, 6}};
    uint64_t hash = XXH3_64bits(trace, size_bytes);
    struct analysis analysis = {.trace_path = path, .caps = caps[hash % G_N_ELEMENTS(caps)]};
    rebuild(&analysis);
    if (hash % INPUTS_PER_DATABASE == 0)
        store(analysis);
}

void fuzz_imported(const char *input, size_t size_bytes)
{
    analyze(input, size_bytes);
}

/* A block whose magic is even stays as it is, so that damage is tried too. */
static void seal_blocks(uint8_t *at, const uint8_t *end, uint32_t magic)
{
    while (end - at >= (ptrdiff_t)sizeof(struct trace_block)) {
        struct trace_block *block = (struct trace_block *)at;
        size_t left_bytes = (size_t)(end - at) - sizeof *block;
        if (block->magic % 2 == 0 || block->head_bytes > left_bytes) {
            at += TRACE_BLOCK_ALIGNMENT;
            continue;
        }
        const uint8_t *body = at + sizeof *block + block->head_bytes;
        size_t body_bytes = MIN(block->body_bytes, (size_t)(end - body));
        block->magic = magic;
        block->body_checksum = XXH3_64bits(body, body_bytes);
        block->head_checksum =
            (uint32_t)XXH3_64bits(&block->kind, (size_t)(body - (const uint8_t *)&block->kind));
        at += MIN(trace_block_bytes(block->head_bytes, body_bytes), (size_t)(end - at));
    }
}

void fuzz_binary(const char *input, size_t size_bytes)
{
    if (size_bytes < HEADER_USED_BYTES)
        return;
    size_t trace_bytes = TRACE_HEADER_BYTES + size_bytes - HEADER_USED_BYTES;
    g_autofree uint8_t *trace = g_malloc0(trace_bytes);
    struct trace_header *header = memcpy(trace, input, HEADER_USED_BYTES);
    memcpy(header + 1, input + HEADER_USED_BYTES, size_bytes - HEADER_USED_BYTES);
    memcpy(header->magic, TRACE_MAGIC, sizeof header->magic);
    if (header->checksum != 0)
        header->checksum = XXH3_64bits(header, offsetof(struct trace_header, checksum));
    seal_blocks(trace + TRACE_HEADER_BYTES, trace + trace_bytes, trace_block_magic(header->run_id));
    analyze(trace, trace_bytes);
}
