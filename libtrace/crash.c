/* The handler of fatal signals, and the wrappers that keep the program from seeing it. */
#include "libtrace/crash.h"

#include "libtrace/bus.h"
#include "libtrace/ending.h"
#include "libtrace/real.h"
#include "libtrace/thread.h"

#include <sys/mman.h>

static const uint64_t fault_signals =
    SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE);
static const uint64_t crash_signals =
    SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) |
    SIGNAL_BIT(SIGABRT) | SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS);
static const uint64_t sent_signals =
    SIGNAL_BIT(SIGHUP) | SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGQUIT) | SIGNAL_BIT(SIGTERM) |
    SIGNAL_BIT(SIGPIPE) | SIGNAL_BIT(SIGALRM) | SIGNAL_BIT(SIGUSR1) | SIGNAL_BIT(SIGUSR2) |
    SIGNAL_BIT(SIGXCPU) | SIGNAL_BIT(SIGXFSZ) | SIGNAL_BIT(SIGVTALRM) | SIGNAL_BIT(SIGPROF);

enum {
    HAS_RESTORER = 0x04000000,
    /* The program's own handlers run here too, if they ask for an alternate stack. */
    SIGNAL_STACK_BYTES = 1024 * 1024,
};

static uint64_t caught_signals;

static bool is_among(int signal, uint64_t set)
{
    return signal > 0 && signal < NSIG && set & SIGNAL_BIT(signal);
}

/* The signal strikes again once this returns, so a core file has the program's own registers. */
void crash_strike(int signal, siginfo_t *information, void *context)
{
    static const struct kernel_action by_default;
    kernel_block_signals();
    ending_record(TRACE_END_SIGNAL, signal);
    kernel_block_also(SIGNAL_BIT(SIGBUS));
    kernel_set_action(signal, &by_default, NULL);
    int code = information->si_code;
    if (SIGNAL_BIT(signal) & fault_signals && code > 0 && code != SI_KERNEL)
        return;
    long pid = KERNEL(getpid);
    long tid = KERNEL(gettid);
    if (code > 0 || KERNEL(rt_tgsigqueueinfo, pid, tid, signal, information) < 0)
        KERNEL(tgkill, pid, tid, signal);
    /* It may have come in sigsuspend, which is about to block it again. */
    *(uint64_t *)&((ucontext_t *)context)->uc_sigmask &= ~SIGNAL_BIT(signal);
}

struct kernel_action crash_action(void)
{
    return (struct kernel_action){crash_strike, SA_SIGINFO | SA_ONSTACK | SA_RESTART | HAS_RESTORER,
                                  arch_signal_return, UINT64_MAX};
}

static void catch_if_default(int signal)
{
    struct kernel_action ours = crash_action();
    struct kernel_action present = ours;
    if (is_among(signal, caught_signals) && kernel_set_action(signal, NULL, &present) == 0 &&
        !present.handler)
        kernel_set_action(signal, &ours, NULL);
}

void crash_catch_signals(void)
{
    /* The first process of a container is not killed by what it has no handler for. Where the
     * wrappers are bypassed, the program could see the handler, and many look at SIGINT's. */
    if (KERNEL(getpid) != 1)
        caught_signals = crash_signals | (real_is_interposed() ? sent_signals : 0);
    for (int signal = 1; signal < NSIG; signal++)
        catch_if_default(signal);
}

void crash_give_signal_stack(void **memory)
{
    stack_t present = {.ss_flags = 0};
    KERNEL(sigaltstack, NULL, &present);
    if (!(present.ss_flags & SS_DISABLE))
        return;
    if (!*memory) {
        char *guard = kernel_map(NULL, ARCH_PAGE_BYTES + SIGNAL_STACK_BYTES, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
        if (!guard)
            return;
        KERNEL(mprotect, guard, ARCH_PAGE_BYTES, PROT_NONE);
        *memory = guard + ARCH_PAGE_BYTES;
    }
    stack_t ours = {.ss_sp = *memory, .ss_size = SIGNAL_STACK_BYTES};
    KERNEL(sigaltstack, &ours, NULL);
}

WRAPPER(int, sigaltstack, const stack_t *stack, stack_t *old)
{
    int result = REAL(sigaltstack)(stack, old);
    const struct recorder *recorder = process_is_recording() ? thread_local_state.recorder : NULL;
    if (result == 0 && old && recorder && old->ss_sp == recorder->thread->signal_stack)
        *old = (stack_t){.ss_flags = SS_DISABLE};
    return result;
}

/* With SA_RESETHAND the kernel puts the default back, and no wrapper hears of it. */
static void (*one_shot_handlers[NSIG])(int, siginfo_t *, void *);

static void on_one_shot_signal(int signal, siginfo_t *information, void *context)
{
    catch_if_default(signal);
    one_shot_handlers[signal](signal, information, context);
}

static bool is_one_shot(int signal, const struct sigaction *action)
{
    return process_is_recording() && real_is_interposed() &&
           is_among(signal, crash_signals | sent_signals) && action &&
           action->sa_flags & SA_RESETHAND && action->sa_handler != SIG_DFL &&
           action->sa_handler != SIG_IGN;
}

static uintptr_t one_shot_of(int signal)
{
    return is_among(signal, UINT64_MAX) ? (uintptr_t)one_shot_handlers[signal] : 0;
}

/* What the program would have found in place of a handler of ours. */
static sighandler_t disguise(sighandler_t handler, uintptr_t one_shot)
{
    const struct kernel_action *hidden = bus_hidden_action(handler);
    if (hidden)
        handler = (sighandler_t)(uintptr_t)hidden->handler;
    if ((uintptr_t)handler == (uintptr_t)on_one_shot_signal)
        return (sighandler_t)one_shot;
    return (uintptr_t)handler == (uintptr_t)crash_strike ? SIG_DFL : handler;
}

/* The signals whose handlers the program believes to block SIGBUS. */
static bool masks_bus[NSIG];

/* Fills in the action that a handler of ours stands in for. */
static void unveil(struct sigaction *old)
{
    static const struct kernel_action by_default;
    const struct kernel_action *hidden =
        old->sa_sigaction == crash_strike ? &by_default : bus_hidden_action(old->sa_handler);
    if (!hidden)
        return;
    old->sa_sigaction = hidden->handler;
    old->sa_flags = (int)hidden->flags;
    old->sa_restorer = hidden->restorer;
    *(uint64_t *)&old->sa_mask = hidden->mask;
}

static void follow_change(int signal, sighandler_t handler, bool spares_bus)
{
    masks_bus[signal] = spares_bus;
    if (signal == SIGBUS)
        bus_adopt_action();
    if (handler == SIG_DFL)
        catch_if_default(signal);
}

WRAPPER(int, sigaction, int signal, const struct sigaction *action, struct sigaction *old)
{
    struct sigaction wanted;
    uintptr_t earlier_one_shot = one_shot_of(signal);
    bool spares_bus = false;
    if (action) {
        arch_copy(&wanted, action, sizeof wanted);
        spares_bus = signal != SIGBUS && bus_spare(&wanted.sa_mask);
    }
    if (is_one_shot(signal, action)) {
        one_shot_handlers[signal] = action->sa_sigaction;
        wanted.sa_sigaction = on_one_shot_signal;
    }
    int result = REAL(sigaction)(signal, action ? &wanted : NULL, old);
    if (result != 0)
        return result;
    if (old) {
        unveil(old);
        old->sa_handler = disguise(old->sa_handler, earlier_one_shot);
        if (masks_bus[signal])
            *(uint64_t *)&old->sa_mask |= SIGNAL_BIT(SIGBUS);
    }
    if (action)
        follow_change(signal, wanted.sa_handler, spares_bus);
    return 0;
}

#define SIGNAL_WRAPPER(name) \
    WRAPPER(sighandler_t, name, int number, sighandler_t handler) \
    { \
        sighandler_t old = REAL(name)(number, handler); \
        if (old == SIG_ERR) \
            return old; \
        old = disguise(old, one_shot_of(number)); \
        follow_change(number, handler, false); \
        return old; \
    }

sighandler_t bsd_signal(int number, sighandler_t handler); /* POSIX has dropped it */

SIGNAL_WRAPPER(signal)
SIGNAL_WRAPPER(bsd_signal)
#ifdef __GLIBC__
SIGNAL_WRAPPER(__sysv_signal)
SIGNAL_WRAPPER(sysv_signal)
SIGNAL_WRAPPER(ssignal)
#endif
