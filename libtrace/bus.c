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

static const uint64_t bus = SIGNAL_BIT(SIGBUS);
static const uint64_t other_faults = SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE);

static bool is_guarded;
static struct kernel_action programs_action;

/* Until the program itself blocks another fault without SIGBUS, a mask that looks spared is so,
 * however a thread came by it. From then on, each thread goes by what it last asked for. */
static bool is_ambiguous;

static uint64_t *bits_of(const sigset_t *mask)
{
    return (uint64_t *)mask;
}

/* ---- Masks. ---- */

static void note_mask(uint64_t mask)
{
    if (mask & other_faults && !(mask & bus))
        __atomic_store_n(&is_ambiguous, true, __ATOMIC_RELAXED);
}

static bool spare(uint64_t *mask)
{
    if (~*mask & (other_faults | bus))
        return false;
    *mask &= ~bus;
    return true;
}

static bool is_spared(uint64_t mask)
{
    return (mask & (other_faults | bus)) == other_faults &&
           (thread_local_state.blocks_bus || !__atomic_load_n(&is_ambiguous, __ATOMIC_RELAXED));
}

bool bus_spare(sigset_t *mask)
{
    note_mask(*bits_of(mask));
    return process_is_recording() && spare(bits_of(mask));
}

static int change_mask(__typeof__(&sigprocmask) change, int how, const sigset_t *set, sigset_t *old)
{
    if (set && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
        return change(how, set, old);
    uint64_t asked = set ? *bits_of(set) : 0;
    bool concerns_faults = old || how == SIG_SETMASK || asked & (other_faults | bus);
    bool follows = concerns_faults && __atomic_load_n(&is_guarded, __ATOMIC_RELAXED);
    uint64_t before = follows ? kernel_block_also(0) : 0;
    bool was_spared = is_spared(before);
    if (how != SIG_UNBLOCK || asked & bus)
        note_mask(how == SIG_UNBLOCK ? ~asked : asked);
    if (!follows)
        return change(how, set, old);

    sigset_t wanted;
    if (set) {
        before |= was_spared ? bus : 0;
        uint64_t after = how == SIG_BLOCK     ? before | asked
                         : how == SIG_UNBLOCK ? before & ~asked
                                              : asked;
        bool spares = spare(&after);
        if (was_spared && after & bus)
            kernel_block_also(bus);
        /* First, since the change may let a pending SIGBUS in. */
        thread_local_state.blocks_bus = spares;
        wanted = *set;
        if (spares)
            *bits_of(&wanted) &= ~bus;
    }
    int result = change(how, set ? &wanted : NULL, old);
    if (result == 0 && old && was_spared)
        *bits_of(old) |= bus;
    return result;
}

WRAPPER(int, sigprocmask, int how, const sigset_t *set, sigset_t *old)
{
    return change_mask(REAL(sigprocmask), how, set, old);
}

WRAPPER(int, pthread_sigmask, int how, const sigset_t *set, sigset_t *old)
{
    return change_mask(REAL(pthread_sigmask), how, set, old);
}

/* ---- The guard. ---- */

/* Leaves a signal that was sent pending, as the program's mask would have. */
static void put_off(siginfo_t *information, uint64_t *mask)
{
    *mask |= bus;
    long pid = KERNEL(getpid);
    long tid = KERNEL(gettid);
    if (information->si_code == SI_TKILL || information->si_code > 0)
        KERNEL(rt_tgsigqueueinfo, pid, tid, SIGBUS, information);
    /* Only under its own id may a thread keep the sender's name; any thread may still take it. */
    else if (KERNEL(rt_sigqueueinfo, tid, SIGBUS, information) < 0)
        KERNEL(kill, pid, SIGBUS);
}

static void stand_in_for(struct kernel_action action);

/* It starts under the mask that the signal met, which in sigsuspend is not the one in `context`. */
static void on_bus_error(int signal, siginfo_t *information, void *context)
{
    static const struct kernel_action by_default;
    uint64_t met = kernel_block_also(UINT64_MAX);
    uint64_t *mask = bits_of(&((ucontext_t *)context)->uc_sigmask);
    bool is_fault = information->si_code > 0 && information->si_code != BUS_MCEERR_AO;
    struct kernel_action action = programs_action;
    if (is_fault && (header_holds(&process.output, information->si_addr) ||
                     buffer_any_holds(information->si_addr))) {
        if (!loss_give_up_file())
            kernel_set_action(signal, &by_default, NULL);
    } else if (met == *mask && (is_spared(met) || met & SIGNAL_BIT(LIBC_SIGNAL))) {
        if (is_fault)
            kernel_set_action(signal, &by_default, NULL);
        else
            put_off(information, mask);
    } else if (kernel_action_handles(&action)) {
        if (action.flags & SA_RESETHAND)
            stand_in_for(by_default);
        kernel_restore_signals(met | action.mask | (action.flags & SA_NODEFER ? 0 : bus));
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
    action.flags =
        (action.flags | SA_SIGINFO | SA_NODEFER) & ~(unsigned long)(unsigned)SA_RESETHAND;
    action.mask = 0;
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

void bus_guard_thread(void)
{
    uint64_t mask = kernel_block_signals();
    if (!__atomic_load_n(&is_guarded, __ATOMIC_ACQUIRE)) {
        process_lock();
        note_mask(real_is_interposed() ? mask : other_faults);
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
    if (is_spared(kernel_block_also(0)))
        kernel_block_also(bus);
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
