/* The limits on functions and threads. To reach either by reading a trace would take gigabytes,
 * so a source that has shown very many is first counted to its end, by a hash of each. */
#ifndef FORMATS_CENSUS_H
#define FORMATS_CENSUS_H

#include "formats/source.h"

enum {
    /* A trace with more is refused. Threads include fibers, and those that have ended. */
    CENSUS_MAX_FUNCTIONS = 1 << 22,
    CENSUS_MAX_THREADS = 1 << 24,

    /* So many are rare, and leave room in a gigabyte for the hashes. */
    CENSUS_MANY_FUNCTIONS = 1 << 18,
    CENSUS_MANY_THREADS = 1 << 19,
    CENSUS_MANY_LIVE_THREADS = 1 << 16,
};

struct census {
    uint64_t offset;                 /* in the file, of what is still to count */
    uint64_t pause_offset;           /* a source's `count` returns once it is past this */
    GHashTable *functions, *threads; /* sets of hashes */
    GHashTable *meanings;            /* for the source: from its file's numbers to hashes */
    bool is_second_pass;             /* for the source too */
};

void census_add(GHashTable *set, const void *identity, size_t size_bytes);
void census_free(struct census *census);

/* False, with an error that names the limit, if the source's catalog is past one. */
bool census_check_catalog(const struct source *source, GError **error);

/* Whether the source has shown many, and is not yet counted. */
static inline bool census_is_due(const struct source *source, size_t live_threads)
{
    return source->count && (source->catalog->functions->len > CENSUS_MANY_FUNCTIONS ||
                             source->catalog->threads->len > CENSUS_MANY_THREADS ||
                             live_threads > CENSUS_MANY_LIVE_THREADS);
}

/* These count a piece of the source, and all the rest. They fail as the check above does. */
bool census_step(struct source *source, GError **error);
bool census_finish(struct source *source, GError **error);

#endif
