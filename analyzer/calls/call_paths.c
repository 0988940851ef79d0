/* Runs a profile over the window of one call, and links its rows into a tree. */
#include "analyzer/calls/call_paths.h"

#include "analyzer/calls/reading.h"
#include "analyzer/rebuild/profile.h"

struct window {
    int64_t thread_id;
    bool is_beside; /* the other threads are meant */
    GArray *rows;
};

static bool is_meant(const struct window *window, int64_t thread_id)
{
    return (thread_id != window->thread_id) == window->is_beside;
}

static bool is_wanted(void *window, const struct thread *thread, int64_t at_ns G_GNUC_UNUSED)
{
    return is_meant(window, thread->id);
}

static void take_rows(void *data, enum row_kind kind, const void *rows, size_t count)
{
    struct window *window = data;
    for (const struct path_row *row = rows; kind == ROW_PATH && count > 0; row++, count--) {
        if (is_meant(window, row->thread_id))
            g_array_append_vals(window->rows, row, 1);
    }
}

static int by_id(const void *left, const void *right)
{
    int64_t left_id = ((const struct path_row *)left)->id;
    int64_t right_id = ((const struct path_row *)right)->id;
    return (left_id > right_id) - (left_id < right_id);
}

static GArray *link_rows(const GArray *rows)
{
    GArray *paths = g_array_sized_new(FALSE, FALSE, sizeof(struct call_path), rows->len);
    g_array_set_size(paths, rows->len);
    const struct path_row *first = &g_array_index(rows, struct path_row, 0);
    for (guint i = 0; i < rows->len; i++) {
        const struct path_row *row = first + i;
        struct call_path *path = &g_array_index(paths, struct call_path, i);
        *path = (struct call_path){.thread = (uint32_t)row->thread_id,
                                   .function = (uint32_t)row->function_id,
                                   .calls = row->calls,
                                   .total_ns = row->total_ns,
                                   .self_ns = row->self_ns,
                                   .total_overhead_ns = row->total_overhead_ns,
                                   .overhead_ns = row->overhead_ns};
        const struct path_row *parent =
            bsearch(&(struct path_row){.id = row->parent_id}, first, i, sizeof *first, by_id);
        if (parent) {
            path->parent = &g_array_index(paths, struct call_path, parent - first);
            path->next_sibling = path->parent->first_child;
            path->parent->first_child = path;
        }
    }
    return paths;
}

static GArray *sum_paths(const struct trace_input *input, const struct call *call,
                         struct narrowing narrowing, bool is_beside, GError **error)
{
    narrowing.from_ns = call->start_ns;
    narrowing.to_ns = call_end_ns(call);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct path_row));
    struct window window = {call->thread_id, is_beside, rows};
    struct caps caps = {.fanout = 1, .calls = 1, .nodes = DEFAULT_CAPS.nodes};
    g_autoptr(Profile) profile = profile_new(input->catalog, caps, take_rows, &window);
    if (!reading_run(input->source, &narrowing, (struct source_scope){0, is_wanted, &window},
                     profile_sink(profile, input->source->hook_cost), error))
        return NULL;
    profile_finish(profile);
    return link_rows(rows);
}

GArray *call_paths_within(const struct trace_input *input, const struct correction *correction,
                          const struct call *call, GError **error)
{
    struct narrowing narrowing = input->narrowing ? *input->narrowing : (struct narrowing){0};
    narrowing.only_under = true;
    narrowing.under_call = (uint64_t)call->id;
    if (narrowing.depth)
        narrowing.depth -= (uint32_t)call->depth;
    g_autoptr(GArray) paths = sum_paths(input, call, narrowing, false, error);
    if (paths && paths->len == 0)
        error_fail(error, "%s: it changed while it was being read; try again", input->source->path);
    if (!paths || *error)
        return NULL;
    for (guint i = 0; i < paths->len; i++) {
        struct call_path *path = &g_array_index(paths, struct call_path, i);
        path->total_ns = correction_net_ns(correction, path->total_ns, path->total_overhead_ns);
        path->self_ns =
            MIN(correction_net_ns(correction, path->self_ns, path->overhead_ns), path->total_ns);
    }
    return g_steal_pointer(&paths);
}

/* The options that chose the call do not limit what is shown of the others. */
GArray *call_paths_beside(const struct trace_input *input, const struct call *call, GError **error)
{
    struct narrowing narrowing = {0};
    if (input->narrowing) {
        narrowing.function_roles = input->narrowing->function_roles;
        narrowing.data = input->narrowing->data;
    }
    return sum_paths(input, call, narrowing, true, error);
}

const struct call_path *call_path_child(const struct call_path *parent, uint32_t function)
{
    const struct call_path *child = parent ? parent->first_child : NULL;
    while (child && child->function != function)
        child = child->next_sibling;
    return child;
}
