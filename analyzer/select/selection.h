/* The narrowing options that the main command and every report share. */
#ifndef ANALYZER_SELECT_SELECTION_H
#define ANALYZER_SELECT_SELECTION_H

#include "analyzer/rebuild/narrow.h"
#include "analyzer/select/thread_list.h"
#include "analyzer/symbols/symbols.h"

/* Starts as all zero. */
typedef struct selection {
    /* As typed. */
    char *from, *to, *threads;
    char **under, **skip;
    int depth;
    gboolean no_system;

    /* From selection_parse. */
    int64_t from_ns, to_ns; /* 0 and INT64_MAX for the whole trace */
    GPtrArray *under_patterns, *skip_patterns;

    /* From selection_narrowing. */
    const struct catalog *catalog;
    struct symbols *symbols;
} Selection;

void selection_add_options(struct selection *selection, GOptionContext *options);

/* Takes what it does not say itself from `options`, which selection_options gave. */
bool selection_inherit(struct selection *selection, const char *options, GError **error);

/* After the options are parsed. May come again. */
bool selection_parse(struct selection *selection, GError **error);

bool selection_is_empty(const struct selection *selection);

/* Its options as a shell would take them. NULL if it is empty. */
char *selection_options(const struct selection *selection);

/* For narrow_new. `symbols` names the functions that have no name yet; it may be NULL
 * if all have one. */
struct narrowing selection_narrowing(struct selection *selection, const struct catalog *catalog,
                                     struct symbols *symbols);

/* Fails for a pattern or a thread that matches nothing. All functions must have names. */
bool selection_check(const struct selection *selection, const struct catalog *catalog,
                     GError **error);

void selection_clear(struct selection *selection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Selection, selection_clear)

#endif
