/* A store to a part of the file that is gone raises SIGBUS, which kills a thread that blocks it. So
 * the guard stays that signal's handler whatever the program sets, and passes on what is not its
 * own; and masks that block every fault leave SIGBUS out, though the program reads it back. */
#include "libtrace/bus.h"

#include "libtrace/crash.h"
#include "libtrace/header.h"
#include "libtrace/loss.h"
#include "libtrace/real.h"

enum {
    LIBC_SIGNAL = 32 /* which libc lets no program block */
};

static bool is_guarded;
static struct kernel_action programs_action;

static uint64_t *bits_of(const sigset_t *mask)
{
    return (uint64_t *)mask;
}

/* SIGSEGV goes with it, so that this holds after a mask was put back behind the wrappers' backs. */
static bool seems_blocked(uint64_t mask)
{
    return mask & SIGNAL_BIT(SIGSEGV) && thread_local_state.blocks_bus;
}

/* Leaves a signal that was sent pending, as the program's mask would have. */
static void put_off(siginfo_t *information, uint64_t *mask)
{
    *mask |= SIGNAL_BIT(SIGBUS);
    KERNEL(rt_sigprocmask, SIG_BLOCK, mask, NULL, sizeof *mask);
    long pid = KERNEL(getpid);
    long tid = KERNEL(gettid);
    if (information->si_code == SI_TKILL || information->si_code > 0)
        KERNEL(rt_tgsigqueueinfo, pid, tid, SIGBUS, information);
    else if (KERNEL(rt_sigqueueinfo, pid, SIGBUS, information) < 0)
        KERNEL(kill, pid, SIGBUS);
}

static void stand_in_for(struct kernel_action action);

static void on_bus_error(int signal, siginfo_t *information, void *context)
{
    static const struct kernel_action by_default;
    bool is_fault = information->si_code > 0 && information->si_code != BUS_MCEERR_AO;
    uint64_t *mask = bits_of(&((ucontext_t *)context)->uc_sigmask);
    struct kernel_action action = programs_action;
    if (is_fault && (header_holds(&process.output, information->si_addr) ||
                     buffer_any_holds(information->si_addr))) {
        kernel_block_signals();
        if (!loss_give_up_file())
            kernel_set_action(signal, &by_default, NULL);
    } else if (seems_blocked(*mask) || *mask & SIGNAL_BIT(LIBC_SIGNAL)) {
        if (is_fault)
            kernel_set_action(signal, &by_default, NULL);
        else
            put_off(information, mask);
    } else if (kernel_action_handles(&action)) {
        if (action.flags & SA_RESETHAND)
            stand_in_for(by_default);
        action.handler(signal, information, context);
    } else if (is_fault || (!action.handler && KERNEL(getpid) != 1)) {
        crash_strike(signal, information, context);
    }
}

static void stand_in_for(struct kernel_action action)
{
    programs_action = action;
    if (!kernel_action_handles(&action))
        action = crash_action();
    action.handler = on_bus_error;
    action.flags = (action.flags | SA_SIGINFO) & ~(unsigned long)(unsigned)SA_RESETHAND;
    kernel_set_action(SIGBUS, &action, NULL);
}

static void adopt_action(void)
{
    struct kernel_action present = {.handler = on_bus_error};
    kernel_set_action(SIGBUS, NULL, &present);
    if (present.handler != on_bus_error)
        stand_in_for(present);
}

void bus_adopt_action(void)
{
    /* A vfork child has actions of its own, but its parent's memory. */
    if (is_guarded && (!process_page.pid || process_page.pid == KERNEL(getpid)))
        adopt_action();
}

const struct kernel_action *bus_hidden_action(sighandler_t handler)
{
    return (uintptr_t)handler == (uintptr_t)on_bus_error ? &programs_action : NULL;
}

static bool spare(uint64_t *mask)
{
    const uint64_t both = SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGSEGV);
    if ((*mask & both) != both)
        return false;
    *mask &= ~SIGNAL_BIT(SIGBUS);
    return true;
}

bool bus_spare(sigset_t *mask)
{
    return process_is_recording() && spare(bits_of(mask));
}

void bus_guard_thread(void)
{
    uint64_t mask = kernel_block_signals();
    if (!__atomic_load_n(&is_guarded, __ATOMIC_ACQUIRE)) {
        process_lock();
        adopt_action();
        kernel_spare_bus_errors();
        __atomic_store_n(&is_guarded, true, __ATOMIC_RELEASE);
        process_unlock();
    }
    thread_local_state.blocks_bus |= spare(&mask);
    kernel_restore_signals(mask);
}

void bus_before_exec(void)
{
    if (!__atomic_load_n(&is_guarded, __ATOMIC_RELAXED))
        return;
    struct kernel_action present = {0};
    kernel_set_action(SIGBUS, NULL, &present);
    if (present.handler == on_bus_error && (uintptr_t)programs_action.handler == (uintptr_t)SIG_IGN)
        kernel_set_action(SIGBUS, &programs_action, NULL);
    uint64_t mask = kernel_block_signals();
    kernel_restore_signals(seems_blocked(mask) ? mask | SIGNAL_BIT(SIGBUS) : mask);
}

void bus_after_failed_exec(void)
{
    if (!__atomic_load_n(&is_guarded, __ATOMIC_RELAXED))
        return;
    bus_adopt_action();
    bus_guard_thread();
}

void bus_forget_guard(void)
{
    __atomic_store_n(&is_guarded, false, __ATOMIC_RELAXED);
}

static int change_mask(__typeof__(&sigprocmask) change, int how, const sigset_t *set, sigset_t *old)
{
    if (!__atomic_load_n(&is_guarded, __ATOMIC_RELAXED))
        return change(how, set, old);
    bool blocked_bus = thread_local_state.blocks_bus;
    bool blocks_bus = blocked_bus;
    sigset_t wanted;
    if (set) {
        wanted = *set;
        if (how != SIG_UNBLOCK && spare(bits_of(&wanted)))
            blocks_bus = true;
        else if (how == SIG_SETMASK || *bits_of(set) & SIGNAL_BIT(SIGBUS))
            blocks_bus = false;
    }
    int result = change(how, set ? &wanted : NULL, old);
    if (result != 0)
        return result;
    if (old && blocked_bus && *bits_of(old) & SIGNAL_BIT(SIGSEGV))
        *bits_of(old) |= SIGNAL_BIT(SIGBUS);
    thread_local_state.blocks_bus = blocks_bus;
    return 0;
}

WRAPPER(int, sigprocmask, int how, const sigset_t *set, sigset_t *old)
{
    return change_mask(REAL(sigprocmask), how, set, old);
}

WRAPPER(int, pthread_sigmask, int how, const sigset_t *set, sigset_t *old)
{
    return change_mask(REAL(pthread_sigmask), how, set, old);
}
