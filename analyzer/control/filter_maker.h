/* Turns --skip, --skip-from, --under and --depth into the addresses that the runtime looks up. */
#ifndef ANALYZER_CONTROL_FILTER_MAKER_H
#define ANALYZER_CONTROL_FILTER_MAKER_H

#include "formats/binary/format.h"
#include "formats/error.h"

struct filter_options {
    char **skip, **skip_from, **under;
    char *depth;
};

void filter_options_add(struct filter_options *filter, GOptionContext *options);
bool filter_options_are_empty(const struct filter_options *filter);
void filter_options_clear(struct filter_options *filter);
typedef struct filter_options FilterOptions;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FilterOptions, filter_options_clear)

/* A struct trace_filter and what follows it. `binaries` ends with NULL. */
GBytes *filter_make(const struct filter_options *filter, char *const *binaries, GError **error);

/* Fails if the filter was made for another build of one of these, or of their libraries. */
bool filter_check_builds(const struct trace_filter *filter, char *const *binaries, GError **error);

#endif
