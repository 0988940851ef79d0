/* Which executable or library an address lies in. Safe in a signal handler. */
#ifndef LIBTRACE_MODULES_H
#define LIBTRACE_MODULES_H

#include "formats/binary/format.h"
#include "libtrace/stack.h"

#include <elf.h>
#include <stddef.h>

enum {
    MODULES_SITE_VALUES = 6
};

/* Gives an address as records hold it, with no system call or lock. Returns false if the trace
 * has yet to hear of its module, or `with_symbols` of the module's symbols. */
bool modules_find(uintptr_t address, bool with_symbols, uint64_t values[2]);
bool modules_find_site(struct site site, uint64_t values[MODULES_SITE_VALUES]);

/* Whether the address is in the program's own code, once the trace has heard of that. */
bool modules_is_executable(uintptr_t address);

/* The same, with the filter's entry for the module or NULL. */
bool modules_find_filtered(uintptr_t address, uint64_t values[2],
                           const struct trace_filter_module **filtered);

/* Tells the trace of the site's modules. Signals must be blocked. */
void modules_describe_site(struct site site);

/* A module as the dynamic linker has it. */
struct loaded {
    uintptr_t start;
    uintptr_t bias;
    const char *name; /* empty for the executable */
    const Elf64_Phdr *segments;
    size_t segment_count;
};

/* ---- In module_file.c. Under the process's lock. ---- */

/* Returns the module's id, or 0 if it could not be written. */
uint32_t module_file_write(const struct loaded *loaded, uint64_t *identity,
                           const struct trace_filter_module **filtered);
void module_file_copy_symbols(const struct loaded *loaded, uint64_t identity);

#endif
