/* Suggestions for a word that was mistyped. */
#ifndef ANALYZER_SELECT_NEAREST_H
#define ANALYZER_SELECT_NEAREST_H

#include <glib.h>

/* The few of `known` (texts) that are most like `word`, each after `prefix`, with
 * commas between. NULL if none is near. */
char *nearest_list(const char *word, const GPtrArray *known, const char *prefix);

#endif
