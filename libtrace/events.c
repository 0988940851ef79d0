/* Turns enters and leaves into records: new slots, tail calls, skipped frames and losses. */
#include "libtrace/events.h"

#include "libtrace/arch/code.h"
#include "libtrace/cleanups.h"
#include "libtrace/loss.h"
#include "libtrace/modules.h"
#include "libtrace/takeback.h"
#include "libtrace/upkeep.h"

/* ---- Calls of a -pg build that end with no hook. ---- */

static bool is_told_of_unseen_end;

/* For a frame that is known to be gone. If it is the first such, the draft is released. */
static bool tells_of_unseen_end(struct draft *draft, const struct frame *frame)
{
    if (!code_is_from_pg(frame->site) || draft->recorder->scratch ||
        __atomic_exchange_n(&is_told_of_unseen_end, true, __ATOMIC_RELAXED))
        return false;
    draft_release(draft);
    struct upkeep upkeep;
    if (upkeep_begin(&upkeep)) {
        loss_remark("calls ended unseen, so paths and times are wrong",
                    "a file was built with -pg but not -minstrument-return=call, or a jump "
                    "could not be followed");
        upkeep_end(&upkeep, TRACE_GAP_WRITE);
    }
    return true;
}

/* ---- Leaves. ---- */

static unsigned hop_of(const struct frame *frame)
{
    return frame->state & FRAME_HOP_MASK;
}

static void pop_chain(struct draft *draft)
{
    uint32_t count = 1 + trace_frames_chained(hop_of(draft_top(draft)));
    draft->depth -= count < draft->depth ? count : draft->depth;
}

static bool is_hidden(const struct draft *draft, uint32_t level)
{
    return !draft->recorder->scratch && process_hides_level(level);
}

/* Returns whether the top frame's chain is gone from the buffer and the stack. */
static bool takes_back_chain(struct draft *draft, uint64_t ticks)
{
    struct draft after = *draft;
    pop_chain(&after);
    takeback_short_calls(draft, after.depth, ticks);
    return draft->depth == after.depth;
}

/* Ends the top frame's chain, by a return or by a tail call to code that is not traced. */
static void put_leave(struct draft *draft, uint64_t ticks, bool by_tail_call)
{
    if (is_hidden(draft, frame_level(draft_top(draft)))) {
        pop_chain(draft);
        if (!(draft_top(draft)[1].state & FRAME_ENDS_CALLER))
            return;
        by_tail_call = true;
    }
    if (process.min_ticks && takes_back_chain(draft, ticks))
        return;
    if (by_tail_call)
        *draft->at++ = TRACE_TAIL_CALL;
    draft->at += recorder_put_event(draft->at, 0, recorder_advance(draft->recorder, ticks));
    pop_chain(draft);
}

/* The top frame's tail call turned out to go to code that is not traced. */
static void close_with_untraced_tail(struct draft *draft)
{
    put_leave(draft, draft_top(draft)->tail.ticks, true);
    draft_close(draft);
}

bool events_open(struct draft *draft)
{
    while (draft_open(draft)) {
        if (!(draft_top(draft)->state & FRAME_LEAVING))
            return true;
        close_with_untraced_tail(draft);
    }
    return false;
}

/* The depth at which the frame is on top, or 0. */
static uint32_t find_frame(const struct draft *draft, enum frame_key by, uintptr_t key)
{
    uint32_t depth = draft->depth;
    while (depth > 0 && frame_key(recorder_top(draft->recorder, depth), by) != key)
        depth--;
    return depth;
}

static bool close_with_stray_leave(struct draft *draft, uintptr_t address)
{
    uint64_t values[2];
    if (draft->recorder->quiet)
        return draft_release(draft);
    if (!modules_find(address, true, values)) {
        draft_release(draft);
        upkeep_describe_site((struct site){address, address, address});
        return false;
    }
    if (draft->depth == 0 && !draft->losing)
        draft->recorder->live->chunk.flags |= TRACE_CHUNK_UNDERFLOW;
    draft_escape(draft, TRACE_ESCAPE_STRAY_LEAVE, draft_ticks(draft), values, 2);
    return draft_close(draft);
}

/* Nothing is recorded until the next hook shows whether the target is traced. */
static void note_tail_call(struct draft *draft, const struct tail_call *tail)
{
    struct frame *top = draft_top(draft);
    top->tail = (struct tail_call){tail->target, tail->jump_end, draft_ticks(draft)};
    SIGNAL_FENCE();
    top->state |= FRAME_LEAVING;
    /* After a takeover it is another recorder whose gate must close. */
    while (!draft_release(draft) && draft_open(draft))
        continue;
}

/* An inlined function's exit hook may stand just before its host's tail call. */
static bool is_own_tail_call(const struct frame *frame, const struct tail_call *tail)
{
    enum {
        PROLOGUE_BYTES = 512
    };
    return tail && frame->site.hook_return - frame->site.function < PROLOGUE_BYTES;
}

/* Returns whether the leave is recorded. */
static bool close_with_leave(struct draft *draft, uint32_t depth, const struct tail_call *tail)
{
    if (depth < draft->depth) {
        if (tells_of_unseen_end(draft, draft_top(draft)))
            return false;
        draft_unwind(draft, depth);
        draft_close(draft);
        return false;
    }
    /* Outside what --under names, a frame need not outlast its exit hook. */
    bool is_outside = process.last_level && frame_level(draft_top(draft)) == 0;
    if (!is_outside && is_own_tail_call(draft_top(draft), tail)) {
        note_tail_call(draft, tail);
        return true;
    }
    if (draft_top(draft)->state & FRAME_DOOMED) {
        struct draft after = *draft;
        pop_chain(&after);
        draft_unwind(draft, after.depth);
    } else {
        put_leave(draft, draft_ticks(draft), false);
    }
    return draft_close(draft);
}

void events_leave(enum frame_key by, uintptr_t key, uintptr_t address, const struct tail_call *tail)
{
    if (process.filter && filter_role(address) == TRACE_ROLE_SKIP)
        return;
    struct draft draft;
    while (events_open(&draft)) {
        uint32_t depth = find_frame(&draft, by, key);
        if (depth ? close_with_leave(&draft, depth, tail) : close_with_stray_leave(&draft, address))
            return;
    }
}

/* ---- Enters. ---- */

/* While a library is being unloaded, another may already have taken its addresses. */
static bool is_current(const struct draft *draft, const struct slot *slot)
{
    uint64_t values[2];
    return __atomic_load_n(&process_page.unloading, __ATOMIC_ACQUIRE) <= 0 ||
           draft->recorder->scratch ||
           (modules_find(slot->site.function, true, values) && values[0] == slot->module);
}

/* NULL if the site lies in a module that the trace has yet to hear of. */
static const struct slot *slot_for(struct draft *draft, struct site site, uint32_t level)
{
    static const struct slot nowhere = {.code_bytes = 1};
    struct recorder *recorder = draft->recorder;
    if (draft->losing || is_hidden(draft, level))
        return &nowhere;
    struct slot *slot = slots_probe(recorder->slots, recorder->slot_mask, site);
    if (slot->site.hook_return && is_current(draft, slot))
        return slot;
    uint64_t values[MODULES_SITE_VALUES];
    values[0] = 0;
    if (!recorder->scratch) {
        if (!modules_find_site(site, values))
            return NULL;
        draft_escape(draft, TRACE_ESCAPE_SLOT, 0, values, MODULES_SITE_VALUES);
    }
    slot = slots_insert(recorder->slot_table, site, recorder->slot_count++);
    slot->module = (uint32_t)values[0];
    return slot;
}

static bool is_tail_target(const struct frame *caller, struct site site)
{
    uintptr_t target = caller->tail.target;
    return site.call_return == caller->site.call_return &&
           (!target || target == site.function || code_follow_stubs(target) == site.function ||
            /* A program that is not position-independent knows the function by its PLT stub. */
            code_follow_stubs(target) == code_follow_stubs(site.function));
}

/* Whether a tail call's target may yet be entered, after the signal handler that has come first. */
static bool outlasts_handler(const struct frame *caller, struct site handler)
{
    if (!code_is_signal_return(handler.call_return))
        return false;
    uintptr_t target = code_follow_stubs(caller->tail.target);
    uint64_t here[2];
    uint64_t there[2];
    modules_find(caller->site.function, false, here);
    bool has_traced_code = modules_find(target, true, there);
    return !target ||
           (has_traced_code && (there[0] != here[0] || code_may_call_hook(target, caller->site)));
}

static void count_lost_call(void)
{
    struct recorder *recorder = thread_local_state.recorder;
    if (recorder->state == RECORDER_LOSING && recorder->buffer)
        __atomic_add_fetch(&recorder->live->chunk.lost_calls, 1, __ATOMIC_RELAXED);
    else
        process_count_lost(1);
}

/* Returns whether the enter is recorded. */
static bool close_with_enter(struct draft *draft, const struct slot *slot, struct site site,
                             uintptr_t stack_pointer, uint32_t level, bool by_tail_call)
{
    struct recorder *recorder = draft->recorder;
    const struct frame *top = draft_top(draft);
    uint64_t state = top->state & FRAME_LEAVING ? FRAME_OVER_LEAVING : 0;
    uint32_t offset = draft_offset(draft);
    uint32_t replaced = 0;
    bool hidden = is_hidden(draft, level);
    if (by_tail_call && hidden && !is_hidden(draft, frame_level(top))) {
        state = FRAME_ENDS_CALLER;
    } else if (by_tail_call) {
        state = trace_next_hop(hop_of(top));
        replaced = trace_frames_replaced(hop_of(top));
    }
    uint64_t delta = hidden ? 0 : recorder_advance(recorder, draft_ticks(draft));
    if (by_tail_call && !hidden)
        *draft->at++ = TRACE_TAIL_CALL;
    if (!hidden)
        draft->at += recorder_put_enter(draft->at, delta, slot);
    draft->depth += 1 - replaced;
    struct frame *frame = replaced ? &recorder->replacement : draft_top(draft);
    recorder_fill_frame(recorder, frame, site, stack_pointer, offset);
    frame->state = state | frame_level_state(level);
    frame->enter = (struct enter_record){recorder->first_call_id + draft_offset(draft), delta};
    if (draft->losing || hidden)
        frame->call_id = 0;
    if (!replaced)
        return draft_close(draft);

    SIGNAL_FENCE();
    recorder->replacing = position_make(draft_offset(draft), draft->depth);
    draft_commit(draft);
    if (!recorder->taken)
        *draft_top(draft) = *frame;
    SIGNAL_FENCE();
    recorder->replacing = 0;
    return draft_release(draft);
}

static uint32_t level_of_callee(const struct frame *top, bool by_tail_call, enum trace_role role)
{
    if (!process.last_level)
        return 0;
    uint32_t replaced = by_tail_call ? trace_frames_replaced(hop_of(top)) : 0;
    return process_next_level(frame_level(top) - replaced, role == TRACE_ROLE_UNDER);
}

void events_enter(uintptr_t function, uintptr_t call_return, uintptr_t hook_return,
                  uintptr_t stack_pointer)
{
    const struct site site = {function, call_return, hook_return};
    enum trace_role role = process.filter ? filter_role(function) : TRACE_ROLE_PLAIN;
    if (role == TRACE_ROLE_SKIP)
        return;
    struct draft draft;
    while (draft_open(&draft)) {
        const struct frame *top = draft_top(&draft);
        bool by_tail_call = top->state & FRAME_LEAVING && is_tail_target(top, site);
        if (top->state & FRAME_LEAVING && !by_tail_call && !outlasts_handler(top, site)) {
            close_with_untraced_tail(&draft);
            continue;
        }
        uint32_t depth = cleanups_caller_depth(&draft, site, stack_pointer);
        if (depth < draft.depth) {
            draft_unwind(&draft, depth);
            draft_close(&draft);
            continue;
        }
        if (top->stack_pointer == stack_pointer && !(top->state & FRAME_LEAVING) &&
            code_is_from_pg(site) && tells_of_unseen_end(&draft, top))
            continue;
        /* The line of a tail call is that of its jump. */
        struct site recorded = {function, by_tail_call ? top->tail.jump_end : call_return,
                                hook_return};
        uint32_t level = level_of_callee(top, by_tail_call, role);
        const struct slot *slot = slot_for(&draft, recorded, level);
        if (!slot) {
            draft_release(&draft);
            upkeep_describe_site(recorded);
        } else if (close_with_enter(&draft, slot, site, stack_pointer, level, by_tail_call)) {
            if (draft.losing && !draft.recorder->quiet && !process_hides_level(level))
                count_lost_call();
            return;
        }
    }
    if (process.status == PROCESS_OUT_OF_MEMORY)
        process_count_lost(1);
}
