/* A vfork child runs in its parent's memory, as the thread that called it. For that while it gets
 * a thread, an image and a copy of the shadow stack of its own. */
#include "libtrace/bus.h"
#include "libtrace/landing.h"
#include "libtrace/thread.h"
#include "libtrace/upkeep.h"

#include <errno.h>

/* Returned in two registers, which the assembly wrapper keeps across the system call. */
struct vfork_state {
    struct recorder *parent;
    uint64_t signal_mask;
};

struct vfork_state vfork_before(void);
pid_t vfork_after(long result, struct recorder *parent, uint64_t signal_mask);

struct vfork_state vfork_before(void)
{
    struct upkeep upkeep;
    struct recorder *parent = NULL;
    if (process_is_recording() && (process_page.image || thread_local_state.recorder)) {
        landing_here();
        parent = upkeep_begin(&upkeep);
    }
    if (!parent)
        return (struct vfork_state){NULL, kernel_block_signals()};
    /* Signals stay blocked until each side has its own recorder. */
    uint64_t signal_mask = upkeep.signal_mask;
    upkeep.signal_mask = ~SIGNAL_BIT(SIGBUS);
    upkeep_end(&upkeep, TRACE_GAP_WRITE);
    return (struct vfork_state){thread_local_state.recorder, signal_mask};
}

pid_t vfork_after(long result, struct recorder *parent, uint64_t signal_mask)
{
    if (parent && result == 0) {
        thread_begin_in_vfork_child(parent);
        upkeep_run();
    } else if (process_is_recording() && result > 0) {
        struct recorder *child = thread_local_state.recorder;
        thread_local_state.recorder = parent;
        if (parent && child != parent) {
            thread_release(child->thread);
        } else if (!parent && child && process_page.pid == result) {
            process_forget_image(); /* The child was the first to record, and took the image. */
            bus_forget_guard();
        }
    }
    kernel_restore_signals(signal_mask);
    if (result >= 0)
        return (pid_t)result;
    errno = (int)-result;
    return -1;
}
