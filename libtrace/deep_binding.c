/* A library that is loaded with RTLD_DEEPBIND looks in libc before it looks in the runtime, and
 * would miss the hooks and the wrappers. So before the first such load, libc's own symbols are
 * pointed at them. dlopen's wrapper then jumps on, since dlopen goes by who called it.
 *
 * Nothing here takes the dynamic linker's lock, which another thread's constructor may hold. */
#include "libtrace/hooks.h"
#include "libtrace/loader.h"
#include "libtrace/loss.h"
#include "libtrace/real.h"

#include <errno.h>
#include <gnu/libc-version.h>
#include <sys/mman.h>

struct symbols {
    uintptr_t bias;
    Elf64_Sym *table;
    const char *names;
    const struct {
        uint32_t bucket_count, first_symbol, bloom_words, bloom_shift;
        uint64_t bloom[]; /* and then the buckets, and each symbol's hash */
    } * hash;
};

/* The dynamic linker has added the bias to an entry, unless the section is read-only. */
static void *dynamic_entry(const struct loaded *libc, Elf64_Sxword tag)
{
    for (size_t i = 0; i < libc->segment_count; i++) {
        if (libc->segments[i].p_type != PT_DYNAMIC)
            continue;
        for (const Elf64_Dyn *at = (void *)(libc->bias + libc->segments[i].p_vaddr); at->d_tag;
             at++)
            if (at->d_tag == tag)
                return (void *)(at->d_un.d_ptr + (at->d_un.d_ptr < libc->bias ? libc->bias : 0));
    }
    return NULL;
}

/* A wrapper goes on to `real`. Where that is not this symbol, it is another version of the
 * function or some other library's wrapper, which a deeply bound library must not reach. */
static void redirect(const struct symbols *symbols, const char *name, void *real, void *ours)
{
    uint32_t hash = 5381;
    for (const char *at = name; *at; at++)
        hash = hash * 33 + (uint8_t)*at;
    const uint32_t *buckets = (const uint32_t *)(symbols->hash->bloom + symbols->hash->bloom_words);
    const uint32_t *hashes = buckets + symbols->hash->bucket_count;
    for (uint32_t i = buckets[hash % symbols->hash->bucket_count]; i;) {
        Elf64_Sym *symbol = &symbols->table[i];
        if (line_equal(symbols->names + symbol->st_name, name) &&
            (!real || (uintptr_t)real == symbols->bias + symbol->st_value))
            __atomic_store_n(&symbol->st_value, (uintptr_t)ours - symbols->bias, __ATOMIC_RELAXED);
        bool ends_chain = hashes[i - symbols->hash->first_symbol] & 1;
        i = ends_chain ? 0 : i + 1;
    }
}

static void redirect_all(const struct symbols *symbols)
{
    redirect(symbols, "__cyg_profile_func_enter", NULL, (void *)libtrace_enter);
    redirect(symbols, "__cyg_profile_func_exit", NULL, (void *)libtrace_exit);
#define WRAPPED(name, ...) redirect(symbols, #name, real_##name(), (void *)export_##name);
#define REPLACED(name, ...) redirect(symbols, #name, NULL, (void *)export_##name);
#include "libtrace/wrapped.def"
}

static long protect(const struct loaded *libc, const Elf64_Phdr *segment, int more)
{
    int access = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                 (segment->p_flags & PF_X ? PROT_EXEC : 0);
    return KERNEL(mprotect, libc->bias + segment->p_vaddr, segment->p_memsz, access | more);
}

static long redirect_in(const struct loaded *libc)
{
    struct symbols symbols = {libc->bias, dynamic_entry(libc, DT_SYMTAB),
                              dynamic_entry(libc, DT_STRTAB), dynamic_entry(libc, DT_GNU_HASH)};
    for (size_t i = 0; symbols.hash && i < libc->segment_count; i++) {
        const Elf64_Phdr *segment = &libc->segments[i];
        if (segment->p_type != PT_LOAD ||
            (uintptr_t)symbols.table - libc->bias - segment->p_vaddr >= segment->p_memsz)
            continue;
        long error = protect(libc, segment, PROT_WRITE);
        if (error)
            return error;
        redirect_all(&symbols);
        protect(libc, segment, 0);
        return 0;
    }
    return -ENOEXEC;
}

INTERNAL void deep_binding_before_dlopen(const char *path, int flags);

void deep_binding_before_dlopen(const char *path, int flags)
{
    static bool is_done;
    struct loaded libc;
    if (!path || !(flags & RTLD_DEEPBIND) || process_start() != PROCESS_RECORDING ||
        !real_is_interposed() || !loader_locate((uintptr_t)gnu_get_libc_version, &libc))
        return;
    loader_find_segments(&libc);
    uint64_t mask = kernel_block_signals();
    process_lock();
    long error = is_done ? 0 : redirect_in(&libc);
    is_done = true;
    process_unlock();
    loss_of("the calls of RTLD_DEEPBIND libraries that are not linked with the runtime", error);
    kernel_restore_signals(mask);
}
