/* What DWARF says of an address: its line, its function, and what that is inlined in. */
#ifndef ANALYZER_SYMBOLS_DEBUG_INFO_H
#define ANALYZER_SYMBOLS_DEBUG_INFO_H

#include "analyzer/symbols/module_files.h"
#include "analyzer/symbols/scope.h"

struct debug_info;

/* The files must outlive the result. Without DWARF in them, every answer is unknown. */
struct debug_info *debug_info_new(struct catalog *catalog, const struct module_files *files);
void debug_info_free(struct debug_info *info);

/* The innermost scope at the address, or NULL. */
struct scope *debug_info_scope(struct debug_info *info, uint64_t address);
struct source_line debug_info_line(struct debug_info *info, uint64_t address);
/* True if the address was compiled with -gsplit-dwarf and its .dwo file is not to be had. */
bool debug_info_lacks_split_file(struct debug_info *info, uint64_t address);

/* Every scope of the module, each after its host. */
const GPtrArray *debug_info_scopes(struct debug_info *info);
/* Visits each stretch of code, with its innermost scope and its line. */
typedef void debug_info_visitor(void *data, struct scope *scope, struct source_line line);
void debug_info_visit_lines(struct debug_info *info, debug_info_visitor *visit, void *data);

#endif
