/* The sink that turns calls back into the fewest events that rebuild them. */
#include "analyzer/calls/dump.h"

#include "analyzer/calls/reading.h"
#include "formats/binary/format.h"
#include "formats/import/text_writer.h"

#include <inttypes.h>

/* Frames that have just ended one after another, and whose line depends on what comes next. */
struct ending {
    uint64_t frames; /* 0: none */
    enum ended ended;
    int64_t at_ns;
    uint32_t function; /* of the first */
    unsigned hop;      /* of the last */
    size_t height;     /* how many stay open */
};

struct dumped_thread {
    const struct thread *thread;
    int64_t begin_ns;
    int64_t last_ns;   /* of its last line, or UNKNOWN */
    int64_t resume_ns; /* the end of a gap that its last line began, or UNKNOWN */
    unsigned implied;  /* frames whose end the last line implies */
    struct ending ending;
    bool is_closed;
    /* How and when the frames that were open at its end ended; UNKNOWN for none. */
    enum ended closed_as;
    int64_t closed_ns;
};

struct dump {
    struct sink sink;
    struct catalog *catalog;
    struct text_writer *writer;
    GPtrArray *threads;
    /* Narrowing may break a chain of tail calls, so then each frame gets lines of its own. */
    bool keeps_chains;
};

static void write_event(struct dump *dump, struct dumped_thread *thread, int64_t at_ns,
                        enum text_keyword keyword, struct text_operands operands)
{
    /* Any line marks the thread's start or ends its gap, if it has the right time. */
    int64_t due_ns = thread->last_ns == UNKNOWN ? thread->begin_ns : thread->resume_ns;
    if (due_ns != UNKNOWN && due_ns < at_ns)
        text_writer_event(dump->writer, thread->thread, due_ns, TEXT_RESUME, TEXT_NO_OPERANDS);
    text_writer_event(dump->writer, thread->thread, at_ns, keyword, operands);
    thread->last_ns = at_ns;
    thread->resume_ns = UNKNOWN;
}

static void write_call_event(struct dump *dump, struct dumped_thread *thread, int64_t at_ns,
                             enum text_keyword keyword, uint32_t function)
{
    write_event(dump, thread, at_ns, keyword, text_writer_label(dump->writer, function));
}

static void write_held_ending(struct dump *dump, struct dumped_thread *thread)
{
    struct ending ending = thread->ending;
    thread->ending.frames = 0;
    if (ending.ended == ENDED_TAILCALL) {
        write_call_event(dump, thread, ending.at_ns, TEXT_TAILLEAVE, ending.function);
        return;
    }
    bool is_unwound = ending.ended == ENDED_UNWOUND;
    char count[24];
    g_snprintf(count, sizeof count, "%" PRIu64, is_unwound ? ending.frames : ending.height);
    write_event(dump, thread, ending.at_ns, is_unwound ? TEXT_UNWIND : TEXT_DEPTH,
                text_operands_of(count));
}

static inline void write_ending(struct dump *dump, struct dumped_thread *thread)
{
    if (G_UNLIKELY(thread->ending.frames > 0))
        write_held_ending(dump, thread);
}

static uint32_t function_of(const struct dump *dump, const struct frame *frame)
{
    return catalog_site(dump->catalog, frame->site)->function;
}

static unsigned hop_of(const struct dump *dump, const struct frame *frame)
{
    return dump->keeps_chains ? frame->hop : 0;
}

static void begin(struct sink *sink, struct stack *stack, int64_t at_ns)
{
    struct dumped_thread *thread = g_new(struct dumped_thread, 1);
    *thread = (struct dumped_thread){.thread = stack->thread,
                                     .begin_ns = at_ns,
                                     .last_ns = UNKNOWN,
                                     .resume_ns = UNKNOWN,
                                     .closed_ns = UNKNOWN};
    g_ptr_array_add(((struct dump *)sink)->threads, thread);
    stack->data = thread;
}

static void enter(struct sink *sink, struct stack *stack, struct frame *frame, struct frame *parent)
{
    struct dump *dump = (struct dump *)sink;
    struct dumped_thread *thread = stack->data;
    uint32_t function = function_of(dump, frame);
    if (frame->origin == FRAME_INHERITED) {
        write_ending(dump, thread);
        g_autofree char *operands = g_strdup_printf("%u %s", hop_of(dump, frame),
                                                    text_writer_label(dump->writer, function).text);
        write_event(dump, thread, frame->start_ns, TEXT_INHERIT, text_operands_of(operands));
        return;
    }
    /* From the flat hop on, the frames that it replaces have ended already. */
    bool replaces = hop_of(dump, frame) == TRACE_FLAT_HOP && thread->ending.frames > 0;
    if (replaces)
        thread->ending.frames = 0;
    write_ending(dump, thread);
    if (hop_of(dump, frame) > 0)
        write_call_event(dump, thread, frame->start_ns, TEXT_TAILCALL,
                         replaces ? thread->ending.function : function_of(dump, parent));
    thread->implied = 0;
    write_call_event(dump, thread, frame->start_ns, TEXT_ENTER, function);
}

static void leave(struct sink *sink, struct stack *stack, struct frame *frame, struct frame *parent,
                  int64_t busy_ns, enum ended ended)
{
    struct dump *dump = (struct dump *)sink;
    struct dumped_thread *thread = stack->data;
    if (thread->is_closed)
        return;
    if (thread->implied > 0 && ended == ENDED_TAILCALL) {
        thread->implied--;
        return;
    }
    int64_t at_ns = frame->start_ns + busy_ns + frame_gap_ns(stack, frame);
    struct ending *ending = &thread->ending;
    /* Unwinding takes a frame that had handed over with it, as a tail call. */
    if (ended == ENDED_TAILCALL && ending->frames > 0 && ending->ended == ENDED_UNWOUND &&
        ending->at_ns == at_ns && ending->hop > 0)
        ended = ENDED_UNWOUND;
    if (ending->ended != ended || ending->at_ns != at_ns || ended == ENDED_TAILCALL)
        write_ending(dump, thread);

    bool ends_chain = ended == ENDED_RETURN || ended == ENDED_TAILCALL;
    thread->implied = ends_chain ? trace_frames_chained(hop_of(dump, frame)) : 0;
    if (ended == ENDED_RETURN) {
        write_call_event(dump, thread, at_ns, TEXT_LEAVE, function_of(dump, frame));
        return;
    }
    if (ending->frames == 0)
        *ending =
            (struct ending){.ended = ended, .at_ns = at_ns, .function = function_of(dump, frame)};
    ending->frames++;
    ending->hop = hop_of(dump, frame);
    ending->height = stack_height(stack, parent);
}

static void gap(struct sink *sink, struct stack *stack, int64_t start_ns, int64_t length_ns)
{
    struct dump *dump = (struct dump *)sink;
    struct dumped_thread *thread = stack->data;
    write_ending(dump, thread);
    write_event(dump, thread, start_ns, TEXT_GAP, TEXT_NO_OPERANDS);
    thread->resume_ns = start_ns + length_ns;
}

static void note(struct sink *sink, struct stack *stack, const struct note *note, int64_t at_ns)
{
    g_autoptr(GString) operands = g_string_new(NULL);
    if (note->label && trace_note_has_value(note->kind))
        g_string_printf(operands, "%" PRId64 " ", note->value);
    text_append_value(operands,
                      note->label ? note->label : state_name((enum trace_state)note->value));
    write_ending((struct dump *)sink, stack->data);
    write_event((struct dump *)sink, stack->data, at_ns, TEXT_NOTE + note->kind,
                text_operands_of(operands->str));
}

static void write_end(struct dump *dump, struct dumped_thread *thread, enum ended ended,
                      int64_t at_ns)
{
    write_event(dump, thread, at_ns, TEXT_END,
                ended == ENDED_UNWOUND ? text_operands_of(ended_name(ended)) : TEXT_NO_OPERANDS);
}

static void closing(struct sink *sink, struct stack *stack, enum ended ended, int64_t at_ns)
{
    struct dump *dump = (struct dump *)sink;
    struct dumped_thread *thread = stack->data;
    write_ending(dump, thread);
    thread->is_closed = true;
    bool has_frames = stack->top != stack->bottom;
    int64_t end_ns = has_frames ? at_ns : CLAMP(stack->thread->end_ns, thread->begin_ns, at_ns);
    if (!text_writer_is_plain(dump->writer, thread->thread)) {
        /* Lets the reader free the thread now. */
        write_end(dump, thread, ended, MAX(end_ns, thread->last_ns));
    } else if (has_frames) {
        if (thread->resume_ns != UNKNOWN)
            write_event(dump, thread, thread->resume_ns, TEXT_RESUME, TEXT_NO_OPERANDS);
        thread->closed_as = ended;
        thread->closed_ns = at_ns;
    } else if (end_ns > thread->last_ns) {
        write_event(dump, thread, end_ns, TEXT_RESUME, TEXT_NO_OPERANDS);
    }
}

/* Frames that are unfinished at the time of the process's last line need no line of their own. */
static void write_remaining_ends(struct dump *dump)
{
    int64_t last_ns = UNKNOWN;
    for (guint i = 0; i < dump->threads->len; i++) {
        const struct dumped_thread *thread = dump->threads->pdata[i];
        last_ns = MAX(last_ns, thread->last_ns);
    }
    for (guint i = 0; i < dump->threads->len; i++) {
        struct dumped_thread *thread = dump->threads->pdata[i];
        bool is_implied = thread->closed_as == ENDED_UNFINISHED && thread->closed_ns == last_ns &&
                          dump->catalog->processes->len == 2 &&
                          catalog_process(dump->catalog, 1)->end_ns == last_ns;
        if (thread->closed_ns != UNKNOWN && !is_implied)
            write_end(dump, thread, thread->closed_as, thread->closed_ns);
    }
}

static void describe(void *symbols, struct function *function)
{
    symbols_describe(symbols, function);
}

bool dump_source(struct source *source, struct symbols *symbols, const struct narrowing *narrowing,
                 FILE *output, GError **error)
{
    static const struct sink_type type = {.frame_bytes = sizeof(struct frame),
                                          .begin = begin,
                                          .enter = enter,
                                          .leave = leave,
                                          .gap = gap,
                                          .note = note,
                                          .closing = closing};
    g_autoptr(GPtrArray) threads = g_ptr_array_new_with_free_func(g_free);
    struct dump dump = {.sink = {&type},
                        .catalog = source->catalog,
                        .writer = text_writer_new(source, output, describe, symbols),
                        .threads = threads,
                        .keeps_chains = !narrowing};
    GError *problem = NULL;
    struct reading *reading = reading_new(source, narrowing, (struct source_scope){0}, &dump.sink);
    while (reading_step(reading, &problem) && !ferror(output))
        continue;
    reading_free(reading);
    if (problem) {
        g_propagate_error(error, problem);
    } else {
        write_remaining_ends(&dump);
        text_writer_finish(dump.writer);
    }
    text_writer_free(dump.writer);
    return !problem;
}
