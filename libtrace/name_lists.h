/* The settings that are lists of names. Each reads as a set: bit N for the Nth known name. */
#ifndef LIBTRACE_NAME_LISTS_H
#define LIBTRACE_NAME_LISTS_H

#include "libtrace/line.h"

#define SETTINGS_COUNTERS "LIBTRACE_COUNTERS"
#define SETTINGS_LIBCALLS "LIBTRACE_LIBCALLS"

enum libcall_group {
    LIBCALLS_LOCKS = 1,
    LIBCALLS_IO = 2,
    LIBCALLS_SLEEP = 4,
    LIBCALLS_ALLOC = 8,
};

/* Each ends with NULL. */
extern const char *const name_lists_counters[];
extern const char *const name_lists_libcalls[];

/* `text` is the variable's value, or NULL. On an unknown name, says which in `problem`. */
bool name_lists_read(const char *variable, const char *text, const char *const *known,
                     uint32_t *set, struct line *problem);

#endif
