/* What DWARF says of one copy of a function: its name and its lines. */
#ifndef ANALYZER_SYMBOLS_SCOPE_H
#define ANALYZER_SYMBOLS_SCOPE_H

#include "analyzer/symbols/symbols.h"

#include <elfutils/libdw.h>

/* The source files of one module. */
struct source_paths {
    struct catalog *catalog;
    GHashTable *known; /* from libdw's string for a file to its absolute path */
};

/* `recorded` is a file as libdw names it in that unit. */
struct source_line source_paths_line(struct source_paths *paths, Dwarf_Die *unit,
                                     const char *recorded, uint32_t line);

/* The code of a function, or one inlined copy of it. */
struct scope {
    struct source_paths *paths;
    Dwarf_Die die;
    struct scope *host; /* what it is inlined in, or NULL */
};

/* Where the function is defined, and where this copy of it was inlined. */
struct source_line scope_definition_line(struct scope *scope);
struct source_line scope_call_line(struct scope *scope);
/* The address at which its code begins. False if it has none. */
bool scope_entry(struct scope *scope, Dwarf_Addr *entry);
/* The function's symbol or, failing that, its bare name; NULL if it has neither. */
const char *scope_symbol(struct scope *scope);
bool scope_is_same_function(struct scope *scope, struct scope *other);

#endif
