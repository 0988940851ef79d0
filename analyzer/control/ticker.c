/* Writes the time about every 100 microseconds, and counts the ticks that come late. */
#include "analyzer/control/ticker.h"

#include "libtrace/header.h"
#include "libtrace/kernel.h"
#include "libtrace/ticks.h"

#include <glib.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    TICK_NS = 100000,
    /* Each wait is off by up to this, so that no program's rhythm keeps step with the ticks. */
    JITTER_NS = 25000,
    DELAYED_NS = 3 * TICK_NS,
    LATE_NS = 10 * TICK_NS,
};

static GThread *thread;
static gint is_stopping;

/* When a thread dies, the kernel wipes its tid from each word that this list leads to. */
static void bequeath(const uint32_t *word)
{
    static struct robust_list entry;
    static struct robust_list_head head;
    head.list.next = &entry;
    entry.next = &head.list;
    head.futex_offset = (long)((uintptr_t)word - (uintptr_t)&entry);
    KERNEL(set_robust_list, &head, sizeof head);
}

/* An ordinary thread wakes on an idle core, where a real-time one would keep interrupting the
 * program on its own. So it is real-time only for a while after it was kept waiting. Few users
 * may ask for that; the ticks that come late without it are counted. */
static void set_urgency(bool was_delayed)
{
    enum {
        URGENT_TICKS = 1000
    };
    static int ticks_left;
    if (was_delayed && ticks_left == 0)
        (void)sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1});
    if (was_delayed)
        ticks_left = URGENT_TICKS;
    else if (ticks_left > 0 && --ticks_left == 0)
        (void)sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0});
}

static void *tick(void *data)
{
    const struct output *output = data;
    struct trace_control *control = &output->header->control;
    prctl(PR_SET_TIMERSLACK, 1);
    bequeath(&control->gate.ticker);
    control->sampled_ticks = ticks_now(output->first.clock);
    int64_t last_us = g_get_monotonic_time();
    /* Left to seed itself, GLib opens a file, which the program could inherit. */
    g_autoptr(GRand) jitter = g_rand_new_with_seed((guint32)last_us);
    __atomic_store_n(&control->gate.ticker, (uint32_t)gettid(), __ATOMIC_SEQ_CST);
    /* The last tick follows the order to stop, so that no delay before that goes uncounted. */
    for (bool is_last = false; !is_last;) {
        is_last = g_atomic_int_get(&is_stopping);
        struct timespec wait = {0, TICK_NS + g_rand_int_range(jitter, -JITTER_NS, JITTER_NS)};
        nanosleep(&wait, NULL);
        if (!header_is_intact(output))
            return NULL;
        __atomic_store_n(&control->sampled_ticks, ticks_now(output->first.clock), __ATOMIC_RELAXED);
        int64_t now_us = g_get_monotonic_time();
        uint64_t waited_ns = (uint64_t)(now_us - last_us) * 1000;
        set_urgency(waited_ns > DELAYED_NS);
        if (waited_ns > LATE_NS) {
            control->late_count++;
            control->late_ns += waited_ns;
        }
        last_us = now_us;
    }
    __atomic_store_n(&control->gate.ticker, 0, __ATOMIC_SEQ_CST);
    return NULL;
}

void ticker_start(struct output *output)
{
    struct trace_header *header = output->header;
    header->control.tick_ns = TICK_NS;
    /* The signals that `record` passes on must not strike the new thread. */
    uint64_t mask = kernel_block_signals();
    thread = g_thread_new("ticker", tick, output);
    kernel_restore_signals(mask);
    while (!__atomic_load_n(&header->control.gate.ticker, __ATOMIC_ACQUIRE) &&
           header_is_intact(output))
        g_usleep(TICK_NS / 1000);
}

void ticker_stop(void)
{
    g_atomic_int_set(&is_stopping, true);
    if (thread)
        g_thread_join(g_steal_pointer(&thread));
}
