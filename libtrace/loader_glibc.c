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

void loader_find_segments(struct loaded *loaded)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)loaded->start;
    if (!header) {
        KEEPING_VECTORS(loaded->segments = (const Elf64_Phdr *)getauxval(AT_PHDR);
                        loaded->segment_count = getauxval(AT_PHNUM));
    } else if (line_bytes_equal(header->e_ident, ELFMAG, SELFMAG)) {
        loaded->segments = (const Elf64_Phdr *)(loaded->start + header->e_phoff);
        loaded->segment_count = header->e_phnum;
    }
}
