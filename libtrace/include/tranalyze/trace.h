/* The optional interface of libtrace, for C and C++. A program that uses it links and runs
 * without the runtime: each call then does nothing. */
#ifndef TRANALYZE_TRACE_H
#define TRANALYZE_TRACE_H

#include <stdint.h>

#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TRACE_FUNCTION_ __attribute__((weak, visibility("default")))

/* In position-dependent code the linker would settle a missing function as null for good, and a
 * preloaded runtime would never be called. */
#if defined __x86_64__ && defined __LP64__ && !defined __PIC__
#define TRACE_FIND_(function) \
    __extension__({ \
        __typeof__(&function) trace_found_; \
        __asm__(".weak " #function "\n\tmov {" #function \
                "@GOTPCREL(%%rip), %0|%0, [rip + " #function "@GOTPCREL]}" \
                : "=r"(trace_found_)); \
        trace_found_; \
    })
#else
#define TRACE_FIND_(function) (function)
#endif

#define TRACE_CALL_(function, ...) \
    (TRACE_FIND_(function) ? TRACE_FIND_(function)(__VA_ARGS__) : (void)0)

/* Start and stop recording in the whole process, at any depth. They do not nest. With
 * LIBTRACE_PAUSED=1 or `record --paused`, nothing is recorded before the first start. */
TRACE_FUNCTION_ void trace_start(void);
#define trace_start() (TRACE_FIND_(trace_start) ? TRACE_FIND_(trace_start)() : (void)0)
TRACE_FUNCTION_ void trace_stop(void);
#define trace_stop() (TRACE_FIND_(trace_stop) ? TRACE_FIND_(trace_stop)() : (void)0)

/* Put a thread among those that are recorded, or take it out, whatever LIBTRACE_THREADS says.
 * `tid` is what gettid() gives, or 0 for the caller. They take no lock. */
TRACE_FUNCTION_ void trace_thread_add(pid_t tid);
#define trace_thread_add(tid) TRACE_CALL_(trace_thread_add, tid)
TRACE_FUNCTION_ void trace_thread_remove(pid_t tid);
#define trace_thread_remove(tid) TRACE_CALL_(trace_thread_remove, tid)

/* Copies what the trace holds now to a file that can be analyzed. Returns 0, or -1 and sets errno;
 * without the runtime, only -1. A file that is not a trace is never replaced. */
TRACE_FUNCTION_ int trace_snapshot(const char *path);
#define trace_snapshot(path) \
    __extension__({ TRACE_FIND_(trace_snapshot) ? TRACE_FIND_(trace_snapshot)(path) : -1; })

/* Call just before a hand-written context switch, in the function that makes it. Any address
 * that stays the same for a fiber's life names it; one not seen before starts a new tree.
 * The ucontext functions need no such call. */
TRACE_FUNCTION_ void trace_fiber_switch(const void *from, const void *to);
#define trace_fiber_switch(from, to) TRACE_CALL_(trace_fiber_switch, from, to)

/* Says that a fiber will not run again, so that its address may name a new one. */
TRACE_FUNCTION_ void trace_fiber_forget(const void *fiber);
#define trace_fiber_forget(fiber) TRACE_CALL_(trace_fiber_forget, fiber)

/* The rest copy their text, up to 1000 bytes of it, and are safe in a signal handler. */

/* A point on the timeline. */
TRACE_FUNCTION_ void trace_mark(const char *label);
#define trace_mark(label) TRACE_CALL_(trace_mark, label)

/* A fact about the current call, such as a request's id or size. */
TRACE_FUNCTION_ void trace_value(const char *name, int64_t value);
#define trace_value(name, value) TRACE_CALL_(trace_value, name, value)

/* A probe is a named stretch of one thread. Probes nest, and need no instrumented function. */
TRACE_FUNCTION_ void trace_probe_begin(const char *name);
#define trace_probe_begin(name) TRACE_CALL_(trace_probe_begin, name)
TRACE_FUNCTION_ void trace_probe_end(const char *name);
#define trace_probe_end(name) TRACE_CALL_(trace_probe_end, name)

/* Adds to a counter of the innermost open probe. */
TRACE_FUNCTION_ void trace_count(const char *counter, int64_t amount);
#define trace_count(counter, amount) TRACE_CALL_(trace_count, counter, amount)

/* A probe from here to the end of the block, until which its name must last. */
#define TRACE_SCOPE(name) TRACE_SCOPE_NUMBERED_(name, __COUNTER__)
#define TRACE_SCOPE_NUMBERED_(name, number) TRACE_SCOPE_DECLARE_(name, number)
#define TRACE_SCOPE_DECLARE_(name, number) \
    const char *trace_scope_##number __attribute__((cleanup(trace_scope_end_), unused)) = \
        trace_scope_begin_(name)

#define TRACE_INLINE_ static __inline__ __attribute__((always_inline, no_instrument_function))

TRACE_INLINE_ const char *trace_scope_begin_(const char *name)
{
    trace_probe_begin(name);
    return name;
}

TRACE_INLINE_ void trace_scope_end_(const char *const *name)
{
    trace_probe_end(*name);
}

#ifdef __cplusplus
}
#endif

#endif
