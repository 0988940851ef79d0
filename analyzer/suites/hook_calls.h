/* Finds all of a module's calls of the enter hook, whether they ran or not. */
#ifndef ANALYZER_SUITES_HOOK_CALLS_H
#define ANALYZER_SUITES_HOOK_CALLS_H

#include "analyzer/symbols/module_files.h"

/* The hook is whatever the calls before `hook_returns` lead to. Gives the address of each call's
 * last byte; none if the binary cannot be read. Both arrays are of uint64_t. */
GArray *hook_calls_find(const struct module_files *files, const GArray *hook_returns);

#endif
