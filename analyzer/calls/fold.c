/* Holds the latest lines as a flat tree. Whenever a call's subtree is complete, it
 * is compared with those of the siblings before it, and added to them if alike. */
#include "analyzer/calls/fold.h"

enum {
    HELD_LINES = 1 << 15,
    LONGEST_CYCLE = 12,
};

#define NO_LINE (-1)

struct held_line {
    struct folded_line line;
    int64_t elder; /* the number of its previous sibling's line */
};

struct fold {
    fold_output *output;
    void *data;
    /* Lines are numbered from the start; those from `first` to before `end` are held. */
    int64_t first, end;
    struct held_line lines[HELD_LINES];
    GArray *latest; /* by depth, the line of the latest call under the latest call above */
    guint open;     /* so many of those may get more children */
    int64_t thread_id;
};

static struct held_line *held(struct fold *fold, int64_t number)
{
    return &fold->lines[(uint64_t)number % HELD_LINES];
}

static struct folded_line *line_at(struct fold *fold, int64_t number)
{
    return &held(fold, number)->line;
}

static void hand_on(struct fold *fold, int64_t end)
{
    for (; fold->first < end; fold->first++)
        fold->output(fold->data, line_at(fold, fold->first));
}

/* Whether the lines from `later` to the end are like those from `earlier` to `later`. */
static bool are_alike(struct fold *fold, int64_t earlier, int64_t later, bool any_repeats)
{
    if (later - earlier != fold->end - later)
        return false;
    int64_t top_depth = line_at(fold, later)->call.depth;
    for (; later < fold->end; earlier++, later++) {
        const struct folded_line *left = line_at(fold, earlier);
        const struct folded_line *right = line_at(fold, later);
        if (left->call.function_id != right->call.function_id ||
            left->call.depth != right->call.depth || left->call.ended != right->call.ended)
            return false;
        bool is_top = right->call.depth == top_depth;
        if (left->repeats != right->repeats && !(is_top && any_repeats))
            return false;
        if (!is_top && (left->rounds != right->rounds || left->cycle_length != right->cycle_length))
            return false;
    }
    return true;
}

static void merge(struct fold *fold, int64_t earlier, int64_t later)
{
    for (int64_t i = 0; later + i < fold->end; i++) {
        struct folded_line *sum = line_at(fold, earlier + i);
        const struct folded_line *part = line_at(fold, later + i);
        sum->calls += part->calls;
        sum->call.duration_ns += part->call.duration_ns;
        sum->call.gap_ns += part->call.gap_ns;
        sum->call.self_ns += part->call.self_ns;
    }
    fold->end = later;
}

/* Returns the last sibling's line afterwards. */
static int64_t fold_repeat(struct fold *fold, int64_t last)
{
    int64_t elder = held(fold, last)->elder;
    if (elder < fold->first || line_at(fold, elder)->cycle_length ||
        !are_alike(fold, elder, last, true))
        return last;
    line_at(fold, elder)->repeats++;
    merge(fold, elder, last);
    return elder;
}

static int64_t fold_cycle(struct fold *fold, int64_t last)
{
    /* From the last backwards; the first `loose` of them are in no cycle. */
    int64_t siblings[2 * LONGEST_CYCLE];
    uint32_t count = 0, loose = 0;
    for (int64_t at = last; at >= fold->first && count < G_N_ELEMENTS(siblings);
         at = held(fold, at)->elder) {
        loose += loose == count && !line_at(fold, at)->cycle_length;
        siblings[count++] = at;
    }
    for (uint32_t length = 2; length <= loose && 2 * length <= count; length++) {
        bool is_new = 2 * length <= loose;
        bool goes_on = length == loose && line_at(fold, siblings[length])->cycle_length == length;
        int64_t earlier = siblings[2 * length - 1], later = siblings[length - 1];
        if (!(is_new || goes_on) || !are_alike(fold, earlier, later, false))
            continue;
        for (uint32_t place = 0; place < length; place++) {
            struct folded_line *line = line_at(fold, siblings[2 * length - 1 - place]);
            line->rounds++;
            line->cycle_length = length;
            line->cycle_place = place;
        }
        merge(fold, earlier, later);
        return siblings[length];
    }
    return last;
}

static void close_calls(struct fold *fold, guint depth)
{
    while (fold->open > depth) {
        int64_t *latest = &g_array_index(fold->latest, int64_t, --fold->open);
        if (*latest >= fold->first)
            *latest = fold_cycle(fold, fold_repeat(fold, *latest));
    }
}

struct fold *fold_new(fold_output *output, void *data)
{
    struct fold *fold = g_new0(struct fold, 1);
    fold->output = output;
    fold->data = data;
    fold->latest = g_array_new(FALSE, FALSE, sizeof(int64_t));
    return fold;
}

void fold_add(struct fold *fold, const struct call *call)
{
    guint depth = (guint)call->depth;
    bool has_elder = depth < fold->open && call->thread_id == fold->thread_id;
    close_calls(fold, depth);
    if (fold->end - fold->first == HELD_LINES)
        hand_on(fold, fold->first + 1);
    if (depth >= fold->latest->len)
        g_array_set_size(fold->latest, depth + 1);

    int64_t *latest = &g_array_index(fold->latest, int64_t, depth);
    folded_line_set(line_at(fold, fold->end), call);
    held(fold, fold->end)->elder = has_elder ? *latest : NO_LINE;
    *latest = fold->end++;
    fold->open = depth + 1;
    fold->thread_id = call->thread_id;
}

void fold_finish(struct fold *fold)
{
    close_calls(fold, 0);
    hand_on(fold, fold->end);
    g_array_unref(fold->latest);
    g_free(fold);
}
