/* What a catalog's modules say of the places in them: symbols and source lines. */
#ifndef ANALYZER_SYMBOLS_CODE_MAP_H
#define ANALYZER_SYMBOLS_CODE_MAP_H

#include "analyzer/symbols/debug_info.h"

/* `folders` are as for module_files_open, and must outlive the result. */
struct code_map *code_map_new(struct catalog *catalog, const char *const *folders);
void code_map_free(struct code_map *map);

/* These take functions that lie in a module. The symbol's text is NULL if nothing names it. */
struct symbol code_map_symbol(struct code_map *map, const struct function *function);
/* The function must have its size. *problem is an anomaly's detail, or NULL. */
struct source_line code_map_definition(struct code_map *map, const struct function *function,
                                       const char **problem);
struct source_line code_map_call_line(struct code_map *map, const struct site *site,
                                      const struct function *caller);

/* For questions about code that did not run. The results live as long as the map. */
struct module_files *code_map_files(struct code_map *map, uint32_t module);
struct debug_info *code_map_debug_info(struct code_map *map, uint32_t module);
/* The function symbol that holds a place in a module, or NULL. */
const struct symbol *code_map_find(struct code_map *map, struct place place);

#endif
