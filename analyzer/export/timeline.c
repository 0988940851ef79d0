/* The sink that turns the machine's stacks into an exporter's lanes and slices. */
#include "analyzer/export/timeline.h"

#include "analyzer/calls/reading.h"
#include "analyzer/calls/trace_input.h"
#include "analyzer/export/export.sql.h"
#include "analyzer/rebuild/stack.h"
#include "formats/text.h"

enum {
    SYSTEM_ID_LIMIT = 1 << 22, /* no pid or tid of Linux reaches it */
    MADE_UP_IDS = 10000000,
};

struct omission {
    int64_t call_id, children, time_ns;
};

struct timeline {
    struct sink sink;
    const struct export_format *format;
    struct export *export;
    const struct trace_input *input;
    const GArray *marks;
    GArray *omissions;                      /* by call id */
    GHashTable *pid_owners, *tid_owners;    /* the id of the last that had each number */
    GPtrArray *met_processes, *met_threads; /* by id */
    GPtrArray *first_marks;                 /* by thread id */
};

struct timeline_frame {
    struct frame frame;
    const struct function *function;
};

static void clear_mark(void *mark)
{
    g_free((void *)((struct export_mark *)mark)->label);
}

GArray *timeline_load_marks(struct report *report, GError **error)
{
    GArray *marks = g_array_new(FALSE, FALSE, sizeof(struct export_mark));
    g_array_set_clear_func(marks, clear_mark);
    const struct catalog *catalog = *error ? NULL : report_catalog(report, error);
    struct narrowing narrowing = selection_narrowing(&report->selection, catalog, NULL);
    g_autoptr(sqlite3_stmt) row = query_named(report->database, export_sql, "marks", error);
    query_bind_integer(row, ":from_ns", narrowing.from_ns);
    query_bind_integer(row, ":to_ns", narrowing.to_ns);
    while (catalog && query_next(row, error)) {
        int64_t thread = query_integer(row, 0);
        if (thread <= 0 || thread >= catalog->threads->len) {
            error_fail(error, "%s: marks names a thread that is missing; analyze it again",
                       report->path);
        } else if (!narrowing.thread_passes ||
                   narrowing.thread_passes(narrowing.data, catalog->threads->pdata[thread])) {
            struct export_mark mark = {
                .thread = (uint32_t)thread,
                .kind = (enum export_mark_kind)query_integer(row, 4),
                .at_ns = query_integer(row, 1),
                .end_ns = query_integer(row, 5),
                .label = g_strdup(query_text(row, 2)),
                .has_value = sqlite3_column_type(row, 3) != SQLITE_NULL,
                .value = sqlite3_column_int64(row, 3),
            };
            g_array_append_val(marks, mark);
        }
    }
    return marks;
}

/* Viewers merge what has the same number, but an exec keeps its pid, fibers share a tid,
 * and the system hands both out again. */
static void claim_number(GHashTable *owners, int64_t number, uint32_t id)
{
    if (number > 0 && number < SYSTEM_ID_LIMIT)
        g_hash_table_insert(owners, GSIZE_TO_POINTER(number), GUINT_TO_POINTER(id));
}

static int64_t unique_number(GHashTable *owners, int64_t number, uint32_t id)
{
    bool is_owner = g_hash_table_lookup(owners, GSIZE_TO_POINTER(number)) == GUINT_TO_POINTER(id);
    return is_owner ? number : (int64_t)MADE_UP_IDS + id;
}

static struct lane *begin_lane(struct timeline *timeline, const struct thread *thread)
{
    struct process *process = catalog_process(timeline->export->catalog, thread->process);
    void **met = export_slot(timeline->met_processes, process->id);
    struct lane *lane = g_new(struct lane, 1);
    *lane = (struct lane){
        .thread = thread,
        .pid = unique_number(timeline->pid_owners, process->pid, process->id),
        .tid = unique_number(timeline->tid_owners, thread->tid, thread->id),
        .is_first_of_process = !*met,
        .marks = *export_slot(timeline->first_marks, thread->id),
        .state = g_malloc0(timeline->format->lane_bytes),
    };
    *met = process;
    *export_slot(timeline->met_threads, thread->id) = (void *)thread;
    const GArray *marks = timeline->marks;
    for (const struct export_mark *mark = lane->marks;
         mark && mark < &g_array_index(marks, struct export_mark, marks->len) &&
         mark->thread == thread->id;
         mark++)
        lane->mark_count++;
    if (timeline->format->begin)
        timeline->format->begin(timeline->export, lane);
    return lane;
}

static void end_lane(struct timeline *timeline, struct lane *lane)
{
    timeline->format->end(timeline->export, lane);
    g_free(lane->state);
    g_free(lane);
}

/* A lane begins with its first call, so that threads with none in the narrowing have none. */
ALWAYS_INLINE void enter(struct sink *sink, struct stack *stack, struct frame *frame,
                         struct frame *parent G_GNUC_UNUSED)
{
    struct timeline *timeline = (struct timeline *)sink;
    const struct site *site = catalog_site(timeline->input->catalog, frame->site);
    const struct function *function = trace_input_function(timeline->input, site->function);
    ((struct timeline_frame *)frame)->function = function;
    if (G_UNLIKELY(!stack->data))
        stack->data = begin_lane(timeline, stack->thread);
    struct lane *lane = stack->data;
    lane->gap_ns = stack->gap_ns;
    if (timeline->format->enter)
        timeline->format->enter(timeline->export, lane, function, frame->start_ns);
}

static int compare_call_ids(const void *one, const void *other)
{
    int64_t first = *(const int64_t *)one, second = *(const int64_t *)other;
    return (first > second) - (first < second);
}

ALWAYS_INLINE void leave(struct sink *sink, struct stack *stack, struct frame *frame,
                         struct frame *parent G_GNUC_UNUSED, int64_t busy_ns, enum ended ended)
{
    struct timeline *timeline = (struct timeline *)sink;
    const GArray *omissions = timeline->omissions;
    const struct omission *omission = omissions->len
                                          ? bsearch(&frame->id, omissions->data, omissions->len,
                                                    sizeof(struct omission), compare_call_ids)
                                          : NULL;
    int64_t gap_ns = frame_gap_ns(stack, frame);
    struct slice slice = {
        .function = ((struct timeline_frame *)frame)->function,
        .start_ns = frame->start_ns,
        .end_ns = frame->start_ns + busy_ns + gap_ns,
        .gap_ns = gap_ns,
        .ended = ended,
        .omitted_children = omission ? omission->children : 0,
        .omitted_ns = omission ? omission->time_ns : 0,
    };
    struct lane *lane = stack->data;
    lane->gap_ns = stack->gap_ns;
    timeline->format->leave(timeline->export, lane, &slice);
}

static void end(struct sink *sink, struct stack *stack, int64_t at_ns G_GNUC_UNUSED)
{
    if (stack->data)
        end_lane((struct timeline *)sink, stack->data);
}

static void run_records(struct sink *sink, struct stack *stack, struct record_run *run);

static const struct sink_type timeline_type = {
    .frame_bytes = sizeof(struct timeline_frame),
    .enter = enter,
    .leave = leave,
    .end = end,
    .run_records = run_records,
};

static void run_records(struct sink *sink, struct stack *stack, struct record_run *run)
{
    stack_run_records(&timeline_type, sink, stack, run);
}

static void load_omissions(struct timeline *timeline, sqlite3 *database)
{
    struct export *export = timeline->export;
    g_autoptr(sqlite3_stmt) row = query_named(database, export_sql, "omissions", &export->error);
    while (query_next(row, &export->error)) {
        struct omission omission = {query_integer(row, 0), query_integer(row, 1),
                                    query_integer(row, 2)};
        g_array_append_val(timeline->omissions, omission);
    }
    g_autoptr(sqlite3_stmt) kept = query_named(database, export_sql, "kept", &export->error);
    if (query_next(kept, &export->error))
        export_note(export,
                    "This holds %s long calls of %s; the time of the others is their callers' "
                    "own. --all with --from and --to gives every call of a window.",
                    text_count(query_integer(kept, 0)).text,
                    text_count(query_integer(kept, 1)).text);
}

static void play(struct timeline *timeline)
{
    const struct catalog *catalog = timeline->input->catalog;
    for (guint id = 1; id < catalog->processes->len; id++)
        claim_number(timeline->pid_owners, catalog_process(catalog, id)->pid, id);
    for (guint id = 1; id < catalog->threads->len; id++)
        if (!catalog_thread(catalog, id)->is_fiber)
            claim_number(timeline->tid_owners, catalog_thread(catalog, id)->tid, id);
    for (guint i = timeline->marks->len; i > 0; i--) {
        struct export_mark *mark = &g_array_index(timeline->marks, struct export_mark, i - 1);
        *export_slot(timeline->first_marks, mark->thread) = mark;
    }

    GError **error = &timeline->export->error;
    g_autoptr(GError) unread = NULL;
    g_autoptr(Reading) reading = reading_new(timeline->input->source, timeline->input->narrowing,
                                             (struct source_scope){0}, &timeline->sink);
    while (!*error && reading_step(reading, &unread))
        continue;
    if (!*error)
        *error = g_steal_pointer(&unread);

    for (guint id = 1; id < timeline->first_marks->len; id++)
        if (timeline->first_marks->pdata[id] && !*export_slot(timeline->met_threads, id))
            end_lane(timeline, begin_lane(timeline, catalog_thread(catalog, id)));
}

void timeline_play(struct report *report, bool has_all_calls, const GArray *marks,
                   const struct export_format *format, struct export *export)
{
    struct selection everything = {0};
    g_autoptr(TraceInput) input = trace_input_open(
        report->database, report->catalog, has_all_calls ? report->trace_path : NULL,
        has_all_calls ? &report->selection : &everything, &export->error);
    if (!input)
        return;
    g_autoptr(GArray) omissions = g_array_new(FALSE, FALSE, sizeof(struct omission));
    g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL), tids = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) processes = g_ptr_array_new(), threads = g_ptr_array_new();
    g_autoptr(GPtrArray) first_marks = g_ptr_array_new();
    struct timeline timeline = {
        .sink = {&timeline_type},
        .format = format,
        .export = export,
        .input = input,
        .marks = marks,
        .omissions = omissions,
        .pid_owners = pids,
        .tid_owners = tids,
        .met_processes = processes,
        .met_threads = threads,
        .first_marks = first_marks,
    };
    if (!has_all_calls)
        load_omissions(&timeline, report->database);
    play(&timeline);
    if (threads->len == 0)
        export_note(export, "It holds no call.");
}
