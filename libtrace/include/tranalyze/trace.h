/* The optional interface of libtrace, for C and C++. A program that uses it links and runs
 * without the runtime: each call then does nothing. */
#ifndef TRANALYZE_TRACE_H
#define TRANALYZE_TRACE_H

#ifdef __cplusplus
extern "C" {
#endif

#define TRACE_FUNCTION_ __attribute__((weak, visibility("default")))
#define TRACE_CALL_(function, ...) (function ? function(__VA_ARGS__) : (void)0)

/* Call just before a hand-written context switch, in the function that makes it. Any address
 * that stays the same for a fiber's life names it; one not seen before starts a new tree.
 * The ucontext functions need no such call. */
TRACE_FUNCTION_ void trace_fiber_switch(const void *from, const void *to);
#define trace_fiber_switch(from, to) TRACE_CALL_(trace_fiber_switch, from, to)

/* Says that a fiber will not run again, so that its address may name a new one. */
TRACE_FUNCTION_ void trace_fiber_forget(const void *fiber);
#define trace_fiber_forget(fiber) TRACE_CALL_(trace_fiber_forget, fiber)

#ifdef __cplusplus
}
#endif

#endif
