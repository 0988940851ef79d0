/* Reads the notes within one call. */
#include "analyzer/calls/circumstances.h"

#include "analyzer/calls/calls.sql.h"
#include "analyzer/calls/reading.h"
#include "analyzer/probes/stretch.h"
#include "formats/text.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_MARKS = 8
};

struct listener {
    struct sink sink;
    const struct trace_input *input;
    int64_t thread_id;
    struct circumstances *found;
    GPtrArray *marks;
    guint own_marks;
    int64_t all_marks;
    enum trace_state state;
    struct stretch stretch;
    uint64_t waiting_call; /* the frame that last found a lock taken, and by whom */
    int64_t holder_tid;
};

static void add_mark(struct listener *listener, const struct note *note, bool is_own)
{
    listener->all_marks++;
    guint place = is_own ? listener->own_marks : listener->marks->len;
    if (place >= MOST_MARKS)
        return;
    listener->own_marks += is_own;
    g_ptr_array_insert(listener->marks, (int)place,
                       note->kind == TRACE_NOTE_MARK
                           ? g_strdup(note->label)
                           : g_strdup_printf("%s = %" PRId64, note->label, note->value));
    g_ptr_array_set_size(listener->marks, (int)MIN(listener->marks->len, MOST_MARKS));
}

static void change_state(struct listener *listener, const struct stack *stack,
                         enum trace_state state, int64_t at_ns)
{
    listener->found->state_ns[listener->state] += stretch_busy_ns(listener->stretch, stack, at_ns);
    listener->found->has_states |= state != TRACE_STATE_NONE;
    listener->state = state_is_on_cpu(state) ? TRACE_STATE_RUNNING : state;
    listener->stretch = stretch_begin(stack, at_ns);
}

static void note(struct sink *sink, struct stack *stack, const struct note *note, int64_t at_ns)
{
    struct listener *listener = (struct listener *)sink;
    if (stack->thread->id != listener->thread_id)
        return;
    if (note->kind == TRACE_NOTE_STATE) {
        change_state(listener, stack, (enum trace_state)note->value, at_ns);
    } else if (note->kind == TRACE_NOTE_VALUE && g_str_equal(note->label, TRACE_LOCK_HOLDER)) {
        listener->waiting_call = stack->top->id;
        listener->holder_tid = note->value;
    } else if (note->kind == TRACE_NOTE_VALUE || note->kind == TRACE_NOTE_MARK) {
        add_mark(listener, note, stack_height(stack, stack->top) == 1);
    }
}

static void leave(struct sink *sink, struct stack *stack, struct frame *frame,
                  struct frame *parent G_GNUC_UNUSED, int64_t busy_ns,
                  enum ended ended G_GNUC_UNUSED)
{
    struct listener *listener = (struct listener *)sink;
    struct circumstances *found = listener->found;
    if (frame->id != listener->waiting_call || busy_ns <= found->wait_ns)
        return;
    uint32_t function = catalog_site(listener->input->catalog, frame->site)->function;
    /* If the lock's own frame is hidden, its value lands in a caller, whose time is no wait. */
    if (!strstr(trace_input_function(listener->input, function)->name, "pthread_mutex_"))
        return;
    found->holder_tid = listener->holder_tid;
    found->wait_start_ns = frame->start_ns;
    found->wait_ns = busy_ns;
    found->wait_gap_ns = frame_gap_ns(stack, frame);
    found->wait_function = function;
}

static void closing(struct sink *sink, struct stack *stack, enum ended ended G_GNUC_UNUSED,
                    int64_t at_ns)
{
    struct listener *listener = (struct listener *)sink;
    if (stack->thread->id == listener->thread_id)
        change_state(listener, stack, TRACE_STATE_NONE, at_ns);
}

static bool is_wanted(void *listener, const struct thread *thread, int64_t at_ns G_GNUC_UNUSED)
{
    return thread->id == ((struct listener *)listener)->thread_id;
}

void circumstances_find(struct circumstances *found, const struct trace_input *input,
                        const struct call *call, GError **error)
{
    static const struct sink_type type = {
        .frame_bytes = sizeof(struct frame), .leave = leave, .note = note, .closing = closing};
    *found = (struct circumstances){0};
    g_autoptr(sqlite3_stmt) has_notes = query_named(input->database, calls_sql, "has notes", error);
    if (!query_next(has_notes, error) || !query_integer(has_notes, 0))
        return;
    g_autoptr(GPtrArray) marks = g_ptr_array_new_with_free_func(g_free);
    struct listener listener = {{&type}, input, call->thread_id, .found = found, .marks = marks};
    struct narrowing narrowing = {.from_ns = call->start_ns,
                                  .to_ns = call_end_ns(call),
                                  .only_under = true,
                                  .under_call = (uint64_t)call->id};
    reading_run(input->source, &narrowing, (struct source_scope){0, is_wanted, &listener},
                &listener.sink, error);
    if (listener.all_marks > MOST_MARKS)
        g_ptr_array_add(marks, g_strdup_printf("and %s more",
                                               text_count(listener.all_marks - MOST_MARKS).text));
    g_ptr_array_add(marks, NULL);
    found->marks = listener.all_marks ? g_strjoinv(", ", (char **)marks->pdata) : NULL;
}

void circumstances_clear(struct circumstances *found)
{
    g_clear_pointer(&found->marks, g_free);
}
