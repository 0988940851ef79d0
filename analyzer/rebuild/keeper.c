/* Chooses the calls that kept_calls holds. */
#include "analyzer/rebuild/keeper.h"

#include "analyzer/rebuild/pruning.h"

enum {
    LEAST_GROWTH = 16,
    MOST_GROWTH = 4096
};

static size_t cap_or_unbounded(int64_t cap)
{
    return cap > 0 ? (size_t)MIN(cap, INT32_MAX) : SIZE_MAX / 4;
}

static bool is_unbounded(size_t cap)
{
    return cap == cap_or_unbounded(0);
}

static void free_list(void *data)
{
    struct kept_list *list = data;
    g_free(list->calls);
    g_free(list);
}

void keeper_init(struct keeper *keeper, struct caps caps, struct catalog *catalog,
                 struct batch *batch)
{
    *keeper = (struct keeper){
        .floor_ns = -1,
        .max_depth = cap_or_unbounded(caps.depth),
        .max_fanout = cap_or_unbounded(caps.fanout),
        .max_calls = cap_or_unbounded(caps.calls),
        .lists = g_ptr_array_new_with_free_func(free_list),
        .catalog = catalog,
        .batch = batch,
    };
    keeper->budget = keeper->max_calls + keeper->max_calls / 2;
}

void keeper_clear(struct keeper *keeper)
{
    g_ptr_array_unref(keeper->lists);
}

struct kept_list *keeper_begin_thread(struct keeper *keeper, struct stack *stack)
{
    struct kept_list *list = g_new0(struct kept_list, 1);
    list->thread = stack->thread->id;
    list->stack = stack;
    g_ptr_array_add(keeper->lists, list);
    keeper_enter(keeper, list, (struct keeper_frame *)stack->bottom);
    return list;
}

static void set_capacity(struct kept_list *list, uint32_t capacity)
{
    list->calls = g_renew(struct kept_call, list->calls, capacity);
    list->capacity = capacity;
}

static void set_limit(struct keeper *keeper, struct kept_list *list, uint32_t limit)
{
    keeper->held = keeper->held - list->limit + limit;
    list->limit = limit;
    if (limit > list->capacity || limit < list->capacity / 4)
        set_capacity(list, limit * 2);
}

void keeper_end_thread(struct keeper *keeper, struct kept_list *list)
{
    if (list->stack->top != list->stack->bottom) /* The reading was given up. */
        list->length = ((struct keeper_frame *)stack_frame(list->stack, 1))->first_entry;
    list->stack = NULL;
    set_limit(keeper, list, list->length);
    set_capacity(list, list->length);
}

static void raise_floor(struct keeper_frame *frame, int64_t floor_ns)
{
    frame->child_floor_ns = MAX(frame->child_floor_ns, floor_ns);
}

static void limit_fanout(const struct keeper *keeper, struct kept_list *list,
                         struct keeper_frame *frame)
{
    raise_floor(frame, pruning_limit_fanout(list, frame, keeper->max_fanout));
}

static size_t count_calls(const struct keeper *keeper)
{
    size_t total = 0;
    for (size_t i = 0; i < keeper->lists->len; i++)
        total += ((const struct kept_list *)keeper->lists->pdata[i])->length;
    return total;
}

/* Drops all but the longest calls of all threads. `top` is the innermost frame of
 * `running`, whose stack does not know it during a callback. */
static void limit_calls(struct keeper *keeper, const struct kept_list *running, struct frame *top)
{
    bool is_over = count_calls(keeper) > keeper->max_calls;
    struct pruning pruning = {0};
    if (is_over) {
        pruning = pruning_choose(keeper->lists, keeper->max_calls);
        keeper->floor_ns = (int64_t)pruning.rank;
        keeper->has_dropped = true;
    }
    size_t frames = 0;
    for (size_t i = 0; i < keeper->lists->len; i++) {
        struct kept_list *list = keeper->lists->pdata[i];
        struct frame *list_top = list->stack && list != running ? list->stack->top : top;
        size_t open = list->stack ? stack_height(list->stack, list_top) : 0;
        if (is_over && list->length > 0)
            pruning_apply(&pruning, list, open);
        for (size_t height = 0; list->stack && height <= open; height++)
            raise_floor((struct keeper_frame *)stack_frame(list->stack, height), keeper->floor_ns);
        frames += open;
        set_limit(keeper, list, list->length);
    }
    /* This visits every list and every open frame, so the next time waits in proportion. */
    keeper->budget = keeper->held + keeper->max_calls / 2 + keeper->lists->len * LEAST_GROWTH +
                     frames / LEAST_GROWTH;
}

static struct kept_call_row make_row(const struct keeper *keeper, const struct kept_call *call,
                                     uint32_t thread, uint64_t parent_id)
{
    return (struct kept_call_row){
        .id = (int64_t)call->id,
        .thread_id = thread,
        .parent_id = parent_id ? (int64_t)parent_id : UNKNOWN,
        .function_id = catalog_site(keeper->catalog, call->site)->function,
        .depth = call->depth,
        .start_ns = call->start_ns,
        .duration_ns = call->busy_ns + call->gap_ns,
        .gap_ns = call->gap_ns,
        .self_ns = call->busy_ns - call->children_ns,
        .ended = call->ended,
        .omitted_children = (int64_t)call->children,
        .omitted_ns = call->children_ns,
    };
}

/* With no cap to choose by, nothing needs to be held. */
static bool keeps_all(const struct keeper *keeper)
{
    return is_unbounded(keeper->max_calls) && is_unbounded(keeper->max_fanout);
}

static void emit_at_once(struct keeper *keeper, struct kept_list *list, uint64_t parent_id)
{
    const struct kept_call *call = &list->calls[--list->length];
    struct kept_call_row row = make_row(keeper, call, list->thread, parent_id);
    if (call->depth + 1 < keeper->max_depth)
        row.omitted_children = row.omitted_ns = 0;
    batch_add(keeper->batch, ROW_KEPT_CALL, &row, sizeof row);
}

static void set_children_due(struct keeper *keeper)
{
    keeper->children_due =
        keeps_all(keeper) || keeper->held > keeper->budget ? 0 : 2 * keeper->max_fanout;
}

static void make_room(struct keeper *keeper, struct kept_list *list, struct keeper_frame *frame)
{
    if (frame->kept_children > keeper->max_fanout)
        limit_fanout(keeper, list, frame);
    if (keeper_is_full(list))
        set_limit(keeper, list, list->limit + CLAMP(list->limit / 4, LEAST_GROWTH, MOST_GROWTH));
    set_children_due(keeper);
}

static void apply_caps(struct keeper *keeper, struct kept_list *list, struct keeper_frame *parent)
{
    if (keeps_all(keeper))
        emit_at_once(keeper, list, parent->frame.id);
    if (&parent->frame == list->stack->bottom)
        parent->kept_children = 0; /* Roots are no call's children. */
    if (parent->kept_children >= 2 * keeper->max_fanout)
        limit_fanout(keeper, list, parent);
    if (keeper->held > keeper->budget)
        limit_calls(keeper, list, &parent->frame);
    set_children_due(keeper);
}

void keeper_admit(struct keeper *keeper, struct kept_list *list, struct keeper_frame *frame,
                  struct keeper_frame *parent, size_t depth, int64_t busy_ns, enum ended ended)
{
    if (frame->kept_children > keeper->max_fanout || keeper_is_full(list))
        make_room(keeper, list, frame);
    struct kept_call *call =
        keeper_list(list, frame, parent, depth, busy_ns, frame_gap_ns(list->stack, &frame->frame));
    call->ended = ended;
    call->is_open = keeper_is_open(list, ended);
    if (parent->kept_children >= keeper->children_due)
        apply_caps(keeper, list, parent);
}

void keeper_settle(struct keeper *keeper, uint64_t calls)
{
    limit_calls(keeper, NULL, NULL);
    g_autofree char *fanout_detail = g_strdup_printf(
        "calls are left out of kept_calls, which holds a call's %zu longest children "
        "(--max-fanout); all totals count them",
        keeper->max_fanout);
    for (size_t i = 0; i < keeper->lists->len; i++) {
        const struct kept_list *list = keeper->lists->pdata[i];
        for (const struct kept_call *call = list->calls; call && call < list->calls + list->length;
             call++)
            if (call->children > keeper->max_fanout && call->depth + 1 < keeper->max_depth)
                catalog_note(keeper->catalog, ANOMALY_FANOUT_CAP, list->thread,
                             (int64_t)(call->children - keeper->max_fanout), call->start_ns,
                             fanout_detail);
    }
    g_autofree char *call_detail =
        g_strdup_printf("calls are left out of kept_calls, which holds at most the %zu longest "
                        "(--max-calls); all totals count them",
                        keeper->max_calls);
    if (keeper->has_dropped)
        catalog_note(keeper->catalog, ANOMALY_CALL_CAP, 0, (int64_t)(calls - count_calls(keeper)),
                     UNKNOWN, call_detail);
}

/* Goes through a list in the order of its calls' starts, which is that of their ids. */
struct walk {
    const struct kept_list *list;
    uint32_t *order;
    uint64_t *ancestors; /* their ids, by depth from 1 */
    uint32_t done;
};

static struct walk *walk_new(const struct kept_list *list)
{
    struct walk *walk = g_new(struct walk, 1);
    *walk = (struct walk){list, g_new(uint32_t, list->length),
                          .ancestors = g_new(uint64_t, (size_t)list->length + 1)};
    for (uint32_t i = 0; i < list->length; i++)
        walk->order[i + 1 - list->calls[i].subtree + list->calls[i].depth] = i;
    walk->ancestors[0] = 0;
    return walk;
}

static void walk_free(void *data)
{
    struct walk *walk = data;
    g_free(walk->order);
    g_free(walk->ancestors);
    g_free(walk);
}

static const struct kept_call *walk_next(const struct walk *walk)
{
    return &walk->list->calls[walk->order[walk->done]];
}

static int compare_walks(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
    uint64_t left_id = walk_next(left)->id, right_id = walk_next(right)->id;
    return (left_id > right_id) - (left_id < right_id);
}

/* False once that was the list's last call. */
static bool emit_next(struct keeper *keeper, struct walk *walk)
{
    const struct kept_call *call = walk_next(walk);
    struct kept_call_row row =
        make_row(keeper, call, walk->list->thread, walk->ancestors[call->depth]);
    walk->ancestors[call->depth + 1] = call->id;
    for (uint32_t back = 1; back < call->subtree; back += (call - back)->subtree) {
        row.omitted_children--;
        row.omitted_ns -= (call - back)->busy_ns;
    }
    batch_add(keeper->batch, ROW_KEPT_CALL, &row, sizeof row);
    return ++walk->done < walk->list->length;
}

/* In the order of their ids across all threads: SQLite appends a row in two thirds of the time
 * that it takes to insert one. */
void keeper_emit(struct keeper *keeper)
{
    g_autoptr(GSequence) walks = g_sequence_new(walk_free);
    for (size_t i = 0; i < keeper->lists->len; i++) {
        const struct kept_list *list = keeper->lists->pdata[i];
        if (list->length > 0)
            g_sequence_insert_sorted(walks, walk_new(list), compare_walks, NULL);
    }
    while (!g_sequence_is_empty(walks)) {
        GSequenceIter *first = g_sequence_get_begin_iter(walks);
        GSequenceIter *second = g_sequence_iter_next(first);
        struct walk *walk = g_sequence_get(first);
        uint64_t last_id =
            g_sequence_iter_is_end(second) ? UINT64_MAX : walk_next(g_sequence_get(second))->id;
        bool has_more;
        do
            has_more = emit_next(keeper, walk);
        while (has_more && walk_next(walk)->id <= last_id);
        if (has_more)
            g_sequence_sort_changed(first, compare_walks, NULL);
        else
            g_sequence_remove(first);
    }
}
