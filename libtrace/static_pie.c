/* pkg-config cannot leave the rpath out of a static link, and glibc crashes as it starts a
 * -static-pie program that has one. This runs first, before anything is relocated, and drops it. */
#include "libtrace/real.h"

#include <elf.h>

/* Unlike a weak _DYNAMIC, this is reached without a relocation. */
extern const Elf64_Ehdr __ehdr_start INTERNAL;

int __real___libc_start_main(void *program, int count, char **arguments, void *init, void *fini,
                             void *loader_fini, void *stack_end);

static void drop_rpath(Elf64_Dyn *entry)
{
    for (; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_RUNPATH || entry->d_tag == DT_RPATH)
            entry->d_tag = DT_CHECKSUM; /* which nothing reads */
}

WRAPPER(int, __libc_start_main, void *program, int count, char **arguments, void *init, void *fini,
        void *loader_fini, void *stack_end)
{
    uintptr_t base = (uintptr_t)&__ehdr_start;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(base + __ehdr_start.e_phoff);
    /* Only a dynamic loader passes a finalizer, and it has dealt with the rpath. */
    bool is_static_pie = !loader_fini && __ehdr_start.e_type == ET_DYN;
    for (int i = 0; i < __ehdr_start.e_phnum && is_static_pie; i++)
        if (segments[i].p_type == PT_DYNAMIC)
            drop_rpath((Elf64_Dyn *)(base + segments[i].p_vaddr));
    return __real___libc_start_main(program, count, arguments, init, fini, loader_fini, stack_end);
}
