/* The files on this machine that are provably of one module's build: binary and debug file. */
#ifndef ANALYZER_SYMBOLS_MODULE_FILES_H
#define ANALYZER_SYMBOLS_MODULE_FILES_H

#include "analyzer/symbols/symbol_table.h"
#include "formats/catalog.h"

#include <elfutils/libdw.h>

struct module_files;

/* Searches the module's own path, the system's debug folder and the NULL-ended `folders`.
 * Keeps no descriptor open. */
struct module_files *module_files_open(const struct module *module, const char *const *folders);
void module_files_close(struct module_files *files);

/* NULL if no debug information was found. */
Dwarf *module_files_dwarf(const struct module_files *files);
/* The folder of the file that the debug information is in. */
const char *module_files_debug_folder(const struct module_files *files);
/* Why there is no debug information, to follow the module's path in a sentence.
 * NULL if there is some, or if the module was simply built without it. */
const char *module_files_problem(const struct module_files *files);

/* From the files' own symbol tables, or NULL. */
const struct symbol *module_files_symbol(struct module_files *files, uint64_t address);

/* The EM_ number of its processor, or EM_NONE if no file was found. */
int module_files_machine(const struct module_files *files);

/* A section of the binary and its address, or NULL if the binary was not found. */
GBytes *module_files_section(const struct module_files *files, const char *name, uint64_t *address);

#endif
