/* Shortens a demangled signature to a name. */
#ifndef ANALYZER_SYMBOLS_SIGNATURE_H
#define ANALYZER_SYMBOLS_SIGNATURE_H

/* The qualified name, with no return type, template arguments, parameters or ABI tags.
 * Text that does not read as C++ or Rust comes back whole. The caller frees the result. */
char *signature_name(const char *signature);

#endif
