/* Start-up: reads the settings, opens the trace file, and hooks into exit and fork. */
#include "libtrace/ending.h"
#include "libtrace/filter.h"
#include "libtrace/loss.h"
#include "libtrace/real.h"
#include "libtrace/slow.h"
#include "libtrace/thread.h"
#include "libtrace/upkeep.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

static bool constructed;
static long starting_tid;
static bool started_the_run;

/* Until libc has started there is no thread-local storage and no environment. */
static bool libc_is_ready(void)
{
#ifdef LIBTRACE_SHARED
    /* Other libraries' constructors run before ours. Before relocation the address is null. */
    char ***volatile address = &environ;
    if (address && *address)
        return true;
#endif
    return constructed;
}

static bool open_output(void)
{
    struct settings *settings = &process.settings;
    if (settings->run_id) {
        long error = output_join(&process.output, settings);
        if (!error)
            return true;
        if (error != -ESTALE && error != -ENOENT) {
            line_set(&process.message, "%s: cannot join the run: %s", settings->run_path,
                     line_error_text(error));
            return false;
        }
        LINE_SAY(settings->run_path, ": the trace of the run that started this program is gone; "
                                     "starting another");
    }
    started_the_run = true;
    return settings_load_filter(settings, &process.message) &&
           output_create(&process.output, settings, &process.message);
}

static bool take_run_settings(void)
{
    process.min_ticks = process.output.first.control.min_ticks;
    long error = filter_load();
    if (error)
        line_set(&process.message, "%s: cannot read its filter: %s", process.output.path.text,
                 line_error_text(error));
    return !error;
}

static enum process_status start(void)
{
    if (getauxval(AT_SECURE))
        return PROCESS_OFF;
    bool recording = settings_read(&process.settings, environ, &process.message) &&
                     !process.settings.disabled && open_output() && take_run_settings();
    if (process.message.length) {
        if (!recording)
            line_add(&process.message, "; running unrecorded");
        LINE_SAY(process.message.text);
    }
    if (!recording)
        return PROCESS_OFF;
    process.clock = process.output.first.clock;
    KERNEL(madvise, &process_page, sizeof process_page, MADV_WIPEONFORK);
    thread_prepare_process();
    return PROCESS_RECORDING;
}

static enum process_status start_keeping_errno(void)
{
    int saved_errno = errno;
    real_find_all();
    enum process_status status = start();
    errno = saved_errno;
    return status;
}

enum process_status process_start(void)
{
    enum process_status status = __atomic_load_n(&process.status, __ATOMIC_ACQUIRE);
    if (status > PROCESS_STARTING || !libc_is_ready())
        return status;
    uint64_t mask = kernel_block_signals();
    long tid = KERNEL(gettid);
    /* A hook that start-up itself sets off is not the program's. */
    if (__atomic_load_n(&starting_tid, __ATOMIC_RELAXED) != tid) {
        process_lock();
        if (process.status == PROCESS_NEW) {
            __atomic_store_n(&starting_tid, tid, __ATOMIC_RELAXED);
            __atomic_store_n(&process.status, PROCESS_STARTING, __ATOMIC_RELAXED);
            KEEPING_VECTORS(status = start_keeping_errno());
            __atomic_store_n(&process.status, status, __ATOMIC_RELEASE);
        }
        status = process.status;
        process_unlock();
    }
    kernel_restore_signals(mask);
    return status;
}

/* setenv would call the program's malloc. */
static void publish_run(void)
{
    static struct line variable;
    settings_describe_run(&process.settings, process.output.first.run_id, process.output.path.text,
                          &variable);
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **longer = kernel_map_private((count + 2) * sizeof *longer);
    if (!longer) {
        uint64_t mask = kernel_block_signals();
        loss_of("the programs that this one starts", -ENOMEM);
        kernel_restore_signals(mask);
        return;
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!line_after(environ[i], SETTINGS_RUN "="))
            longer[kept++] = environ[i];
    longer[kept] = variable.text;
    environ = longer;
}

#ifdef __GLIBC__
static void at_exit(int code, void *unused)
{
    (void)unused;
    ending_record(TRACE_END_EXIT, code);
}
#endif

/* Emulators ignore MADV_WIPEONFORK. The signal mask is still the parent's, so a handler may
 * have begun the child's image already. */
static void in_forked_child(void)
{
    uint64_t mask = kernel_block_signals();
    if (process_page.pid != KERNEL(getpid))
        process_forget_image();
    kernel_restore_signals(mask);
    if (thread_local_state.recorder)
        upkeep_run();
}

#ifndef __GLIBC__
/* musl's pthread_atfork would call the program's malloc. */
WRAPPER(pid_t, fork, void)
{
    pid_t child = REAL(fork)();
    if (child == 0 && process_is_recording())
        in_forked_child();
    return child;
}
#endif

/* What takes libc's locks is done here, and never from a hook. */
static void construct(void)
{
    constructed = true;
    if (process_start() != PROCESS_RECORDING)
        return;
    if (started_the_run)
        publish_run();
#ifdef __GLIBC__
    (void)on_exit(at_exit, NULL);
    pthread_atfork(NULL, NULL, in_forked_child);
#endif
    slow_replay_early();
}

/* Priority 100 is the last that is kept for the implementation, so in a static link this runs
 * before the program's own constructors. */
__attribute__((section(".init_array.00100"), used)) static void (*constructor)(void) = construct;
