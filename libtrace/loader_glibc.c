/* Finds modules with glibc's _dl_find_object. Of the program headers it gives only where they are
 * mapped, and those of a static executable not even that. */
#include "libtrace/kernel.h"
#include "libtrace/line.h"
#include "libtrace/loader.h"

#include <link.h>
#include <sys/auxv.h>

bool loader_locate(uintptr_t address, struct loaded *loaded)
{
    struct dl_find_object found;
    int failed;
    KEEPING_VECTORS(failed = _dl_find_object((void *)address, &found));
    if (failed)
        return false;
    const struct link_map *map = found.dlfo_link_map;
    *loaded = (struct loaded){.bias = map->l_addr, .name = map->l_name ? map->l_name : ""};
    if (*loaded->name)
        loaded->start = (uintptr_t)found.dlfo_map_start;
    return true;
}

static int take_if_same(struct dl_phdr_info *module, size_t bytes, void *data)
{
    struct loaded *loaded = data;
    (void)bytes;
    if (module->dlpi_name != loaded->name)
        return 0;
    loaded->segments = module->dlpi_phdr;
    loaded->segment_count = module->dlpi_phnum;
    return 1;
}

void loader_find_segments(struct loaded *loaded)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)loaded->start;
    if (!header) {
        KEEPING_VECTORS(loaded->segments = (const Elf64_Phdr *)getauxval(AT_PHDR);
                        loaded->segment_count = getauxval(AT_PHNUM));
    } else if (line_bytes_equal(header->e_ident, ELFMAG, SELFMAG) &&
               header->e_phoff == sizeof *header) {
        loaded->segments = (const Elf64_Phdr *)(header + 1);
        loaded->segment_count = header->e_phnum;
    } else {
        /* A tool that edits libraries has moved them, and their offset tells nothing. */
        KEEPING_VECTORS(dl_iterate_phdr(take_if_same, loaded));
    }
}
