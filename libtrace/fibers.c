/* Follows ucontext and hand-written context switches. */
#include "libtrace/events.h"
#include "libtrace/landing.h"
#include "libtrace/upkeep.h"

/* Called by the assembly wrappers. */
void fibers_before_getcontext(ucontext_t *context);
void fibers_before_setcontext(const ucontext_t *context);
void fibers_before_swapcontext(ucontext_t *from, const ucontext_t *to);
void fibers_before_makecontext(ucontext_t *context, uintptr_t function);
void fibers_start(uintptr_t key);
void fibers_finish(const ucontext_t *link);

EXPORTED void trace_fiber_switch(const void *from, const void *to);
EXPORTED void trace_fiber_forget(const void *fiber);

/* Fibers are never freed: a new one with the same key takes the old one's memory. */
struct fiber {
    uintptr_t key;
    struct call_stack *stack; /* `own`, unless the key stands for a thread */
    struct call_stack own;
    struct fiber *next;
};

enum {
    BUCKET_BITS = 16
};

static struct fiber *buckets[1 << BUCKET_BITS];

static struct fiber *find(uintptr_t key)
{
    struct fiber **bucket = &buckets[key * 0x9e3779b97f4a7c15 >> (64 - BUCKET_BITS)];
    struct fiber *fiber = __atomic_load_n(bucket, __ATOMIC_ACQUIRE);
    while (fiber && fiber->key != key)
        fiber = fiber->next;
    if (fiber || !(fiber = process_allocate(sizeof *fiber)))
        return fiber;
    fiber->key = key;
    fiber->stack = &fiber->own;
    fiber->next = __atomic_load_n(bucket, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(bucket, &fiber->next, fiber, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
    return fiber;
}

/* Also ends a frame that tail-called the switch. */
static struct recorder *begin_upkeep(struct upkeep *upkeep)
{
    landing_here();
    return upkeep_begin(upkeep);
}

/* Tells the trace that a fiber which was left midway will not run again. */
static void end_fiber(struct recorder *recorder, struct call_stack *stack)
{
    struct call_stack *current = recorder->stack;
    if (!stack->image || stack->finished)
        return;
    if (stack != current)
        landing_switch(recorder, stack);
    stack->finished = true;
    if (stack != current && !current->finished)
        landing_switch(recorder, current);
}

void fibers_before_getcontext(ucontext_t *context)
{
    *(struct landing *)arch_context_spare(context) = landing_here();
}

void fibers_before_setcontext(const ucontext_t *context)
{
    landing_arrive(*(const struct landing *)arch_context_spare(context));
}

void fibers_before_swapcontext(ucontext_t *from, const ucontext_t *to)
{
    fibers_before_getcontext(from);
    fibers_before_setcontext(to);
}

/* A new context has no landing: it announces itself when it starts. Its stack alone is no key,
 * since some libraries run all their fibers on one. */
void fibers_before_makecontext(ucontext_t *context, uintptr_t function)
{
    ((struct landing *)arch_context_spare(context))->check = 0;
    uintptr_t key = (uintptr_t)context * 0xff51afd7ed558ccd + (uintptr_t)context->uc_stack.ss_sp;
    arch_context_prepare(context, function, key);
}

void fibers_start(uintptr_t key)
{
    struct upkeep upkeep;
    struct recorder *recorder = begin_upkeep(&upkeep);
    if (!recorder)
        return;
    struct fiber *fiber = find(key);
    if (fiber) {
        end_fiber(recorder, &fiber->own);
        landing_switch(recorder, &fiber->own);
    }
    upkeep_end(&upkeep, TRACE_GAP_WRITE);
}

/* glibc goes on to the link by a setcontext that no wrapper sees; with none, it exits. */
void fibers_finish(const ucontext_t *link)
{
    struct draft draft;
    if (!link || !events_open(&draft))
        return;
    struct call_stack *stack = draft.recorder->stack;
    stack->finished = stack->id % 2 == 1;
    draft_release(&draft);
    fibers_before_setcontext(link);
}

void trace_fiber_switch(const void *from, const void *to)
{
    struct upkeep upkeep;
    struct recorder *recorder = process_start() == PROCESS_RECORDING ? begin_upkeep(&upkeep) : NULL;
    if (!recorder)
        return;
    struct fiber *left = find((uintptr_t)from);
    if (left && !recorder->stack->finished)
        left->stack = recorder->stack;
    struct fiber *entered = find((uintptr_t)to);
    if (entered && (entered->stack != recorder->stack || entered->stack->finished))
        landing_switch(recorder, entered->stack);
    upkeep_end(&upkeep, TRACE_GAP_WRITE);
}

void trace_fiber_forget(const void *fiber)
{
    struct upkeep upkeep;
    struct recorder *recorder = begin_upkeep(&upkeep);
    if (!recorder)
        return;
    struct fiber *forgotten = find((uintptr_t)fiber);
    if (forgotten) {
        end_fiber(recorder, &forgotten->own);
        forgotten->stack = &forgotten->own;
    }
    upkeep_end(&upkeep, TRACE_GAP_WRITE);
}
