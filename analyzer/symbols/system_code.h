/* Tells the functions of the language's own libraries from the user's. */
#ifndef ANALYZER_SYMBOLS_SYSTEM_CODE_H
#define ANALYZER_SYMBOLS_SYSTEM_CODE_H

#include "formats/catalog.h"

/* By the function's file or, where that is unknown, by its name. */
bool system_code_includes(const struct function *function);

#endif
