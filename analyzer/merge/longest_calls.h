/* Chooses a merge's kept calls in one pass over each part's, holding at most twice the cap. */
#ifndef ANALYZER_MERGE_LONGEST_CALLS_H
#define ANALYZER_MERGE_LONGEST_CALLS_H

#include "analyzer/merge/move.h"
#include "analyzer/store/query.h"

typedef struct longest_calls LongestCalls;

/* Defines two SQL functions, to be called for each of a part's calls in the order of their ids:
 * admits_call(weight, id, parent_id, busy_ns), and if that is true hold_call(its columns).
 * Only its function has the whole's id by then. A call whose weight is NULL is not admitted. */
struct longest_calls *longest_calls_new(sqlite3 *database, size_t cap, GError **error);
void longest_calls_end_part(struct longest_calls *calls, const struct move *move);
/* Fills kept_call_rows. Returns whether the cap left any out. */
bool longest_calls_store(struct longest_calls *calls, GError **error);
void longest_calls_free(struct longest_calls *calls);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LongestCalls, longest_calls_free)

#endif
