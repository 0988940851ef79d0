/* Turns a symbol or a label into a function's name and signature. */
#ifndef ANALYZER_SYMBOLS_NAMES_H
#define ANALYZER_SYMBOLS_NAMES_H

#include "formats/catalog.h"

/* Sets name, signature and symbol. */
void names_from_symbol(struct catalog *catalog, struct function *function, const char *symbol);
/* The same for text that may be demangled already, or from any language. */
void names_from_label(struct catalog *catalog, struct function *function, const char *label);

/* With template arguments, and no return type or parameters. NULL unless it is mangled. */
char *names_qualified(const char *stem);

/* How much of a symbol comes before its version and the suffixes of compiler-made copies. */
size_t names_stem_bytes(const char *symbol);

/* catalog_text, with the bytes that are not UTF-8 replaced: SQLite's clients refuse them. */
const char *names_text(struct catalog *catalog, const char *text);

#endif
