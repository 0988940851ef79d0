/* What users type to mean functions: a glob on the name; on the signature if it holds
 * a "("; or "file:GLOB" or "module:GLOB". */
#ifndef ANALYZER_SELECT_PATTERN_H
#define ANALYZER_SELECT_PATTERN_H

#include "formats/catalog.h"
#include "formats/error.h"

struct pattern;

struct pattern *pattern_new(const char *text);
void pattern_free(struct pattern *pattern);
typedef struct pattern Pattern;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pattern, pattern_free)

/* The function must have its name. */
bool pattern_matches(const struct pattern *pattern, const struct catalog *catalog,
                     const struct function *function);

/* The functions that it matches, by rising id. None is an error that suggests the nearest. */
GPtrArray *pattern_find(const char *text, const struct catalog *catalog, GError **error);

/* The same, where one function is meant. Overloads and a template's instances count
 * as one; any other choice is an error that lists what would each tell one apart. */
GPtrArray *pattern_find_one(const char *text, const struct catalog *catalog, GError **error);

/* Their ids as a JSON array, to bind for "IN (SELECT value FROM json_each(:ids))". */
char *pattern_ids(const GPtrArray *functions);

#endif
