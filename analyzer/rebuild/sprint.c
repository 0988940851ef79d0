/* Each step checks all that could stop it before it changes anything. */
#include "analyzer/rebuild/sprint.h"

/* Copies, which the compiler knows that no store to a frame, a list or a page can change. */
struct runner {
    struct call_log log;
    struct kept_list list;
    struct keeper keeper;
    struct stack stack;
    struct record_run run;
    struct profile_frame *top;
    size_t depth; /* of a call from the top frame */
    size_t most_depth;
};

/* Most calls make none, and need no frame on the stack. */
ALWAYS_INLINE bool take_leaf(struct runner *runner, struct frame opening, int64_t busy_ns)
{
    struct keeper_frame *parent = &runner->top->kept;
    if (RARELY(busy_ns >= LOG_OPEN))
        return false;
    if (keeper_wants(&runner->keeper, parent, runner->depth, busy_ns)) {
        struct keeper_frame frame = {.frame = opening};
        keeper_enter(&runner->keeper, &runner->list, &frame);
        if (!keeper_has_room(&runner->keeper, &runner->list, &frame, parent))
            return false;
        keeper_list(&runner->list, &frame, parent, runner->depth, busy_ns, 0);
    }
    call_log_add(&runner->log, opening.site, runner->depth, opening.start_ns, (uint16_t)busy_ns);
    frame_add_child(&parent->frame, busy_ns);
    return true;
}

ALWAYS_INLINE bool take_enter(struct runner *runner, struct frame opening)
{
    if (RARELY(runner->depth == runner->most_depth))
        return false;
    struct profile_frame *frame = ++runner->top;
    frame_open(&frame->kept.frame, &runner->stack, &opening);
    profile_frame_begin(
        frame, &runner->keeper, &runner->list,
        call_log_add(&runner->log, opening.site, runner->depth++, opening.start_ns, LOG_OPEN));
    return true;
}

ALWAYS_INLINE bool take_leave(struct runner *runner, int64_t now_ns)
{
    const struct profile_frame *frame = runner->top;
    if (RARELY(runner->depth % LOG_DEPTHS == 0) || RARELY(!frame_is_plain(&frame->kept.frame)))
        return false;
    struct profile_frame *parent = runner->top - 1;
    int64_t busy_ns = frame_busy_ns(&runner->stack, &frame->kept.frame, now_ns);
    int64_t descendants = profile_frame_descendants(frame);
    if (!call_log_end_in_place(&runner->log, frame->log_place, busy_ns, descendants))
        return false;
    if (!keeper_wants(&runner->keeper, &parent->kept, runner->depth - 1, busy_ns))
        keeper_drop(&runner->list, &frame->kept);
    else if (keeper_has_room(&runner->keeper, &runner->list, &frame->kept, &parent->kept))
        keeper_list(&runner->list, &frame->kept, &parent->kept, runner->depth - 1, busy_ns,
                    frame_gap_ns(&runner->stack, &frame->kept.frame));
    else
        return false; /* Ending it in place again does no harm. */
    parent->other_descendants += descendants;
    frame_add_child(&parent->kept.frame, busy_ns);
    runner->top = parent;
    runner->depth--;
    return true;
}

ALWAYS_INLINE bool take_record(struct runner *runner)
{
    struct record_run *run = &runner->run;
    struct record record, leave;
    if (RARELY(!record_decode_time(run, run->at, run->ticks, &record)))
        return false;
    int64_t now_ns = tick_scale_ns(&run->scale, record.ticks);
    if (!record_is_enter(run->at)) {
        if (RARELY(!take_leave(runner, now_ns)))
            return false;
    } else {
        if (RARELY(!record_decode_site(run, &record)) || RARELY(call_log_is_full(&runner->log)))
            return false;
        struct frame opening = {
            .start_ns = now_ns, .id = record_call_id(run, run->at), .site = record.site};
        if (!record_is_enter(record.next) && !RARELY(*record.next >= TRACE_LONG_LEAVE) &&
            record_decode_time(run, record.next, record.ticks, &leave)) {
            if (RARELY(
                    !take_leaf(runner, opening, tick_scale_ns(&run->scale, leave.ticks) - now_ns)))
                return false;
            record = leave;
        } else if (RARELY(!take_enter(runner, opening))) {
            return false;
        }
    }
    run->at = record.next;
    run->ticks = record.ticks;
    return true;
}

void sprint(struct call_log *log, const struct keeper *keeper, const struct stack *stack,
            const struct record_run *run, struct run_place *place)
{
    struct kept_list *list = stack->data;
    const struct profile_frame *bottom = (struct profile_frame *)stack->bottom;
    struct runner runner = {*log,   *list, *keeper,
                            *stack, *run,  .top = (struct profile_frame *)place->top};
    runner.run.at = place->at;
    runner.run.ticks = place->ticks;
    runner.depth = (size_t)(runner.top - bottom);
    runner.most_depth = MIN((size_t)((struct profile_frame *)stack->last - bottom),
                            runner.depth | (LOG_DEPTHS - 1));
    while (take_record(&runner))
        continue;
    *place = (struct run_place){runner.run.at, runner.run.ticks, &runner.top->kept.frame};
    log->place = runner.log.place;
    list->length = runner.list.length;
}
