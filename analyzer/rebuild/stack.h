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
void stack_grow(struct stack *stack);

ALWAYS_INLINE struct frame *frame_at(struct frame *frame, ptrdiff_t offset_bytes)
{
    return (struct frame *)((char *)frame + offset_bytes);
}

ALWAYS_INLINE void frame_add_child(struct frame *parent, int64_t busy_ns)
{
    parent->children_ns += busy_ns;
    parent->children++;
}

ALWAYS_INLINE int64_t frame_busy_ns(const struct stack *stack, const struct frame *frame,
                                    int64_t at_ns)
{
    return at_ns - frame->start_ns - frame_gap_ns(stack, frame);
}

/* `opening` gives the start, id, site, hop and origin. They are copied one by one: a copy
 * of the whole would go through memory, and wait there. */
ALWAYS_INLINE void frame_open(struct frame *frame, const struct stack *stack,
                              const struct frame *opening)
{
    *frame = (struct frame){.start_ns = opening->start_ns,
                            .gap_before_ns = stack->gap_ns,
                            .id = opening->id,
                            .site = opening->site,
                            .hop = opening->hop,
                            .origin = opening->origin};
}

/* There must be room. */
ALWAYS_INLINE struct frame *stack_push(const struct sink_type *type, struct sink *sink,
                                       struct stack *stack, struct frame *parent,
                                       struct frame opening)
{
    struct frame *frame = frame_at(parent, (ptrdiff_t)type->frame_bytes);
    frame_open(frame, stack, &opening);
    if (type->enter)
        type->enter(sink, stack, frame, parent);
    return frame;
}

ALWAYS_INLINE struct frame *stack_pop(const struct sink_type *type, struct sink *sink,
                                      struct stack *stack, struct frame *frame, int64_t at_ns,
                                      enum ended ended)
{
    struct frame *parent = frame_at(frame, -(ptrdiff_t)type->frame_bytes);
    int64_t busy_ns = frame_busy_ns(stack, frame, at_ns);
    if (type->leave)
        type->leave(sink, stack, frame, parent, busy_ns, ended);
    frame_add_child(parent, busy_ns);
    return parent;
}

/* These two work on stack->top, and keep it up to date. */
ALWAYS_INLINE void stack_enter(struct stack *stack, struct sink *sink, struct frame opening)
{
    if (RARELY(stack->top == stack->last))
        stack_grow(stack);
    stack->top = stack_push(sink->type, sink, stack, stack->top, opening);
}

ALWAYS_INLINE void stack_leave(struct stack *stack, struct sink *sink, int64_t at_ns,
                               enum ended ended)
{
    stack->top = stack_pop(sink->type, sink, stack, stack->top, at_ns, ended);
}

/* Where a loop over records stands. Unlike the stack and the run, it stays in registers. */
struct run_place {
    const uint8_t *at;
    uint64_t ticks;
    struct frame *top;
};

ALWAYS_INLINE struct run_place run_place_load(const struct stack *stack,
                                              const struct record_run *run)
{
    return (struct run_place){run->at, run->ticks, stack->top};
}

ALWAYS_INLINE void run_place_store(struct run_place place, struct stack *stack,
                                   struct record_run *run)
{
    run->at = place.at;
    run->ticks = place.ticks;
    stack->top = place.top;
}

/* Whether a leave ends that frame alone, as a call that returned. */
ALWAYS_INLINE bool frame_is_plain(const struct frame *frame)
{
    return frame->hop == 0 && frame->origin == FRAME_ENTERED;
}

/* Takes the next record if it is a plain enter or leave. `move` may be NULL. */
ALWAYS_INLINE bool stack_take_record(const struct sink_type *type, struct sink *sink,
                                     struct stack *stack, const struct record_run *run,
                                     const struct record_move *move, struct run_place *place)
{
    struct record record;
    if (RARELY(!record_decode_time(run, place->at, place->ticks, &record)))
        return false;
    int64_t now_ns = tick_scale_ns(&run->scale, record.ticks) + (move ? move->shift_ns : 0);
    if (record_is_enter(place->at)) {
        if (RARELY(place->top == stack->last) || RARELY(!record_decode_site(run, &record)))
            return false;
        struct frame opening = {
            .start_ns = now_ns, .id = record_call_id(run, place->at), .site = record.site};
        if (move) {
            opening.id = record_move_id(move, opening.id);
            opening.site = move->sites[opening.site];
        }
        place->top = stack_push(type, sink, stack, place->top, opening);
    } else {
        if (RARELY(!frame_is_plain(place->top)))
            return false;
        place->top = stack_pop(type, sink, stack, place->top, now_ns, ENDED_RETURN);
    }
    place->at = record.next;
    place->ticks = record.ticks;
    return true;
}

/* Takes plain enters and leaves for as long as they come, and leaves `run` at the first
 * record that needs more. */
ALWAYS_INLINE void stack_run_moved(const struct sink_type *type, struct sink *sink,
                                   struct stack *stack, struct record_run *run,
                                   const struct record_move *move)
{
    struct run_place place = run_place_load(stack, run);
    while (stack_take_record(type, sink, stack, run, move, &place))
        continue;
    run_place_store(place, stack, run);
}

/* A sink's own copy of the loop, which pays nothing for moving. */
ALWAYS_INLINE void stack_run_records(const struct sink_type *type, struct sink *sink,
                                     struct stack *stack, struct record_run *run)
{
    stack_run_moved(type, sink, stack, run, NULL);
}

#endif
