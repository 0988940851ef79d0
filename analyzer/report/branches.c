/* Grows the merged tree from the top, so that what is hidden is never merged at all. */
#include "analyzer/report/branches.h"

#include <string.h>

/* One path's part in a branch: `at` names the branch, and `origin` holds the figures. */
struct strand {
    uint32_t origin, at;
};

struct bud {
    struct branch branch;
    struct path sum;
    GArray *strands;
};

struct growth {
    const struct paths *paths;
    const struct correction *correction;
    bool inverted;
    double least_ns;
    GHashTable *by_name;
    GPtrArray *pending; /* buds to be listed, the next one last */
    struct branches result;
};

static void add_strand(struct growth *growth, GPtrArray *buds, struct strand strand)
{
    const struct path *nodes = growth->paths->nodes, *origin = &nodes[strand.origin];
    const char *name = growth->paths->names[nodes[strand.at].function];
    struct bud *bud = g_hash_table_lookup(growth->by_name, name);
    if (!bud) {
        bud = g_new0(struct bud, 1);
        bud->branch.name = name;
        bud->strands = g_array_new(FALSE, FALSE, sizeof strand);
        g_hash_table_insert(growth->by_name, (char *)name, bud);
        g_ptr_array_add(buds, bud);
    }
    g_array_append_val(bud->strands, strand);
    bud->sum.calls += origin->calls;
    bud->sum.self_ns += origin->self_ns;
    bud->sum.overhead_ns += origin->overhead_ns;
    bud->sum.total_ns += growth->inverted ? origin->self_ns : origin->total_ns;
    bud->sum.total_overhead_ns +=
        growth->inverted ? origin->overhead_ns : origin->total_overhead_ns;
}

static void weigh(const struct correction *correction, struct bud *bud, const struct branch *parent)
{
    const struct path *sum = &bud->sum;
    struct branch *branch = &bud->branch;
    branch->depth = parent ? parent->depth + 1 : 0;
    branch->calls = sum->calls;
    branch->total_ns = correction_net_ns(correction, sum->total_ns, sum->total_overhead_ns);
    branch->most_ns = branch->total_ns + correction_margin_ns(correction, sum->total_overhead_ns);
    branch->is_unresolved =
        correction_is_unresolved(correction, sum->total_ns, sum->total_overhead_ns);
    /* Callees that were corrected to below zero would leave it above the total. */
    branch->self_ns = correction_net_ns(correction, sum->self_ns, sum->overhead_ns);
    branch->self_ns = MIN(branch->self_ns, branch->total_ns);
    branch->is_self_unresolved =
        correction_is_unresolved(correction, sum->self_ns, sum->overhead_ns);
}

static int compare_buds(const void *left_item, const void *right_item)
{
    const struct branch *left = &(*(struct bud *const *)left_item)->branch;
    const struct branch *right = &(*(struct bud *const *)right_item)->branch;
    if (left->total_ns != right->total_ns)
        return left->total_ns < right->total_ns ? -1 : 1;
    if (left->most_ns != right->most_ns)
        return left->most_ns < right->most_ns ? -1 : 1;
    return strcmp(right->name, left->name);
}

/* The buds that come from these strands, lightest first. */
static GPtrArray *sprout(struct growth *growth, const GArray *strands, const struct branch *parent)
{
    const struct path *nodes = growth->paths->nodes;
    GPtrArray *buds = g_ptr_array_new();
    for (guint i = 0; i < strands->len; i++) {
        struct strand strand = g_array_index(strands, struct strand, i);
        if (!growth->inverted) {
            for (uint32_t at = nodes[strand.at].first_child; at; at = nodes[at].next_sibling)
                add_strand(growth, buds, (struct strand){at, at});
        } else if (!parent) {
            for (uint32_t at = 1; at < growth->paths->count; at++)
                add_strand(growth, buds, (struct strand){at, at});
        } else if (nodes[strand.at].parent) {
            add_strand(growth, buds, (struct strand){strand.origin, nodes[strand.at].parent});
        }
    }
    g_hash_table_remove_all(growth->by_name);
    for (guint i = 0; i < buds->len; i++)
        weigh(growth->correction, buds->pdata[i], parent);
    g_ptr_array_sort(buds, compare_buds);
    return buds;
}

static void bud_free(struct bud *bud)
{
    g_array_unref(bud->strands);
    g_free(bud);
}

/* Returns how many are heavy enough to be listed. */
static uint32_t prune(struct growth *growth, const GPtrArray *buds)
{
    uint32_t kept = 0;
    for (guint i = 0; i < buds->len; i++) {
        struct bud *bud = buds->pdata[i];
        if ((double)bud->branch.most_ns >= growth->least_ns) {
            bud->branch.is_last = kept++ == 0;
            g_ptr_array_add(growth->pending, bud);
        } else {
            growth->result.hidden++;
            growth->result.hidden_ns += bud->branch.total_ns;
            bud_free(bud);
        }
    }
    return kept;
}

struct branches branches_grow(const struct paths *paths, const struct correction *correction,
                              double least_share, bool inverted)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    struct growth growth = {paths,
                            correction,
                            inverted,
                            0,
                            by_name,
                            pending,
                            {.list = g_array_new(FALSE, FALSE, sizeof(struct branch))}};

    g_autoptr(GArray) top = g_array_new(FALSE, TRUE, sizeof(struct strand));
    g_autoptr(GPtrArray) roots = sprout(&growth, g_array_set_size(top, 1), NULL);
    for (guint i = 0; i < roots->len; i++) {
        const struct bud *root = roots->pdata[i];
        growth.result.total_ns += root->branch.total_ns;
        growth.least_ns += least_share * (double)root->branch.most_ns;
    }
    prune(&growth, roots);

    while (pending->len) {
        struct bud *bud = g_ptr_array_steal_index(pending, pending->len - 1);
        g_autoptr(GPtrArray) buds = sprout(&growth, bud->strands, &bud->branch);
        bud->branch.children = prune(&growth, buds);
        g_array_append_val(growth.result.list, bud->branch);
        bud_free(bud);
    }
    return growth.result;
}

void branches_clear(struct branches *branches)
{
    g_clear_pointer(&branches->list, g_array_unref);
}
