/* What gcc's -finstrument-functions-exclude-function-list searches in, and words to search for.
 *
 * gcc 12 looks for each word anywhere in a function's qualified name, with its template
 * arguments and without its parameters: "ns::Box<int, long int>::get". */
#ifndef ANALYZER_ADVISE_GCC_NAMES_H
#define ANALYZER_ADVISE_GCC_NAMES_H

#include <glib.h>

/* That name, but for how types, lambdas and anonymous namespaces are spelled. */
char *gcc_name_of(const char *symbol);

/* The parts of such a name that gcc spells alike, and that neither a shell nor make takes
 * apart. The last is the nearest to the function itself. */
GPtrArray *gcc_name_words(const char *name);

#endif
