/* Searches machine code for calls, without decoding the instructions around them. */
#include "analyzer/suites/hook_calls.h"

#include <string.h>

enum {
    /* x86-64's "call rel32" and "call *rel32(%rip)": the byte before the displacement. */
    DIRECT_CALL = 0xe8,
    INDIRECT_CALL = 0x15,
    CALL_BYTES = 5,
    /* aarch64's "bl": six bits, and then a signed count of instructions. */
    BRANCH_AND_LINK = 0x25,
    BRANCH_BITS = 26,
};

static int64_t aarch64_call_target(const uint8_t *code, size_t offset)
{
    uint32_t word;
    memcpy(&word, code + offset - sizeof word, sizeof word);
    if (offset % sizeof word != 0 || word >> BRANCH_BITS != BRANCH_AND_LINK)
        return 0;
    int64_t words = (int32_t)(word << (32 - BRANCH_BITS)) >> (32 - BRANCH_BITS);
    return ((int64_t)offset + (words - 1) * (int64_t)sizeof word) * 2 + 1;
}

/* Where the call that ends at `offset` leads from the start of the code, made odd; or 0. */
static int64_t call_target(int machine, const uint8_t *code, size_t offset)
{
    if (machine == EM_AARCH64)
        return aarch64_call_target(code, offset);
    uint8_t kind = code[offset - CALL_BYTES];
    int32_t displacement;
    if (kind != DIRECT_CALL && kind != INDIRECT_CALL)
        return 0;
    memcpy(&displacement, code + offset - sizeof displacement, sizeof displacement);
    return ((int64_t)offset + displacement) * 2 + 1;
}

GArray *hook_calls_find(const struct module_files *files, const GArray *hook_returns)
{
    uint64_t start = 0;
    size_t size_bytes = 0;
    int machine = module_files_machine(files);
    g_autoptr(GBytes) text = module_files_section(files, ".text", &start);
    const uint8_t *code = text ? g_bytes_get_data(text, &size_bytes) : NULL;
    g_autoptr(GHashTable) targets = g_hash_table_new(NULL, NULL);
    for (guint i = 0; code && i < hook_returns->len; i++) {
        uint64_t offset = g_array_index(hook_returns, uint64_t, i) - start;
        if (offset >= CALL_BYTES && offset <= size_bytes && call_target(machine, code, offset))
            g_hash_table_add(targets, (void *)call_target(machine, code, offset));
    }
    GArray *calls = g_array_new(false, false, sizeof(uint64_t));
    for (size_t offset = CALL_BYTES; code && offset <= size_bytes; offset++) {
        int64_t target = call_target(machine, code, offset);
        uint64_t address = start + offset - 1;
        if (target && g_hash_table_contains(targets, (void *)target))
            g_array_append_val(calls, address);
    }
    return calls;
}
