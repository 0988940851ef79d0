/* Pushes and pops frames, and tells the sink. Inline, so that a caller that
 * names a constant sink type gets that sink's callbacks compiled into it. */
#ifndef ANALYZER_REBUILD_STACK_H
#define ANALYZER_REBUILD_STACK_H

#include "analyzer/rebuild/sink.h"
#include "formats/binary/records.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* The bottom frame's hop. One test thus finds every leave that is not plain. */
enum {
    STACK_BOTTOM_HOP = UINT16_MAX
};

/* Tells the sink that the thread begins. */
void stack_begin(struct stack *stack, struct sink *sink, struct thread *thread, int64_t at_ns);
/* Tells the sink that it has ended, and frees the frames. */
void stack_end(struct stack *stack, struct sink *sink, int64_t at_ns);
void stack_add_gap(struct stack *stack, struct sink *sink, int64_t start_ns, int64_t length_ns);

/* Each of these works on stack->top, and keeps it up to date. */
void stack_enter(struct stack *stack, struct sink *sink, struct frame opening);
void stack_leave(struct stack *stack, struct sink *sink, int64_t at_ns, enum ended ended);

ALWAYS_INLINE struct frame *frame_at(struct frame *frame, ptrdiff_t offset_bytes)
{
    return (struct frame *)((char *)frame + offset_bytes);
}

ALWAYS_INLINE void frame_add_child(struct frame *parent, int64_t busy_ns)
{
    parent->children_ns += busy_ns;
    parent->children++;
}

/* There must be room. `opening` gives the start, id, site, hop and origin. */
ALWAYS_INLINE struct frame *stack_push(const struct sink_type *type, struct sink *sink,
                                       struct stack *stack, struct frame *parent,
                                       struct frame opening)
{
    struct frame *frame = frame_at(parent, (ptrdiff_t)type->frame_bytes);
    opening.gap_before_ns = stack->gap_ns;
    *frame = opening;
    if (type->enter)
        type->enter(sink, stack, frame, parent);
    return frame;
}

ALWAYS_INLINE struct frame *stack_pop(const struct sink_type *type, struct sink *sink,
                                      struct stack *stack, struct frame *frame, int64_t at_ns,
                                      enum ended ended)
{
    struct frame *parent = frame_at(frame, -(ptrdiff_t)type->frame_bytes);
    int64_t busy_ns = at_ns - frame->start_ns - frame_gap_ns(stack, frame);
    if (type->leave)
        type->leave(sink, stack, frame, parent, busy_ns, ended);
    frame_add_child(parent, busy_ns);
    return parent;
}

/* Most calls make none, and a sink may take those with no push and pop. `record` is the
 * enter; if the sink takes the call, it becomes the leave. */
ALWAYS_INLINE bool stack_take_leaf(const struct sink_type *type, struct sink *sink,
                                   struct stack *stack, struct frame *parent, struct frame opening,
                                   const struct record_run *run, struct record *record)
{
    struct record leave;
    if (!type->leaf || record_is_enter(record->next) ||
        !record_decode_time(run, record->next, record->ticks, &leave))
        return false;
    int64_t busy_ns =
        tick_scale_ns(&run->scale, leave.ticks) - tick_scale_ns(&run->scale, record->ticks);
    opening.gap_before_ns = stack->gap_ns;
    if (!type->leaf(sink, stack, opening, parent, busy_ns))
        return false;
    frame_add_child(parent, busy_ns);
    record->next = leave.next;
    record->ticks = leave.ticks;
    return true;
}

/* The analyzer's inner loop: takes plain enters and leaves for as long as they
 * come, and leaves `run` at the first record that needs more. `move` may be NULL. */
ALWAYS_INLINE void stack_run_moved(const struct sink_type *type, struct sink *sink,
                                   struct stack *stack, struct record_run *run,
                                   const struct record_move *move)
{
    const uint8_t *at = run->at;
    uint64_t ticks = run->ticks;
    struct frame *top = stack->top;
    struct record record;
    while (record_decode_time(run, at, ticks, &record)) {
        int64_t now_ns = tick_scale_ns(&run->scale, record.ticks) + (move ? move->shift_ns : 0);
        if (record_is_enter(at)) {
            if (G_UNLIKELY(top == stack->last || !record_decode_site(run, &record)))
                break;
            struct frame opening = {
                .start_ns = now_ns, .id = record_call_id(run, at), .site = record.site};
            if (move) {
                opening.id = record_move_id(move, opening.id);
                opening.site = move->sites[opening.site];
            }
            if (!stack_take_leaf(type, sink, stack, top, opening, run, &record))
                top = stack_push(type, sink, stack, top, opening);
        } else {
            if (G_UNLIKELY(top->hop != 0 || top->origin != FRAME_ENTERED))
                break;
            top = stack_pop(type, sink, stack, top, now_ns, ENDED_RETURN);
        }
        at = record.next;
        ticks = record.ticks;
    }
    run->at = at;
    run->ticks = ticks;
    stack->top = top;
}

/* A sink's own copy of the loop, which pays nothing for moving. */
ALWAYS_INLINE void stack_run_records(const struct sink_type *type, struct sink *sink,
                                     struct stack *stack, struct record_run *run)
{
    stack_run_moved(type, sink, stack, run, NULL);
}

#endif
