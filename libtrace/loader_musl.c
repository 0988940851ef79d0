/* Finds modules with musl, by walking the list that it keeps for debuggers. musl unloads nothing
 * and adds at the end, so the way to a module that runs leads over none that can change. */
#include "libtrace/kernel.h"
#include "libtrace/loader.h"

#include <link.h>

/* How musl's record of a module begins. */
struct musl_module {
    struct link_map map;
    const Elf64_Phdr *segments;
    int segment_count;
};

/* Not in a static program. */
extern struct r_debug *_dl_debug_addr __attribute__((weak, visibility("default")));

static bool holds(const struct loaded *loaded, uintptr_t address, uintptr_t *start)
{
    *start = 0;
    for (size_t i = 0; i < loaded->segment_count; i++) {
        const Elf64_Phdr *segment = &loaded->segments[i];
        if (segment->p_type != PT_LOAD)
            continue;
        if (!*start)
            *start = loaded->bias + segment->p_vaddr;
        if (address - loaded->bias - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

/* musl takes its lock only to go on from the first module, which is the executable. */
static int take_first(struct dl_phdr_info *module, size_t bytes, void *loaded)
{
    (void)bytes;
    *(struct loaded *)loaded =
        (struct loaded){0, module->dlpi_addr, "", module->dlpi_phdr, module->dlpi_phnum};
    return 1;
}

bool loader_locate(uintptr_t address, struct loaded *loaded)
{
    uintptr_t start;
    KEEPING_VECTORS(dl_iterate_phdr(take_first, loaded));
    if (holds(loaded, address, &start))
        return true;
    const struct link_map *map = &_dl_debug_addr ? _dl_debug_addr->r_map : NULL;
    while (map && (map = __atomic_load_n(&map->l_next, __ATOMIC_ACQUIRE))) {
        const struct musl_module *module = (const struct musl_module *)map;
        *loaded = (struct loaded){0, map->l_addr, map->l_name, module->segments,
                                  (size_t)module->segment_count};
        /* The vDSO has no name. */
        if (*map->l_name && holds(loaded, address, &loaded->start))
            return true;
    }
    return false;
}

void loader_find_segments(struct loaded *loaded)
{
    (void)loaded; /* They came with the rest. */
}
