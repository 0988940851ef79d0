/* Cuts overlapping ranges into disjoint pieces, so that a look-up is one binary search. */
#include "analyzer/symbols/ranges.h"

#include <glib.h>
#include <stdbool.h>

struct range {
    uint64_t start, end;
    void *value;
};

struct ranges {
    GArray *added; /* of struct range; NULL once they are cut */
    /* Piece N holds the addresses that have N bounds at or below them. */
    uint64_t *bounds;
    size_t bound_count;
    void **pieces;
};

struct ranges *ranges_new(void)
{
    struct ranges *ranges = g_new0(struct ranges, 1);
    ranges->added = g_array_new(false, false, sizeof(struct range));
    return ranges;
}

void ranges_free(struct ranges *ranges)
{
    if (!ranges)
        return;
    g_clear_pointer(&ranges->added, g_array_unref);
    g_free(ranges->bounds);
    g_free(ranges->pieces);
    g_free(ranges);
}

void ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, void *value)
{
    struct range range = {start, end, value};
    if (start < end)
        g_array_append_val(ranges->added, range);
}

static int compare_bounds(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static size_t piece_at(const struct ranges *ranges, uint64_t address)
{
    size_t low = 0, high = ranges->bound_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ranges->bounds[middle] <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* skips[N] is how many pieces from N on are known to be taken. Paths shorten as they are used. */
static size_t next_free_piece(size_t *skips, size_t piece)
{
    while (skips[piece]) {
        skips[piece] += skips[piece + skips[piece]];
        piece += skips[piece];
    }
    return piece;
}

static void cut(struct ranges *ranges)
{
    g_autoptr(GArray) added = g_steal_pointer(&ranges->added);
    ranges->bound_count = 2 * (size_t)added->len;
    ranges->bounds = g_new(uint64_t, ranges->bound_count + 1);
    ranges->pieces = g_new0(void *, ranges->bound_count + 1);
    for (size_t i = 0; i < added->len; i++) {
        ranges->bounds[2 * i] = g_array_index(added, struct range, i).start;
        ranges->bounds[2 * i + 1] = g_array_index(added, struct range, i).end;
    }
    qsort(ranges->bounds, ranges->bound_count, sizeof *ranges->bounds, compare_bounds);

    size_t *skips = g_new0(size_t, ranges->bound_count + 1);
    for (size_t i = added->len; i-- > 0;) {
        const struct range *range = &g_array_index(added, struct range, i);
        size_t end = piece_at(ranges, range->end);
        for (size_t piece = piece_at(ranges, range->start);
             (piece = next_free_piece(skips, piece)) < end;) {
            ranges->pieces[piece] = range->value;
            skips[piece] = 1;
        }
    }
    g_free(skips);
}

void *ranges_find(struct ranges *ranges, uint64_t address)
{
    if (ranges->added)
        cut(ranges);
    return ranges->pieces[piece_at(ranges, address)];
}
