/* pkg-config cannot leave the rpath out of a static link, and glibc crashes as it starts a
 * -static-pie program that has one. This runs first, before anything is relocated, and drops it. */
#include "libtrace/real.h"

#include <elf.h>

/* Unlike a weak _DYNAMIC, this is reached without a relocation. */
extern const Elf64_Ehdr __ehdr_start INTERNAL;

void __real__dl_relocate_static_pie(void) INTERNAL;

static void drop_rpath(Elf64_Dyn *entry)
{
    for (; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_RUNPATH || entry->d_tag == DT_RPATH)
            entry->d_tag = DT_CHECKSUM; /* which nothing reads */
}

WRAPPER(void, _dl_relocate_static_pie, void)
{
    uintptr_t base = (uintptr_t)&__ehdr_start;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(base + __ehdr_start.e_phoff);
    for (int i = 0; i < __ehdr_start.e_phnum && __ehdr_start.e_type == ET_DYN; i++)
        if (segments[i].p_type == PT_DYNAMIC)
            drop_rpath((Elf64_Dyn *)(base + segments[i].p_vaddr));
    __real__dl_relocate_static_pie();
}
