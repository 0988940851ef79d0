/* Decides which parts count, and in which order. Neither depends on the order of the files. */
#include "analyzer/merge/survey.h"

#include "analyzer/merge/merge.sql.h"
#include "analyzer/report/terminal.h"
#include "formats/catalog.h"
#include "formats/text.h"

#include <string.h>

/* Less than a launcher takes to start a job, and more than its hosts' clocks should differ. */
#define LEAST_PAUSE_BETWEEN_JOBS_NS 50000000
/* No rank of one job begins so long after all that began before it have ended. */
#define LEAST_SILENCE_BETWEEN_JOBS_NS 2000000000

#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

void part_free(struct part *part)
{
    g_clear_pointer(&part->recordings, g_array_unref);
    g_free(part->narrowing);
    g_free(part->uri);
    g_free(part);
}

bool part_attach(sqlite3 *database, const struct part *part, GError **error)
{
    g_autoptr(sqlite3_stmt) attach = query_named(database, merge_sql, "attach", error);
    query_bind_text(attach, ":uri", part->uri);
    query_next(attach, error);
    return query_execute(database, "BEGIN", error);
}

bool part_detach(sqlite3 *database, const struct part *part, GError **error)
{
    if (query_execute(database, "COMMIT; DETACH part", error))
        return true;
    g_autofree char *message = (*error)->message;
    (*error)->message = g_strdup_printf("%s (while merging %s)", message, part->name);
    return false;
}

static bool look_at(sqlite3 *database, struct part *part, GError **error)
{
    part_attach(database, part, error);
    g_autoptr(sqlite3_stmt) row = query_named(database, merge_sql, "survey", error);
    while (query_next(row, error)) {
        part->start_realtime_ns = query_integer(row, 0);
        part->narrowing = g_strdup(query_text(row, 1));
        part->max_fanout = query_integer(row, 2);
        part->calls = query_integer(row, 3);
        part->paths = query_integer(row, 4);
        part->max_depth = query_integer(row, 5);
        part->rank = query_integer(row, 6);
        part->length_ns = query_integer(row, 7);
    }
    part->recordings = g_array_new(FALSE, FALSE, sizeof(int64_t));
    g_autoptr(sqlite3_stmt) traces = query_named(database, merge_sql, "recordings", error);
    while (query_next(traces, error)) {
        int64_t recording = query_integer(traces, 0);
        if (recording == UNKNOWN)
            error_fail(error, "%s: it does not say which trace it holds; analyze that again",
                       part->name);
        g_array_append_val(part->recordings, recording);
    }
    return part_detach(database, part, error);
}

/* Of two copies of a run, one may have been made while it was still going. */
static int compare_extents(const void *left_item, const void *right_item)
{
    const struct part *left = *(void *const *)left_item, *right = *(void *const *)right_item;
    int order = COMPARE(!right->narrowing, !left->narrowing);
    order = order ? order : COMPARE(right->recordings->len, left->recordings->len);
    return order ? order : COMPARE(right->calls, left->calls);
}

static int compare_places(const void *left_item, const void *right_item)
{
    const struct part *left = *(void *const *)left_item, *right = *(void *const *)right_item;
    int order = COMPARE(left->rank, right->rank);
    order = order ? order : COMPARE(left->start_realtime_ns, right->start_realtime_ns);
    return order ? order : strcmp(left->name, right->name);
}

static bool drop_repeats(GPtrArray *parts, GError **error)
{
    g_autoptr(GHashTable) holders = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_ptr_array_sort(parts, compare_extents);
    for (guint i = 0; i < parts->len;) {
        struct part *part = parts->pdata[i];
        int64_t *recordings = &g_array_index(part->recordings, int64_t, 0);
        const struct part *holder = NULL;
        guint held = 0;
        for (guint j = 0; j < part->recordings->len; j++) {
            const struct part *found = g_hash_table_lookup(holders, &recordings[j]);
            holder = found ? found : holder;
            held += found != NULL;
        }
        if (holder && held < part->recordings->len)
            return error_fail(error,
                              "%s: some of its traces are in %s too; merge the traces or "
                              "their own databases",
                              part->name, holder->name);
        if (holder) {
            terminal_warn("%s: %s holds the same recording, which counts once", part->name,
                          holder->name);
            g_ptr_array_remove_index(parts, i);
            continue;
        }
        for (guint j = 0; j < part->recordings->len; j++)
            g_hash_table_insert(holders, &recordings[j], part);
        i++;
    }
    return true;
}

/* Moments and threads mean something else in the whole than in a part. */
static bool check_narrowing(const GPtrArray *parts, GError **error)
{
    const struct part *first = parts->pdata[0];
    for (guint i = 0; i < parts->len; i++) {
        const struct part *part = parts->pdata[i];
        if (part->narrowing &&
            g_regex_match_simple("(^| )--(from|to|threads)[ =]", part->narrowing, 0, 0))
            return error_fail(error,
                              "%s: it was made with %s; analyze its trace whole, and narrow "
                              "the merge",
                              part->name, part->narrowing);
        if (g_strcmp0(part->narrowing, first->narrowing) != 0)
            return error_fail(error,
                              "%s: it is narrowed otherwise than %s; analyze all traces alike",
                              part->name, first->name);
    }
    return true;
}

static int compare_starts(const void *left_item, const void *right_item)
{
    const struct part *left = *(void *const *)left_item, *right = *(void *const *)right_item;
    return COMPARE(left->start_realtime_ns, right->start_realtime_ns);
}

/* From the end of one to the start of the other. */
static int64_t pause_between_ns(const struct part *earlier, const struct part *later)
{
    return later->start_realtime_ns - earlier->start_realtime_ns - earlier->length_ns;
}

/* The first to begin after the last silence. `ranked` is in the order of their starts. */
static const struct part *first_of_last_job(const GPtrArray *ranked)
{
    const struct part *first = ranked->pdata[0], *last_to_end = first;
    for (guint i = 1; i < ranked->len; i++) {
        const struct part *part = ranked->pdata[i];
        int64_t pause_ns = pause_between_ns(last_to_end, part);
        if (pause_ns > LEAST_SILENCE_BETWEEN_JOBS_NS)
            first = part;
        if (pause_ns + part->length_ns > 0)
            last_to_end = part;
    }
    return first;
}

/* A smaller job overwrites the traces of the lowest ranks, and leaves the others. A rank that
 * failed leaves its earlier file too, and that may be the lowest. */
static void name_leftovers(const GPtrArray *parts)
{
    g_autoptr(GPtrArray) ranked = g_ptr_array_new();
    const struct part *lowest = NULL;
    for (guint i = 0; i < parts->len; i++) {
        struct part *part = parts->pdata[i];
        if (part->rank == UNKNOWN || part->start_realtime_ns <= 0)
            continue;
        g_ptr_array_add(ranked, part);
        if (!lowest || lowest->rank == part->rank)
            lowest = part;
    }
    if (!lowest)
        return;
    g_ptr_array_sort(ranked, compare_starts);
    const struct part *first = first_of_last_job(ranked);
    const struct part *current =
        first->start_realtime_ns > lowest->start_realtime_ns ? first : lowest;
    for (guint i = 0; i < ranked->len; i++) {
        const struct part *part = ranked->pdata[i];
        int64_t pause_ns = pause_between_ns(part, current);
        if (pause_ns > LEAST_PAUSE_BETWEEN_JOBS_NS)
            terminal_warn("%s: it ended %s before %s began, so it seems left over from an earlier "
                          "job; if so, merge again without it",
                          part->name, text_duration(pause_ns).text, current->name);
    }
}

bool survey_parts(sqlite3 *database, GPtrArray *parts, GError **error)
{
    for (guint i = 0; i < parts->len && !*error; i++)
        look_at(database, parts->pdata[i], error);
    if (*error || !drop_repeats(parts, error) || !check_narrowing(parts, error))
        return false;
    g_ptr_array_sort(parts, compare_places);
    name_leftovers(parts);
    return true;
}
