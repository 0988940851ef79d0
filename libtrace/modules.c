/* The table of modules that the trace has heard of, and what dlclose does to it. */
#include "libtrace/modules.h"

#include "libtrace/checksum.h"
#include "libtrace/exits.h"
#include "libtrace/filter.h"
#include "libtrace/loader.h"
#include "libtrace/loss.h"
#include "libtrace/real.h"

/* Readers take no lock: an entry is never freed, and its fingerprint is stored last. */
struct module {
    uint64_t fingerprint; /* 0 when the entry is free */
    uintptr_t start;
    uint64_t identity;
    uint32_t id;
    bool has_symbols;
    const struct trace_filter_module *filtered;
    struct module *next;
};

enum {
    BUCKETS = 64
};

static struct module *buckets[BUCKETS];

/* The executable is never unloaded, so its addresses need no lookup. */
static struct {
    const struct module *module;
    uintptr_t start;
    uintptr_t bytes;
    uintptr_t bias;
} executable;

/* A library that took another's place differs in its name. */
static uint64_t fingerprint_of(const struct loaded *loaded)
{
    return (checksum_of(loaded->name, line_length(loaded->name)) ^ loaded->start) | 1;
}

static struct module **bucket_of(uint64_t fingerprint)
{
    return &buckets[(fingerprint >> 12) % BUCKETS];
}

static struct module *lookup(struct module **bucket, uint64_t fingerprint)
{
    struct module *module = __atomic_load_n(bucket, __ATOMIC_ACQUIRE);
    while (module && __atomic_load_n(&module->fingerprint, __ATOMIC_ACQUIRE) != fingerprint)
        module = module->next;
    return module;
}

bool modules_is_executable(uintptr_t address)
{
    return address - executable.start < executable.bytes;
}

static bool find(uintptr_t address, bool with_symbols, uint64_t values[2],
                 const struct trace_filter_module **filtered)
{
    const struct module *module = __atomic_load_n(&executable.module, __ATOMIC_ACQUIRE);
    struct loaded loaded = {.bias = executable.bias};
    values[0] = 0;
    values[1] = address;
    if (!module || !modules_is_executable(address)) {
        if (!loader_locate(address, &loaded))
            return true;
        uint64_t fingerprint = fingerprint_of(&loaded);
        module = lookup(bucket_of(fingerprint), fingerprint);
    }
    if (!module || (with_symbols && !__atomic_load_n(&module->has_symbols, __ATOMIC_RELAXED)))
        return false;
    if (filtered)
        *filtered = module->filtered;
    if (module->id || filtered) {
        values[0] = module->id;
        values[1] = address - loaded.bias;
    }
    return true;
}

bool modules_find(uintptr_t address, bool with_symbols, uint64_t values[2])
{
    return find(address, with_symbols, values, NULL);
}

bool modules_find_filtered(uintptr_t address, uint64_t values[2],
                           const struct trace_filter_module **filtered)
{
    return find(address, false, values, filtered);
}

bool modules_find_site(struct site site, uint64_t values[MODULES_SITE_VALUES])
{
    return modules_find(site.function, true, values) &&
           modules_find(site.call_return, false, values + 2) &&
           modules_find(site.hook_return, false, values + 4);
}

static void note_executable(const struct module *module, const struct loaded *loaded)
{
    /* Only its code: other mappings can lie between its segments. */
    for (size_t i = 0; i < loaded->segment_count; i++) {
        const Elf64_Phdr *segment = &loaded->segments[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
            executable.start = loaded->bias + segment->p_vaddr;
            executable.bytes = segment->p_memsz;
        }
    }
    executable.bias = loaded->bias;
    __atomic_store_n(&executable.module, module, __ATOMIC_RELEASE);
}

/* Takes *spare if it needs a new entry. Under the lock. */
static struct module *add(const struct loaded *loaded, uint64_t fingerprint, struct module **spare)
{
    struct module **bucket = bucket_of(fingerprint);
    struct module *module = lookup(bucket, 0);
    if (!module) {
        module = *spare;
        *spare = NULL;
        module->next = *bucket;
        __atomic_store_n(bucket, module, __ATOMIC_RELEASE);
    }
    module->start = loaded->start;
    module->has_symbols = false;
    module->id = module_file_write(loaded, &module->identity, &module->filtered);
    __atomic_store_n(&module->fingerprint, fingerprint, __ATOMIC_RELEASE);
    if (!*loaded->name)
        note_executable(module, loaded);
    return module;
}

/* Returns with the lock held, unless memory ran out. */
static bool lock_with_spare(struct module **spare)
{
    process_lock();
    while (!*spare) {
        process_unlock();
        struct module *fresh = process_allocate(sizeof *fresh);
        if (!fresh)
            return false;
        process_lock();
        *spare = fresh;
    }
    return true;
}

static void describe(uintptr_t address, bool with_symbols)
{
    static struct module *spare;
    uint64_t values[2];
    struct loaded loaded;
    if (modules_find(address, with_symbols, values) || !loader_locate(address, &loaded))
        return;
    loader_find_segments(&loaded);
    if (!lock_with_spare(&spare))
        return;
    uint64_t fingerprint = fingerprint_of(&loaded);
    struct module *module = lookup(bucket_of(fingerprint), fingerprint);
    if (!module)
        module = add(&loaded, fingerprint, &spare);
    if (with_symbols && !module->has_symbols) {
        module_file_copy_symbols(&loaded, module->identity);
        __atomic_store_n(&module->has_symbols, true, __ATOMIC_RELAXED);
    }
    process_unlock();
}

void modules_describe_site(struct site site)
{
    describe(site.function, true);
    describe(site.call_return, false);
    describe(site.hook_return, false);
}

static void forget(struct module *module)
{
    struct trace_unload unload = {module->id, process_page.image, process_ticks()};
    struct output_block block = {TRACE_BLOCK_UNLOAD, sizeof unload, &unload, NULL, 0};
    if (unload.module && unload.image)
        loss_of("the unloading of a library", output_append(&process.output, block));
    __atomic_store_n(&module->fingerprint, 0, __ATOMIC_RELEASE);
    __atomic_add_fetch(&process.unloads, 1, __ATOMIC_SEQ_CST);
    exits_forget();
    filter_forget();
}

/* A module with the fingerprint `reloaded` is an earlier load of one that is there now. */
static void forget_unloaded(uint64_t reloaded)
{
    process_lock();
    for (int i = 0; i < BUCKETS; i++) {
        for (struct module *module = buckets[i]; module; module = module->next) {
            struct loaded loaded;
            if (module->fingerprint && module->start &&
                (module->fingerprint == reloaded || !loader_locate(module->start, &loaded) ||
                 fingerprint_of(&loaded) != module->fingerprint))
                forget(module);
        }
    }
    process_unlock();
}

static void count_unloading(int change)
{
    process_lock();
    /* A child forked inside dlclose starts from 0. */
    if (process_page.unloading + change >= 0)
        __atomic_add_fetch(&process_page.unloading, change, __ATOMIC_SEQ_CST);
    if (process_page.image)
        process_change_gate();
    process_unlock();
}

/* Another thread's dlopen can take the addresses before this returns, so meanwhile every thread
 * keeps to the slow path, which checks each slot's module. */
WRAPPER(int, dlclose, void *handle)
{
    if (!process_is_recording())
        return REAL(dlclose)(handle);
    uint64_t mask = kernel_block_signals();
    count_unloading(1);
    kernel_restore_signals(mask);

    int result = REAL(dlclose)(handle);

    mask = kernel_block_signals();
    forget_unloaded(0);
    count_unloading(-1);
    kernel_restore_signals(mask);
    return result;
}

/* Each module that is linked with the runtime calls this first. It stands in for the wrapper
 * where a plain program loads and unloads such libraries. */
EXPORTED void libtrace_module_loaded(uintptr_t address);

void libtrace_module_loaded(uintptr_t address)
{
    struct loaded loaded;
    if (!process_is_recording() || real_is_interposed() || !loader_locate(address, &loaded))
        return;
    uint64_t mask = kernel_block_signals();
    forget_unloaded(fingerprint_of(&loaded));
    count_unloading(0);
    kernel_restore_signals(mask);
}
